//! ELF files, raw binaries, and disassembly.

use ipusim_asm::disassemble;
use ipusim_isa::{Arch, BUNDLE_BIT, FORMS, Mode};
use ipusim_program::{Binding, Object, Program, SectionKind, link, read_elf, write_elf};
use proptest::prelude::*;

use crate::instructions::sample;
use crate::linking::pair;
use crate::robustness::seeded;
use crate::{object, words_of};

const CALLER: &str = r#"
        .globl  main, ROWS
        .type   main, @function
        .set    ROWS, 4
        .supervisor
main:   setzi   $m1, .Lwork
        runall  $m1, $m0, 0
        run     $m1, $m0, 1f
        run     $m1, $m0, LATE
        sync    2
        call    $lr, helper + 4
        .size   main, . - main
        .worker
        .align  8
.Lwork: get     $m0, $WSR
        rpt     3, 0
1:      { addz  $m0, $m0, 1; f16v4mul $a0:1, $a2:BU, $azeros }
        mov     $a0, $a1
        setzi   $m2, table - 4
        brnz    $m0, 1b
same:   bri     0x13000
        .set    LATE, 0x4c010
        .section ".rodata.a table", "a"
table:  .long   same, 7, 8, "odd name"
        .short  main@relative@16@s2
        .byte   1, 2, 3
        .reloc  ., R_COLOSSUS_16_S3, table
        .zero   41
        .comm   scratch, 12, 4
"#;

const HELPER: &str = r#"
        .globl  helper, "odd name"
        .weak   main
main:
helper: nop
same:   setzi   $m0, ROWS
        bri     same
        .data
"odd name": .quad scratch + 8
        .comm   scratch, 12, 4
"#;

fn linked(objects: &[Object]) -> Program {
    link(objects, Arch::Ipu21).unwrap_or_else(|errors| panic!("{errors}"))
}

fn through_elf(objects: &[Object]) -> Object {
    read_elf("k.o", &write_elf(objects).unwrap()).unwrap()
}

/// All that a run can tell of a program.
fn image(program: &Program) -> impl PartialEq + std::fmt::Debug + use<> {
    let filled = program.segments().iter().filter(|segment| !segment.bytes().is_empty());
    let segments: Vec<_> = filled
        .map(|segment| {
            let modes: Vec<_> = segment.range().step_by(4).map(|at| program.mode_at(at)).collect();
            (
                segment.name().to_owned(),
                segment.kind(),
                segment.address(),
                segment.bytes().to_vec(),
                modes,
            )
        })
        .collect();
    let shared = program.symbols().iter().filter(|symbol| symbol.binding > Binding::Local);
    let mut symbols: Vec<_> =
        shared.map(|each| (each.name.clone(), each.address, each.size, each.kind)).collect();
    symbols.sort_by(|a, b| a.0.cmp(&b.0));
    (segments, symbols)
}

#[track_caller]
pub fn assert_survives_both_round_trips(objects: &[Object]) {
    let (expected, read) = (image(&linked(objects)), through_elf(objects));
    let reassembled = object(&disassemble(&read).unwrap());
    assert!(reassembled.warnings.is_empty(), "{}", reassembled.warnings[0]);
    assert_eq!(image(&linked(&[read])), expected);
    assert_eq!(image(&linked(&[reassembled])), expected);
}

#[test]
fn an_object_and_its_disassembly_link_as_their_sources_do() {
    assert_survives_both_round_trips(&pair(CALLER, HELPER));
    assert_survives_both_round_trips(&pair(HELPER, CALLER));
    let [caller, helper] = pair(CALLER, HELPER);
    assert_eq!(
        image(&linked(&[through_elf(std::slice::from_ref(&caller)), helper.clone()])),
        image(&linked(&[caller, helper]))
    );
}

#[test]
fn odd_names_and_far_targets_survive_too() {
    let source = r#"
        "infh": ".5": "1": "a,b": "__LINE__": CTXT_WORKERS: nop
        setzi $m0, "infh"
        setzi $m0, ".5"
        .globl far
        .set far, "1" + 0x7fffffff
        .long far - 4, "a,b" + 0x80000000
        .reloc ., R_COLOSSUS_32, 0xfffffff0
        .long 0"#;
    assert_survives_both_round_trips(&[object(source)]);
}

#[test]
fn the_listing() {
    insta::assert_snapshot!(disassemble(&through_elf(&pair(CALLER, HELPER))).unwrap());
}

