//! The instruction table is consistent with itself, and with the published encodings.

use ipusim_isa::{Arch, Class, FORMS, Form, Instruction, Mode, OperandKind, Operation};
use proptest::prelude::*;

#[test]
fn no_two_forms_overlap() {
    for (index, first) in FORMS.iter().enumerate() {
        for second in &FORMS[..index] {
            let differ = (first.value ^ second.value) & first.mask() & second.mask();
            assert_ne!(differ, 0, "{first} overlaps {second}");
        }
    }
}

#[test]
fn each_bit_of_a_form_has_one_use() {
    for form in &FORMS {
        let operand_bits: u32 = form.operands.iter().map(|operand| operand.width()).sum();
        assert_eq!(
            form.mask().count_ones() + operand_bits + u32::from(form.coissue()),
            32,
            "{form}"
        );
        assert_eq!(form.value & !form.mask(), 0, "{form}");
    }
}

#[test]
fn a_mnemonic_leads_to_its_forms() {
    for form in &FORMS {
        let operation = Operation::from_mnemonic(form.operation.mnemonic()).unwrap();
        assert!(operation.forms().contains(form), "{form}");
        assert!(operation.forms().iter().all(|it| it.operation == form.operation), "{form}");
    }
}

/// A conversion or a reduction may use only the low lanes of a register.
#[test]
fn lanes_fill_the_registers_of_their_operands() {
    for operation in Operation::ALL {
        let (it, form) = (operation.attributes(), &operation.forms()[0]);
        let registers = form.operands.iter().filter(|operand| operand.kind.register_count() > 0);
        let (sources, results): (Vec<&_>, Vec<_>) = registers.partition(|it| it.role.reads());
        let sources = sources.into_iter().zip([it.takes, it.second.or(it.takes)]);
        for (operand, lanes) in sources.chain(results.into_iter().zip([it.gives])) {
            let words = lanes.map(|lanes| (lanes.count * lanes.of.bits()).div_ceil(32));
            assert!(words.is_none_or(|it| it == operand.kind.register_count()), "{form}");
            let is_float = it.takes.or(it.gives).is_some();
            assert_eq!(lanes.is_some(), is_float, "{operand} of {form}");
        }
    }
}

proptest! {
    #[test]
    fn encoding_inverts_decoding(noise: u32) {
        for form in &FORMS {
            let word = form.value | noise & !form.mask() & !(1 << 31);
            let decoded = Instruction::decode(word).unwrap();
            let values: Vec<_> = (0..form.operands.len()).map(|at| decoded.operand(at)).collect();
            prop_assert_eq!(decoded.form, form);
            prop_assert_eq!(form.encode(&values).word, word);
        }
    }
}

/// Each operand as `kind:bits`, in the notation of `encodings.tsv`.
fn fields(form: &Form) -> Vec<String> {
    let fields = form.operands.iter().map(|operand| {
        let kind = match operand.kind {
            OperandKind::M => "m",
            OperandKind::MPair => "m2",
            OperandKind::A => "a",
            OperandKind::APair => "a2",
            OperandKind::AQuad if operand.width() == 3 => "a4<<1",
            OperandKind::AQuad => "a4",
            OperandKind::ALow => "aBL",
            OperandKind::AHigh => "aBU",
            OperandKind::AWord => "aB",
            OperandKind::Unsigned | OperandKind::Target | OperandKind::Csr => "u",
            OperandKind::Signed => "s",
            OperandKind::High => "u<<20",
        };
        let range =
            |&(high, low)| if high == low { format!("{high}") } else { format!("{high}-{low}") };
        format!("{kind}:{}", operand.bits.iter().map(range).collect::<Vec<_>>().join(","))
    });
    fields.collect()
}

#[test]
#[ignore = "needs ../shared"]
fn the_table_equals_the_published_encodings() {
    let text = std::fs::read_to_string(ipusim_testkit::shared().join("isa/encodings.tsv")).unwrap();
    let rows: Vec<Vec<&str>> =
        text.lines().skip(1).map(|line| line.split('\t').collect()).collect();
    assert_eq!(rows.len(), FORMS.len());
    for row in rows {
        let [mnemonic, _, context, pipeline, archs, coissue, mask, value, published, _, class] =
            row[..]
        else {
            panic!("{row:?} has the wrong number of columns");
        };
        let hex = |text: &str| u32::from_str_radix(&text[2..], 16).unwrap();
        let form = Instruction::decode(hex(value)).unwrap().form;
        let without_name_and_scale = published.split(' ').map(|field| {
            let parts: Vec<_> = field.split(':').collect();
            format!("{}:{}", parts[1].split('*').next().unwrap(), parts[2])
        });
        assert_eq!(
            (form.operation.mnemonic(), form.value, form.mask()),
            (mnemonic, hex(value), hex(mask))
        );
        assert_eq!(fields(form), without_name_and_scale.collect::<Vec<_>>(), "{form}");
        assert_eq!(form.mode.as_ref().map_or("both".into(), Mode::to_string), context, "{form}");
        assert_eq!(form.pipeline().to_string(), pipeline, "{form}");
        assert_eq!(form.since == Arch::Ipu2, archs.contains("ipu2,"), "{form}");
        assert_eq!(form.coissue(), coissue == "yes", "{form}");
        assert_eq!(form.operation.class() == Class::Plain, class == "-", "{form}");
    }
}
