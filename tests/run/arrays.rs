//! Array files as numpy and others write them.

use std::io::{Cursor, Write};

use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::sandbox::{Ran, Sandbox, npy};

/// [[1, 2, 3], [4, 5, 6]] as halves.
const HALVES: [u16; 6] = [0x3c00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600];

/// Loads a file and expects `HALVES` of it.
fn load(name: &str, contents: Vec<u8>, options: &str) -> Ran {
    let lines = format!(
        "buffers.x = {{ file = '{name}', {options} }}\nexpect.x = {{ dtype = 'u16', values = {HALVES:?} }}"
    );
    Sandbox::idle(&lines).with(name, contents).run("")
}

fn halves() -> Vec<u8> {
    HALVES.map(u16::to_le_bytes).concat()
}

fn npz(method: CompressionMethod, members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, data) in members {
        archive.start_file(*name, SimpleFileOptions::default().compression_method(method)).unwrap();
        archive.write_all(data).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn safetensors(index: &str, data: &[u8]) -> Vec<u8> {
    [&(index.len() as u64).to_le_bytes(), index.as_bytes(), data].concat()
}

#[test]
fn every_npy_version_and_order_gives_the_same_buffer() {
    let columns = [0, 3, 1, 4, 2, 5].map(|index| HALVES[index].to_be_bytes()).concat();
    for version in 1..=3 {
        load("x.npy", npy(version, "<f2", false, "(2, 3)", &halves()), "")
            .exits(0)
            .prints("f16[2, 3]");
        load("x.npy", npy(version, ">f2", true, "(2, 3)", &columns), "")
            .exits(0)
            .prints("f16[2, 3]");
    }
}

#[test]
fn members_of_archives_are_found_by_name() {
    let (wanted, other) =
        (npy(1, "<f2", false, "(6,)", &halves()), npy(1, "|u1", false, "()", &[1]));
    for method in [CompressionMethod::Stored, CompressionMethod::Deflated] {
        let both = npz(method, &[("other.npy", &other), ("scores.npy", &wanted)]);
        load("a.npz", both.clone(), "member = 'scores'").exits(0);
        load("a.npz", both.clone(), "member = 'score'").refuses("did you mean `scores`?");
        load("a.npz", both, "").refuses("it holds 2 arrays");
        load("a.npz", npz(method, &[("other.npy", &other), ("x.npy", &wanted)]), "").exits(0);
        load("a.npz", npz(method, &[("arr_0.npy", &wanted)]), "").exits(0);
    }
    let index = r#"{"__metadata__": {"format": "pt"},
        "a": {"dtype": "U8", "shape": [3], "data_offsets": [0, 3]},
        "b": {"dtype": "F16", "shape": [2, 3], "data_offsets": [3, 15]}}"#;
    let file = safetensors(index, &[vec![9; 3], halves()].concat());
    load("m.safetensors", file.clone(), "member = 'b'").exits(0).prints("f16[2, 3]");
    load("m.safetensors", file[..file.len() - 1].into(), "member = 'b'").refuses("truncated");
}

#[test]
fn raw_files_need_a_type() {
    load("x.bin", halves(), "dtype = 'f16', shape = [3, 2]").exits(0).prints("f16[3, 2]");
    load("x.bin", halves(), "").refuses("add a `dtype`");
    load("x.bin", halves(), "dtype = 'u64'").refuses("12 bytes are not whole u64 values");
}

#[test]
fn numpys_default_types_are_converted_on_request() {
    let doubles =
        npy(1, "<f8", false, "(6,)", &[1., 2., 3., 4., 5., 6.0001].map(f64::to_le_bytes).concat());
    load("x.npy", doubles.clone(), "dtype = 'f16'").exits(0);
    load("x.npy", doubles.clone(), "").refuses("add `dtype = \"f16\"`");
    load("x.npy", doubles, "dtype = 'i32'").refuses("element 5: 6.0001 does not fit in i32");
    let longs =
        npy(1, "<i8", false, "(6,)", &HALVES.map(|half| i64::from(half).to_le_bytes()).concat());
    load("x.npy", longs.clone(), "dtype = 'u16'").exits(0);
    load("x.npy", longs, "dtype = 'u8'").refuses("element 0: 15360 does not fit in u8");
    load("x.npy", npy(1, "<u2", false, "(6,)", &halves()), "dtype = 'f16'")
        .refuses("values or their bits");
}

