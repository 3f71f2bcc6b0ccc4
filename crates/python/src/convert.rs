//! Values, arrays, reports and errors, between Rust and plain Python objects.

use std::fmt::Display;

use ipusim_array::{StoredLayout, StoredType};
use ipusim_run::{Array, Entry, Error, Report, Value};
use pyo3::{
    prelude::*,
    types::{PyBool, PyByteArray, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString},
};
use serde::Serialize;

mod exception {
    pyo3::import_exception!(ipusim, Error);
}

/// The Python exception for a refused input.
pub fn raise(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let (file, line) = error.location().map(|(file, line)| (file.to_owned(), line)).unzip();
    exception::Error::new_err((error.to_string(), file, line))
}

/// Part of a case. A tuple is an array: its numpy type, its shape and its bytes.
pub fn value(object: &Bound<'_, PyAny>) -> PyResult<Value> {
    Ok(if object.is_instance_of::<PyBool>() {
        Value::Bool(object.extract()?)
    } else if object.is_instance_of::<PyInt>() {
        Value::Integer(object.extract()?)
    } else if object.is_instance_of::<PyFloat>() {
        Value::Float(object.extract()?)
    } else if object.is_instance_of::<PyString>() {
        Value::Text(object.extract()?)
    } else if let Ok(list) = object.cast::<PyList>() {
        Value::List(list.iter().map(|item| Ok(value(&item)?.into())).collect::<PyResult<_>>()?)
    } else if let Ok(dict) = object.cast::<PyDict>() {
        let entry = |(key, item): (Bound<'_, PyAny>, _)| {
            Ok(Entry::new(key.extract::<String>()?, value(&item)?))
        };
        Value::Table(dict.iter().map(entry).collect::<PyResult<_>>()?)
    } else {
        let (descr, shape, bytes): (String, Vec<usize>, Bound<'_, PyBytes>) = object.extract()?;
        let (element, big_endian) = match descr.parse() {
            Ok(dtype) if descr.starts_with("float8") => (StoredType::Native(dtype), false),
            _ if descr == "bfloat16" => (StoredType::Bf16, false),
            _ => StoredType::from_descr(&descr).map_err(raise)?,
        };
        let layout = StoredLayout { big_endian, ..StoredLayout::new(element, shape) };
        Value::Array(Box::new(layout), bytes.as_bytes().into())
    })
}

/// An array's `dtype`, its shape and a copy of its bytes.
pub type RawArray<'py> = (&'static str, Vec<usize>, Bound<'py, PyByteArray>);

pub fn array<'py>(py: Python<'py>, array: &Array) -> RawArray<'py> {
    (array.dtype().name(), array.shape().into(), PyByteArray::new(py, array.bytes()))
}

/// A report as JSON, and its buffers by name.
pub type RawReport<'py> = (String, Vec<(String, RawArray<'py>)>);

/// The JSON is that of `ipusim run --json`, with the `text` of each finding and mismatch added.
pub fn report<'py>(py: Python<'py>, report: &Report) -> RawReport<'py> {
    let mut json = serde_json::json!(report);
    json["findings"] = with_text(&report.findings);
    json["hazards"] = with_text(&report.hazards);
    json["mismatches"] = with_text(&report.mismatches);
    let buffer = |name: &str| Some((name.into(), array(py, &report.buffer(name)?)));
    (json.to_string(), report.buffer_names().filter_map(buffer).collect())
}

pub fn with_text(items: &[impl Serialize + Display]) -> serde_json::Value {
    let json = |item| {
        let mut json = serde_json::json!(item);
        json["text"] = format!("{item}").into();
        json
    };
    items.iter().map(json).collect()
}
