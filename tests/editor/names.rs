//! Hover, completion, signatures, the outline, definitions and references.

use serde_json::{Value as Json, json};

use crate::client::{Editor, assert_has, list};

const SOURCE: &str = r#"#include "names.h"
#define left count
#define SUM(a, b) (a + b)
.set STEP, 3 * 4
main:
    setzi $left, SUM(ROWS, STEP) // count
    setzi $m1, MASK
    TWICE $count, 2
1:  brnzdec $count, 1b
    bri 1f
#undef count
#define count m7
1:  zero $count
.Lend:
    uput $FP_CLR, $a0
    br $lr
"#;
const HEADER: &str = "#define count m3 // Rows to go.
#define ROWS 5
#define MASK 1 << 2 + 1
// Adds n, twice.
.macro TWICE reg, n
.rept 2
{ add \\reg, \\reg, \\n ; fnop }
.endr
.endm
";

pub fn editor() -> Editor {
    Editor::with(&[("k.S", SOURCE), ("names.h", HEADER)])
}

#[test]
fn hover_gives_entries() {
    let mut editor = editor();
    assert_eq!(editor.marked("k.S"), [""; 0]);
    assert_has(editor.hover("k.S", "brnz|dec"), ipusim_isa::Operation::Brnzdec.summary().trim());
    assert_has(editor.hover("k.S", "|zero $"), "is an alias");
    assert_has(editor.hover("k.S", "$FP_|CLR"), "ZAACC 3");
    assert_has(editor.hover("k.S", "|$lr"), "`$m10`");
    assert_eq!(editor.hover("k.S", "// co|unt"), "");
}

#[test]
fn hover_gives_what_a_name_comes_to_at_that_place() {
    let mut editor = editor();
    assert_has(editor.hover("k.S", "setzi |$left"), "Here it is `$m3`");
    assert_has(editor.hover("k.S", "brnzdec $c|ount"), "Rows to go.");
    assert_has(editor.hover("k.S", "zero $c|ount"), "Here it is `$m7`");
    // To the assembler, a shift binds tighter than a sum.
    assert_has(editor.hover("k.S", "$m1, M|ASK"), "Here it is `5`");
    assert_has(editor.hover("k.S", "S|UM(ROWS"), "(5 + STEP)");
    assert_has(editor.hover("k.S", "ROWS, S|TEP"), "It is `12`");
    let call = editor.hover("k.S", "T|WICE");
    assert_has(&call, "// Adds n, twice.");
    assert_has(&call, "\n{ add $m3, $m3, 2 ; fnop }\n{ add $m3, $m3, 2 ; fnop }\n");
}

#[test]
fn definitions_and_references_cross_includes_and_respect_undef() {
    let mut editor = editor();
    assert_eq!(editor.definition("k.S", "na|mes.h"), "names.h:1 ");
    assert_eq!(editor.definition("k.S", "TWICE|"), "names.h:5 TWICE");
    assert_eq!(editor.definition("k.S", "zero $|count"), "k.S:12 count");
    assert_eq!(editor.definition("k.S", "|1b"), "k.S:9 1");
    assert_eq!(editor.definition("k.S", "|1f"), "k.S:13 1");
    let uses = [2, 8, 9, 11].map(|line| format!("k.S:{line} count"));
    assert_eq!(
        editor.references("k.S", "TWICE $|count"),
        [&uses[..], &["names.h:1 count".into()]].concat()
    );
    editor.open("names.h");
    assert_eq!(editor.definition("names.h", "\\|n ;"), "names.h:5 n");
    assert_eq!(editor.references("names.h", "|ROWS"), ["k.S:6 ROWS", "names.h:2 ROWS"]);
}

#[test]
fn completion_goes_by_the_place_in_the_statement() {
    let mut editor = editor();
    for (place, wanted, unwanted) in [
        ("    set|zi", ["f16v4add", "ldconst", "TWICE"], "ROWS"),
        ("1:  zero $|", ["$left", "$sp", "$FP_CTL"], "$ROWS"),
        ("$m1, |", ["ROWS", ".Lend", "CTXT_WORKERS"], "count"),
        (".|set", [".rept", ".ifdef", ".supervisor"], "nop"),
        ("#|undef", ["define", "include", "endif"], "nop"),
    ] {
        let offers = editor.offers("k.S", place);
        assert!(wanted.iter().all(|it| offers.contains(&it.to_string())), "{place}: {offers:?}");
        assert!(!offers.contains(&unwanted.into()), "{place}");
    }
    assert_eq!(editor.offers("k.S", "// co|"), [""; 0]);
    let items = list(&editor.at("completion", "k.S", "    set|zi"));
    let item = items.into_iter().find(|it| it["label"] == "ldconst").unwrap();
    assert_eq!(editor.text_of("k.S", &item["textEdit"]["range"]), "set");
    assert_has(&editor.ask("completionItem/resolve", item)["documentation"], "setzi");
}

#[test]
fn signatures_mark_the_operand_at_the_cursor() {
    let mut editor = editor();
    let mut marked = |place| {
        let help = editor.at("signatureHelp", "k.S", place);
        let index = |json: &Json| json.as_u64().unwrap() as usize;
        let signature = &help["signatures"][index(&help["activeSignature"])];
        let ends = &signature["parameters"][index(&help["activeParameter"])]["label"];
        let mut label = signature["label"].as_str().unwrap().to_owned();
        label.insert(index(&ends[1]), ']');
        label.insert(index(&ends[0]), '[');
        label
    };
    assert_eq!(marked("TWICE $count,| 2"), "TWICE reg, [n]");
    assert_eq!(marked("SUM(|ROWS"), "SUM([a], b)");
    assert!(marked("1:  brnzdec |").starts_with("brnzdec [$m"));
}

#[test]
fn the_outline_nests_under_functions() {
    let symbols = editor().at("documentSymbol", "k.S", "|");
    let names = |json: &Json| json!(list(json).iter().map(|it| &it["name"]).collect::<Vec<_>>());
    assert_eq!(names(&symbols), json!(["left", "SUM", "STEP", "main"]));
    assert_eq!(names(&symbols[3]["children"]), json!(["count", ".Lend"]));

    let sized = "f: nop\n.Lin: br $lr\n.size f, . - f\n#define NEXT 1\ng: br $lr\n";
    let symbols = Editor::with(&[("k.S", sized)]).at("documentSymbol", "k.S", "|");
    assert_eq!(names(&symbols), json!(["f", "NEXT", "g"]));
    assert_eq!(symbols[0]["children"][0]["range"]["end"], symbols[0]["range"]["end"]);
}