#[test]
fn eight_bit_floats_are_read_as_values_or_as_bits() {
    // With a bias of 8, 1.0 is 0x40; with a bias of 16 and two fraction bits, -1.5 is 0xc2.
    let lines = "[buffers]\na = { dtype = 'f143', values = [1, 240] }\nb = { dtype = 'f152', file = 'b.npy' }\n\
                 [expect]\na = { dtype = 'u8', values = [0x40, 0x7f] }\nb = { dtype = 'f152', values = -1.5 }";
    for descr in ["|u1", "<V1"] {
        Sandbox::idle(lines).with("b.npy", npy(1, descr, false, "(1,)", &[0xc2])).run("").exits(0);
    }
}

#[test]
fn files_that_are_not_what_they_claim_are_refused() {
    let good = npy(1, "<f2", false, "(6,)", &halves());
    let huge = npy(1, "<f4", false, "(1000000, 1000000)", &[]);
    let files = [
        (npy(1, "|O", false, "(6,)", b"\x80\x04"), "pickled"),
        (b"\x80\x04\x95".to_vec(), "Python pickle"),
        (npy(1, "<c8", false, "(0,)", &[]), "`<c8` has no form on a tile"),
        (npy(1, "<f2", false, "(99999999999, 99999999999, 0)", &[]), "too large"),
        (npy(2, "<f2", false, &"(".repeat(200_000), &[]), "header is damaged"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "claims to be 4294967295 bytes"),
        (npz(CompressionMethod::Deflated, &[("x.npy", &huge)]), "too large"),
        (huge, "too large"),
        (good[..good.len() - 1].to_vec(), "its data has 11 of 12 bytes"),
        (good.repeat(2), "more data follows"),
        (b"PK\x03\x04junk".to_vec(), "archive is damaged"),
        (b"1,2,3\n".to_vec(), "not an array file"),
        (Vec::new(), "it is empty"),
    ];
    for (contents, message) in files {
        load("x.npy", contents, "").refuses(message).says("case.toml:3:");
    }
}

#[test]
fn bfloat16_and_float8_e5m2_load_by_value() {
    // 1 to 6: the upper half of each as an f32, and as an f16.
    let bf16 = [0x3f80u16, 0x4000, 0x4040, 0x4080, 0x40a0, 0x40c0].map(u16::to_le_bytes).concat();
    let e5m2 = [0x3c, 0x40, 0x42, 0x44, 0x45, 0x46];
    for (descr, data) in [("<V2", &bf16[..]), ("|V2", &bf16), ("<f1", &e5m2)] {
        load("x.npy", npy(1, descr, false, "(6,)", data), "dtype = 'f16'").exits(0);
        load("x.npy", npy(1, descr, false, "(6,)", data), "").refuses("dtype = \"f16\"");
    }
    let index = r#"{"x": {"dtype": "F8_E5M2", "shape": [6], "data_offsets": [0, 6]}}"#;
    load("x.safetensors", safetensors(index, &e5m2), "dtype = 'f16'").exits(0);

    // With a bias of 16, 1 is 0x40 and -4 is 0xc8. There is no -0 and no infinity.
    let as_f152 = |data: [u8; 3]| {
        let lines = "buffers.x = { file = 'x.npy', dtype = 'f152' }\n\
                     expect.x = { dtype = 'u8', values = [0x40, 0xc8, 0] }";
        Sandbox::idle(lines).with("x.npy", npy(1, "<f1", false, "(3,)", &data)).run("")
    };
    as_f152([0x3c, 0xc4, 0x80]).exits(0);
    as_f152([0x3c, 0x7c, 0]).refuses("element 1: inf does not fit in f152");
}

#[test]
fn an_unknown_8_bit_float_suggests_both_of_the_tile() {
    for name in ["f8", "FP8", "float8_e4m3fn", "quarter"] {
        let sandbox = Sandbox::idle(&format!("buffers.x = {{ dtype = '{name}', len = 4 }}"));
        sandbox.run("").refuses("`f143`").says("`f152`");
    }
}
