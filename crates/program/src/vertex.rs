//! What `popc` records of a vertex class.

#[derive(Clone, Debug)]
pub struct Vertex {
    pub name: String,
    /// Its `__runCodelet_` symbol.
    pub entry: String,
    /// Of its state, in bytes.
    pub size: u32,
    /// In order of offset.
    pub fields: Vec<VertexField>,
}

#[derive(Clone, Debug)]
pub struct VertexField {
    pub name: String,
    pub offset: u32,
    pub holds: FieldType,
}

/// Scalars and layouts are given by Poplar's own codes, of which only some are known.
#[derive(Clone, Debug)]
pub enum FieldType {
    Scalar(u16),
    /// `Input<T>`, `Output<T>` or `InOut<T>`.
    Edge(Flow, Box<FieldType>),
    Vector {
        of: Box<FieldType>,
        align: u32,
        layout: u16,
    },
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Input,
    Output,
    InOut,
}
