//! Containers, objects from other tools, and what `init` makes of them.

use std::fs;

use ipusim_isa::Arch;
use ipusim_program::{link, read_archive, read_gp};
use ipusim_testkit::gp::{self, Class, Style, Type};
use proptest::{prelude::*, sample::Index};

use super::{expecting, lines::INLINED, object, scale};
use crate::sandbox::Sandbox;

const CALLS_ANSWER: &str =
    ".globl main\nmain: call $lr, answer\nst32 $m1, $m0, $mzero, 0\nexitz $mzero\n";

fn answers(value: u32) -> String {
    format!(".globl answer\nanswer: setzi $m1, {value}\nbr $lr\n")
}

fn archive(members: &[&[u8]]) -> Vec<u8> {
    let member = |bytes: &&[u8]| {
        let header = format!("{:16}{:12}{:6}{:6}{:8}{:<10}`\n", "m.o/", 0, 0, 0, 644, bytes.len());
        [header.as_bytes(), bytes, &b"\n"[..bytes.len() % 2]].concat()
    };
    b"!<arch>\n".iter().copied().chain(members.iter().flat_map(member)).collect()
}

fn word(bytes: &[u8], at: usize) -> usize {
    u32::from_le_bytes(bytes[at..][..4].try_into().unwrap()) as usize
}

fn position(bytes: &[u8], part: &[u8]) -> usize {
    bytes.windows(part.len()).position(|it| it == part).unwrap()
}

/// Without the symbols that only our objects have, whose names start with `$`.
fn as_from_the_sdk(mut object: Vec<u8>) -> Vec<u8> {
    for name in ["$ipusim.format", "$supervisor", "$worker"].map(str::as_bytes) {
        if let Some(at) = object.windows(name.len()).position(|it| it == name) {
            object[at..][..name.len()].fill(b'x');
        }
    }
    object
}

#[test]
fn a_gp_file_runs_in_the_style_of_each_sdk() {
    let mut sandbox = scale();
    let object = as_from_the_sdk(object(&sandbox, "k"));
    for choice in 0..8 {
        let [packed, names_targets_twice, has_two_segments] = [1, 2, 4].map(|it| choice & it != 0);
        let style = Style { packed, names_targets_twice, has_two_segments };
        let targets = [("cpu", &b"for the host"[..]), ("ipu1", b"too old"), ("ipu2", &object)];
        sandbox = sandbox.with("k.gp", gp::write(style, &targets, &[gp::scale_class()]));
        assert_eq!(sandbox.run("k.gp --check").exits(0).stderr, "", "{style:?}");
    }
}

#[test]
fn the_architecture_chooses_the_target() {
    let sandbox = Sandbox::new(CALLS_ANSWER, &expecting(21));
    let sandbox = sandbox.with("old.S", answers(2)).with("new.S", answers(21));
    let (old, new) = (object(&sandbox, "old"), object(&sandbox, "new"));
    let file = |targets: &[(&str, &[u8])]| gp::write(Style::default(), targets, &[]);
    let sandbox = sandbox
        .with("both.gp", file(&[("ipu2", &old), ("ipu21", &new)]))
        .with("later.gp", file(&[("ipu21", &new)]))
        .with("host.gp", file(&[("cpu", &new), ("ipu1", &new)]));
    sandbox.run("k.S both.gp").exits(0);
    sandbox.run("k.S both.gp --arch ipu2").exits(1).prints("mismatch");
    sandbox.run("k.S later.gp --arch ipu2").refuses("no code for ipu2").says("`--arch ipu21`");
    sandbox.run("k.S host.gp").refuses("its targets are cpu, ipu1").says("popc --target ipu21");
}

#[test]
fn a_cpp_source_gets_the_command_that_compiles_it() {
    for command in ["run case.toml", "init -o new.toml", "disasm", "asm -o k.o"] {
        scale()
            .ipusim(&format!("{command} scale.cpp"))
            .refuses("popc -O3 -g --target ipu21 scale.cpp -o scale.gp");
    }
}