#[test]
fn the_header_is_graphcores() {
    for (arch, flags) in [(Arch::Ipu2, 0x02), (Arch::Ipu21, 0x21)] {
        let file = write_elf(&[Object { arch, ..object("nop") }]).unwrap();
        assert_eq!(file[..8], *b"\x7fELF\x01\x01\x01\xff");
        assert_eq!((&file[16..20], words_of(&file[36..40])[0]), (&[1, 0, 248, 0][..], flags));
        assert_eq!(read_elf("k.o", &file).unwrap().arch, arch);
    }
}

#[test]
fn two_definitions_cannot_go_into_one_object() {
    let error = write_elf(&pair(".globl f\nf:", ".globl f\nf:")).unwrap_err();
    assert_eq!(error.message, "the global symbol `f` is defined twice");
}

#[test]
fn modes_are_inferred_for_an_object_with_no_marks() {
    let source = "
        .globl stub, launch, work, jumper, leaf, __runCodelet_copy
        .supervisor
        stub:   setzi $m1, work; bri launch
        launch: runall $m1, $m0, 0; sync 2; br $lr
        .worker
        work:   add $m0, $m0, 1
        1:      { bri 2f; fnop }
        jumper: bri 1b
        2:      exitz $mzero
        leaf:   br $lr
        __runCodelet_copy: br $lr";
    let mut foreign = object(source);
    foreign.sections[0].modes.clear();
    let program = linked(&[through_elf(&[foreign])]);
    let modes = |names: [&str; 3]| names.map(|name| program.entry(name).unwrap().mode);
    assert_eq!(modes(["stub", "launch", "__runCodelet_copy"]), [Mode::Supervisor; 3]);
    assert_eq!(modes(["work", "jumper", "leaf"]), [Mode::Worker; 3]);
}

fn raw_listing(bytes: &[u8]) -> String {
    disassemble(&Object::from_raw("k.bin", Arch::Ipu21, bytes.to_vec())).unwrap()
}

fn raw(source: &str) -> Vec<u8> {
    linked(&[object(source)]).raw_text().unwrap().0
}

#[test]
fn every_form_is_disassembled_as_itself() {
    for instruction in FORMS.iter().map(sample) {
        let bytes = instruction.word.to_le_bytes();
        let listing = raw_listing(&bytes);
        assert!(listing.contains(&format!("\n    {} ", instruction.operation())), "{listing}");
        assert_eq!(raw(&listing), bytes, "{listing}");
    }
}

#[test]
fn a_raw_binary_is_text_alone_unless_that_is_empty() {
    let other = ".section .text.f\nfnop\n";
    let (bytes, warning) =
        linked(&[object(&format!("{other}.text\n1: bri 1b"))]).raw_text().unwrap();
    assert_eq!(words_of(&bytes), [0x4081_3000]);
    assert!(warning.unwrap().message.contains(".text.f"));
    assert_eq!(raw(other), raw("fnop"));
    assert!(linked(&[object("bri elsewhere")]).raw_text().is_err());
}

#[test]
fn each_cut_of_an_object_is_refused() {
    let file = write_elf(&pair(CALLER, HELPER)).unwrap();
    assert!((0..file.len()).all(|length| read_elf("k.o", &file[..length]).is_err()));
}

/// Mostly instructions, many of them bundled, with operands at random or at zero.
fn word() -> impl Strategy<Value = u32> {
    let bits = prop_oneof![
        any::<u32>(),
        (0..4u32).prop_map(|n| n << 20),
        Just(BUNDLE_BIT),
        0x13000..0x13008u32
    ];
    let instruction = (0..FORMS.len(), bits)
        .prop_map(|(form, bits)| FORMS[form].value | bits & !FORMS[form].mask());
    prop_oneof![9 => instruction, 1 => any::<u32>(), 1 => Just(0)]
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn any_bytes_disassemble_to_text_that_gives_them_back(words in prop::collection::vec(word(), 0..24), cut in 0..4usize) {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).chain([7; 3].into_iter().take(cut)).collect();
        prop_assert_eq!(raw(&raw_listing(&bytes)), bytes);
    }

    #[test]
    fn a_damaged_object_never_panics(damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..6)) {
        static FILE: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(|| write_elf(&pair(CALLER, HELPER)).unwrap());
        let mut file = FILE.clone();
        for (place, byte) in damage {
            *place.get_mut(&mut file) = byte;
        }
        if let Ok(object) = read_elf("k.o", &file) {
            let _ = (disassemble(&object), write_elf(std::slice::from_ref(&object)));
            if let Ok(program) = link(&[object], Arch::Ipu21) {
                prop_assert!(program.segments().iter().all(|segment| segment.kind() != SectionKind::Unloaded));
                let _ = program.entry("main");
            }
        }
    }
}
