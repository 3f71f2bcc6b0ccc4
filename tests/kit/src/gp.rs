//! Writes `.gp` files, which otherwise only `popc` does: a Cap'n Proto message around ELF objects.

/// What differs between the files of different SDKs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub packed: bool,
    pub names_targets_twice: bool,
    /// The root is reached by a far pointer.
    pub has_two_segments: bool,
}

pub struct Class {
    pub name: &'static str,
    pub size: u32,
    /// Each one's name and offset.
    pub fields: Vec<(&'static str, u32, Type)>,
}

#[derive(Clone)]
pub enum Type {
    Scalar(u32),
    Input(Box<Type>),
    Output(Box<Type>),
    /// A `Vector` with the layout `SPAN`, and its alignment.
    Span(Box<Type>, u32),
}

impl Type {
    pub const UNSIGNED: Self = Self::Scalar(7);
    pub const FLOAT: Self = Self::Scalar(14);

    pub fn span(self, align: u32) -> Self {
        Self::Span(self.into(), align)
    }

    pub fn input(self) -> Self {
        Self::Input(self.into())
    }

    pub fn output(self) -> Self {
        Self::Output(self.into())
    }

    /// Gives its number in the table.
    fn add_to(&self, table: &mut Vec<Node>) -> u32 {
        let data = match self {
            Self::Scalar(code) => [code << 16, 0, 0, 0],
            Self::Input(inner) => [1, inner.add_to(table), 0, 0],
            Self::Span(inner, align) => [2, inner.add_to(table), *align, 1 << 16],
            Self::Output(inner) => [3, inner.add_to(table), 0, 0],
        };
        table.push(Node::Struct(data.into(), vec![]));
        table.len() as u32 - 1
    }
}

/// `targets` has each one's name and object. All have the same classes.
pub fn write(style: Style, targets: &[(&str, &[u8])], classes: &[Class]) -> Vec<u8> {
    let target = |&(name, object): &(&str, &[u8])| {
        let mut parts = vec![text(name); 1 + usize::from(style.names_targets_twice)];
        parts.extend([vertex_table(classes), Node::List(vec![Node::Bytes(object.into())])]);
        Node::Struct(vec![], parts)
    };
    let mut words = vec![0];
    Node::Struct(vec![], vec![Node::Structs(targets.iter().map(target).collect())])
        .place(0, &mut words);
    let size = words.len() as u64;
    let header = match style.has_two_segments {
        true => vec![1 | 1 << 32, size, 2 | 1 << 32],
        false => vec![size << 32],
    };
    let words = header.into_iter().chain(words).map(u64::to_le_bytes);
    words.flat_map(|word| if style.packed { pack(word) } else { word.into() }).collect()
}

/// A byte that says which of the eight follow. The two uniform tags also count a run, here of none.
fn pack(word: [u8; 8]) -> Vec<u8> {
    let tag = (0..8).map(|index| u8::from(word[index] != 0) << index).sum::<u8>();
    let kept = word.into_iter().filter(|&byte| byte != 0);
    [tag].into_iter().chain(kept).chain(matches!(tag, 0 | 255).then_some(0)).collect()
}

fn vertex_table(classes: &[Class]) -> Node {
    let [mut fields, mut vertices, mut types, mut names, mut entries] = [const { Vec::new() }; 5];
    let pair = |first, second| Node::Struct(vec![first, second], vec![]);
    for (index, class) in (0..).zip(classes) {
        for (name, offset, holds) in &class.fields {
            let place = pair(holds.add_to(&mut types), *offset);
            fields.push(Node::Struct(vec![index, names.len() as u32], vec![place]));
            names.push(text(name));
        }
        vertices.push(Node::Struct(vec![0, 0], vec![text(class.name), pair(class.size, 4)]));
        entries.push(Node::Struct(vec![], vec![text(&format!("__runCodelet_{}", class.name))]));
    }
    let mut tables = Vec::from([fields, vertices, types].map(Node::Structs));
    tables.push(Node::List(names));
    Node::Struct(vec![], vec![Node::Struct(vec![], tables), Node::Structs(entries)])
}

fn text(text: &str) -> Node {
    Node::Bytes([text.as_bytes(), &[0]].concat())
}

#[derive(Clone)]
enum Node {
    Bytes(Vec<u8>),
    /// An even number of integers, and then pointers.
    Struct(Vec<u32>, Vec<Node>),
    /// All of one shape.
    Structs(Vec<Node>),
    List(Vec<Node>),
}

impl Node {
    /// Appends it, and points the word `from` at it.
    fn place(&self, from: usize, words: &mut Vec<u64>) {
        let start = words.len();
        let (kind, detail) = match self {
            Self::Bytes(bytes) => {
                let word = |chunk: &[u8]| chunk.iter().rfold(0, |sum, &it| sum << 8 | it as u64);
                words.extend(bytes.chunks(8).map(word));
                (1, bytes.len() << 3 | 2)
            }
            Self::Struct(..) => (0, Self::place_structs(std::slice::from_ref(self), words)),
            Self::Structs(all) => {
                words.push(0);
                let shape = Self::place_structs(all, words);
                words[start] = (all.len() as u64) << 2 | (shape as u64) << 32;
                (1, (all.len() * ((shape & 0xffff) + (shape >> 16))) << 3 | 7)
            }
            Self::List(all) => {
                words.resize(start + all.len(), 0);
                (start..).zip(all).for_each(|(from, node)| node.place(from, words));
                (1, all.len() << 3 | 6)
            }
        };
        words[from] = ((start - from - 1) as u64) << 2 | kind | (detail as u64) << 32;
    }

    /// Gives their shape: the words of data, and above them the pointers.
    fn place_structs(all: &[Self], words: &mut Vec<u64>) -> usize {
        let (mut shape, mut pending) = (0, Vec::new());
        for node in all {
            let Self::Struct(data, pointers) = node else { panic!("not a struct") };
            words.extend(data.chunks(2).map(|it| u64::from(it[0]) | u64::from(it[1]) << 32));
            pending.extend((words.len()..).zip(pointers));
            words.resize(words.len() + pointers.len(), 0);
            shape = (data.len() / 2) | pointers.len() << 16;
        }
        pending.into_iter().for_each(|(from, node)| node.place(from, words));
        shape
    }
}

/// The class of `asm-fixtures/compiled/scale.cpp`.
pub fn scale_class() -> Class {
    let floats = || Type::FLOAT.span(4);
    let fields =
        [("in", 0, floats().input()), ("out", 8, floats().output()), ("factor", 16, Type::FLOAT)];
    Class { name: "Scale", size: 20, fields: fields.into() }
}