#[test]
fn an_object_with_flags_of_zero_runs_on_either_architecture() {
    let sandbox = scale();
    let mut object = as_from_the_sdk(object(&sandbox, "k"));
    object[36] = 0;
    let sandbox = sandbox.with("k.o", object);
    sandbox.run("k.o --arch ipu2").exits(0);
    sandbox.run("k.o --arch ipu21").exits(0);
}

#[test]
fn the_first_copy_of_a_comdat_group_is_used() {
    let grouped =
        |value| format!(".section .text.a,\"axG\",@progbits,a,comdat\n{}", answers(value));
    let mut sandbox =
        Sandbox::new(CALLS_ANSWER, &expecting(1)).with("a.S", grouped(1)).with("b.S", grouped(2));
    sandbox.run("k.S a.S b.S").exits(0);

    for (name, value) in [("a", 1), ("b", 2)] {
        sandbox = sandbox.with(&format!("{name}.S"), answers(value));
        let mut bytes = object(&sandbox, name);
        // `SHF_GROUP`, in the flags of every section.
        (word(&bytes, 32)..bytes.len()).step_by(40).for_each(|header| bytes[header + 9] |= 2);
        sandbox = sandbox.with(&format!("{name}-grouped.o"), bytes);
    }
    sandbox.run("k.S a.o b.o").refuses("`answer`");
    sandbox.run("k.S a-grouped.o b-grouped.o").exits(0);
}

#[test]
fn an_archive_gives_way_to_the_program_and_to_its_earlier_members() {
    let sandbox = Sandbox::new(CALLS_ANSWER, &expecting(1));
    let sandbox = sandbox.with("a.S", answers(1)).with("b.S", answers(2));
    let (a, b) = (object(&sandbox, "a"), object(&sandbox, "b"));
    let sandbox = sandbox.with("ab.a", archive(&[&a, &b])).with("b.a", archive(&[&b]));
    sandbox.run("k.S ab.a").exits(0);
    sandbox.run("k.S b.a a.o").exits(0);
    let sandbox = sandbox.with("text.a", archive(&[b"text"])).with("thin.a", "!<thin>\n");
    sandbox.run("k.S text.a").refuses("text.a(m.o)");
    sandbox.run("k.S thin.a").refuses("it is thin");
}

#[test]
fn dc_directives_are_the_usual_ones() {
    let bytes = |source| {
        let sandbox = Sandbox::new(source, "");
        sandbox.ipusim("asm k.S --format bin -o k.bin").exits(0);
        fs::read(sandbox.path("k.bin")).unwrap()
    };
    assert_eq!(
        bytes("x: .dc.b 1, 2; .dc.w 0x403; .dc.l 5; .dc.a x; .dc.s 1.0; .dc.d 2.0"),
        [1, 2, 3, 4, 5, 0, 0, 0, 0, 0xc0, 4, 0, 0, 0, 0x80, 0x3f, 0, 0, 0, 0, 0, 0, 0, 0x40]
    );
}

#[test]
fn a_stack_check_gives_away_supervisor_code() {
    let source =
        ".supervisor\n.globl f\nf: setzi $m5, __supervisor_base\nget $m0, $TILE_ID\nbr $lr";
    let sandbox = Sandbox::new(source, "");
    let object = as_from_the_sdk(object(&sandbox, "k"));
    sandbox.with("k.o", object).ipusim("disasm k.o").prints(".supervisor").prints("$TILE_ID");
}

#[test]
fn a_source_from_before_the_supervisor_directive_runs() {
    let source = "#include \"tilearch.h\"\n#include \"colossus/tileimplconsts.h\"\n\
        .globl main\nmain: setzi $m1, work\nrunall $m1, $m0, 0\nsync TEXCH_SYNCZONE_LOCAL\nbr $lr\n\
        work: setzi $a0, 7\nst32 $a0, $mvertex_base, $mzero, 0\nexitz $mzero\n";
    let sandbox = Sandbox::new(source, &expecting(7));
    sandbox.run("").refuses("-D IPUSIM_INFER_CONTEXT");
    sandbox.run("-D IPUSIM_INFER_CONTEXT").exits(0);
}

