//! What `popc` writes, in listings and containers of our own.

mod files;
mod lines;
mod runtime;
mod stacks;

use std::fs;

use ipusim_testkit::{
    fixtures,
    gp::{self, Style},
};

use crate::sandbox::Sandbox;

/// `Scale` takes one element more than `in` is said to have.
const SCALE_CASE: &str = r#"entry = "__runCodelet_Scale"
sources = ["k.S"]
vertex = [{ span = "in", len = "n" }, { span = "out" }, { f32 = 1.5 }]
[params]
n = 2
[buffers]
in = { dtype = "f32", values = [2, 4, -8] }
out = { dtype = "f32", len = 3 }
[expect]
out = { dtype = "f32", values = [3, 6, -12] }
"#;

fn fixture(name: &str) -> String {
    fs::read_to_string(fixtures().join("compiled").join(name)).unwrap()
}

/// With `scale.cpp`, its listing as `k.S`, and `k.o` and `k.gp`.
fn scale() -> Sandbox {
    let sandbox =
        Sandbox::new(&fixture("scale.S"), SCALE_CASE).with("scale.cpp", fixture("scale.cpp"));
    let object = object(&sandbox, "k");
    sandbox.with("k.gp", gp::write(Style::default(), &[("ipu2", &object)], &[gp::scale_class()]))
}

/// Assembles `NAME.S` to `NAME.o`.
fn object(sandbox: &Sandbox, name: &str) -> Vec<u8> {
    sandbox.ipusim(&format!("asm --arch ipu2 {name}.S -o {name}.o")).exits(0);
    fs::read(sandbox.path(&format!("{name}.o"))).unwrap()
}

/// A function as a compiler lists it, with the size of its frame.
fn function(name: &str, frame: u32, body: &str) -> String {
    format!(
        ".section .text.{name}\n.globl {name}\n.type {name}, @function\n{name}:\n{body}\n\
         .size {name}, . - {name}\n\
         .section .stack_sizes, \"o\", @progbits, .text.{name}\n.long {name}\n.uleb128 {frame}\n"
    )
}

/// A case that expects the word at `$m0` to become `value`.
fn expecting(value: u32) -> String {
    format!(
        "sources = ['k.S']\nregisters.m0 = '&out'\nbuffers.out = {{ dtype = 'u32', len = 1 }}\n\
         expect.out = {{ dtype = 'u32', values = [{value}] }}\n"
    )
}