/// Unit `u` has the weight `u + 1` for an input of 10. `P0` is the mode of the first phase.
const AMP: &str = "\
.supervisor
.globl main
main:   put $CCCSLOAD, $m1
        .irp unit, 0, 1, 2, 3, 4, 5, 6, 7
        ld128putcs 4 * \\unit
        .endr
        setzi $m1, work
        setzi $m2, TMEM_REGION0_BASE_ADDR
        sub $m0, $m0, $m2
        run $m1, $m0, 0
        sync TEXCH_SYNCZONE_LOCAL
        br $lr
.worker
work:   ldconst $a0, 0x41200000
        f32sisoamp $azeros, $a0, $azeros, P0
        .irp phase, 1, 2, 3, 4, 5, 6, 7
        f32sisoamp $azeros, $azero, $azeros, P0 + \\phase
        .endr
        .irp pair, 0, 1, 2, 3
        f32sisoamp $a2:3, $azero, $azeros, P0 + 2 * \\pair
        st64 $a2:3, $mvertex_base, $mzero, \\pair
        f32sisoamp $azeros, $azero, $azeros, P0 + 2 * \\pair + 1
        .endr
        exitz $mzero
";

fn amp(first_mode: &str) -> Sandbox {
    let weights: Vec<_> = (1..=8).map(|it| [it, 0, 0, 0]).collect();
    let case = format!(
        "sources = ['k.S']\nregisters = {{ m0 = '&out', m1 = '&w' }}\n\
         buffers.w = {{ dtype = 'f32', align = 16, interleaved = true, values = {weights:?} }}\n\
         buffers.out = {{ dtype = 'f32', len = 8 }}\n\
         expect.out = {{ dtype = 'f32', values = [10, 20, 30, 40, 50, 60, 70, 80] }}"
    );
    Sandbox::new(&AMP.replace("P0", first_mode), &case)
}

#[test]
fn amp_modes_have_the_numbers_of_the_sdk() {
    for mode in ["48", "TAMP_F32_E4_P0"] {
        let sandbox = amp(mode);
        let object = as_from_the_sdk(object(&sandbox, "k"));
        let sandbox = sandbox.with("sdk.o", object);
        for source in ["k.S", "k.o", "sdk.o"] {
            assert_eq!(sandbox.run(source).exits(0).stderr, "");
        }
    }
    amp("24").run("").exits(1).says("the mode 24 of `f32sisoamp` fits no known layout");
}

/// tests/release has objects that the first release really wrote.
#[test]
fn only_an_object_with_marks_and_no_version_has_its_modes_converted() {
    let sandbox = amp("24");
    let mut bytes = object(&sandbox, "k");
    sandbox.run("k.o").exits(1).says("fits no known layout");
    let name = position(&bytes, b"$ipusim.format");
    bytes[name] = b'x';
    let sandbox = sandbox.with("old.o", &bytes).with("sdk.o", as_from_the_sdk(bytes));
    sandbox.run("sdk.o").exits(1).says("fits no known layout");
    assert_eq!(sandbox.run("old.o").exits(0).stderr, "");
    sandbox.ipusim("asm old.o -o new.o").exits(0);
    sandbox.run("new.o").exits(0);
}

#[test]
fn an_object_of_a_later_format_is_refused() {
    let sandbox = scale();
    let mut bytes = object(&sandbox, "k");
    // The value of an absolute symbol with no size.
    let version = position(&bytes, &[2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xf1, 0xff]);
    bytes[version] = 3;
    sandbox.with("k.o", bytes).run("k.o").refuses("a later ipusim wrote it, in format 3");
}

#[test]
fn init_drafts_the_fields_of_a_class_by_name() {
    let sandbox = scale();
    let rows = Type::FLOAT.span(8).input().span(4);
    let fields = vec![
        ("rows", 0, rows),
        ("sum", 8, Type::FLOAT.output()),
        ("height", 16, Type::UNSIGNED),
        ("odd", 20, Type::Scalar(99)),
    ];
    let classes = [gp::scale_class(), Class { name: "Other", size: 24, fields }];
    let other = ".globl __runCodelet_Other\n__runCodelet_Other: exitz $mzero\n";
    let sandbox = sandbox.with("two.S", super::fixture("scale.S") + ".text\n" + other);
    let file = gp::write(Style::default(), &[("ipu2", &object(&sandbox, "two"))], &classes);
    let sandbox = sandbox.with("two.gp", file);

    sandbox.ipusim("init two.gp -o new.toml --entry __runCodelet_Other").prints("Scale, Other");
    let case = fs::read_to_string(sandbox.path("new.toml")).unwrap();
    for line in [
        "{ span = \"rows\", offset = \"4 * elements\", len = \"elements\" },",
        "{ ptr = \"sum\" },  # sum",
        "{ u8 = [0, 0, 0, 0] },  # Padding.",
        "{ u32 = \"height\" },  # height",
        "# odd: its type is not known",
        "sum = { dtype = \"f32\", len = 1, align = 4 }",
    ] {
        assert!(case.contains(line), "no `{line}` in\n{case}");
    }
    assert_eq!(sandbox.ipusim("run new.toml").exits(0).stderr, "");
}

#[test]
fn init_misses_only_what_code_needs_and_the_runtime_lacks() {
    let source = ".globl main\nmain: call $lr, memcpy\ncall $lr, helper\n\
        .section .func_ptrs_def.gone, \"\", @progbits\n.long gone";
    Sandbox::new(source, "").ipusim("init k.S -o new.toml").prints("undefined     helper\n");
}

#[test]
fn a_state_of_the_wrong_size_is_pointed_out() {
    let case = super::SCALE_CASE.replace("{ f32 = 1.5 }", "{ f32 = 1.5 }, { u32 = 0 }");
    let ran = scale().with("case.toml", case).run("k.gp").exits(0);
    ran.says("takes 24 bytes, but that of `Scale` takes 20").says("`factor` at 16");
}

#[test]
fn a_gp_file_that_is_cut_short_is_refused() {
    let sandbox = scale();
    let object = object(&sandbox, "k");
    for packed in [false, true] {
        let file = gp::write(Style { packed, ..Style::default() }, &[("ipu2", &object)], &[]);
        assert!((0..file.len()).all(|end| read_gp("k.gp", &file[..end], Arch::Ipu2).is_err()));
    }
    // It claims 32 GiB.
    let sandbox = sandbox.with("k.gp", [0, 0, 0, 0, 255, 255, 255, 255]);
    sandbox.run("k.gp").refuses("cannot read k.gp: it is damaged");
}

/// crates/fuzz does this with guidance.
#[test]
fn no_damage_to_a_container_panics() {
    let sandbox = scale();
    let object = object(&sandbox, "k");
    let gp = |packed| {
        let style = Style { packed, names_targets_twice: true, has_two_segments: true };
        gp::write(style, &[("ipu2", &object)], &[gp::scale_class()])
    };
    let files = [gp(false), gp(true), archive(&[&object, &object])];
    let damage = prop::collection::vec(any::<(Index, u8)>(), 1..4);
    proptest!(ProptestConfig::with_cases(2000), |(which in 0..3usize, damage in damage)| {
        let mut file = files[which].clone();
        damage.iter().for_each(|(at, byte)| *at.get_mut(&mut file) = *byte);
        let read = if which < 2 { read_gp("k", &file, Arch::Ipu21) } else { read_archive("k", &file) };
        if let Ok(mut object) = read {
            object.use_line_tables(|_| None);
            _ = link(&[object], Arch::Ipu21);
        }
    });
}

#[test]
fn no_damage_to_debug_sections_panics() {
    let (source, files) = (ipusim_program::SourceFile::new("k.S", INLINED), []);
    let whole = ipusim_asm::assemble(source, &Default::default(), &files).unwrap();
    let tables =
        (0..whole.sections.len()).filter(|&it| whole.sections[it].name.starts_with(".debug"));
    let tables: Vec<usize> = tables.collect();
    assert_eq!(tables.len(), 3);
    let damage = prop::collection::vec(any::<(Index, Index, u8)>(), 1..4);
    proptest!(ProptestConfig::with_cases(2000), |(damage in damage)| {
        let mut object = whole.clone();
        for (table, at, byte) in damage {
            *at.get_mut(&mut object.sections[*table.get(&tables)].bytes) = byte;
        }
        object.use_line_tables(|_| None);
    });
}
