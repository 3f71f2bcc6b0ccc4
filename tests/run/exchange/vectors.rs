//! Phases from a real planner, from the SDK, and rebuilt from what was seen on a C600.

use std::collections::BTreeMap;

use ipusim::{Array, Buffer, Case, CaseTile, DType, Expectation, Options, Report, Source, Word};
use ipusim_testkit::shared;
use serde_json::Value;

/// Words either side of each transfer that must stay as they are.
const MARGIN: u32 = 4 * 64;

fn number(value: &Value) -> u32 {
    value.as_u64().unwrap() as u32
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn initial((tile, address): (u32, u32)) -> u32 {
    tile << 20 | address
}

/// What each word that a transfer reads or writes should end as, and those near it.
fn intended(transfers: &[Value]) -> BTreeMap<(u32, u32), u32> {
    let mut memory = BTreeMap::new();
    for transfer in transfers {
        let source = (number(&transfer["source"]), number(&transfer["address"]));
        let targets =
            list(&transfer["destinations"]).iter().map(|it| (number(&it[0]), number(&it[1])));
        let bytes = 4 * number(&transfer["words"]);
        for (tile, start) in targets.clone().chain([source]) {
            for address in ((start - MARGIN).max(0x5_0000)..start + bytes + MARGIN).step_by(4) {
                memory.entry((tile, address)).or_insert(initial((tile, address)));
            }
        }
        let words: Vec<_> =
            (0..bytes).step_by(4).map(|it| memory[&(source.0, source.1 + it)]).collect();
        for (tile, start) in targets {
            memory.extend((start..).step_by(4).zip(&words).map(|(at, &word)| ((tile, at), word)));
        }
    }
    memory
}

fn tile(given: &Value, memory: &BTreeMap<(u32, u32), u32>) -> CaseTile {
    let id = number(&given["id"]);
    let row = given["words"].as_str().unwrap().replace(' ', ", 0x");
    // The branch keeps the row at a multiple of 8, and all tiles in step.
    let (sync, row) = match row.strip_prefix("41800003, 0x") {
        Some(rest) => ("nop\n", rest.to_owned()),
        None => ("", row),
    };
    let text = format!(".supervisor\nmain: sync 3\nbri 1f\n.align 8\n{sync}1: .long 0x{row}\n");
    let mut tile = CaseTile::new(id as usize);
    tile.sources = vec![Source::Text { name: format!("tile{id}.S"), text }];
    let csr = given["csr"].as_object().unwrap();
    tile.csr = csr.iter().map(|(name, value)| (name.clone(), Word::Bits(number(value)))).collect();
    let words: Vec<_> = memory.range((id, 0)..(id + 1, 0)).collect();
    for run in words.chunk_by(|one, next| one.0.1 + 4 == next.0.1) {
        let array = |word: fn((&(u32, u32), &u32)) -> u32| {
            Array::from_bits(DType::U32, run.iter().map(|&it| word(it).into()))
        };
        let (address, name) = (run[0].0.1, format!("at{:x}", run[0].0.1));
        let mut buffer = Buffer::new(&name, array(|(&place, _)| initial(place)));
        buffer.address = Some(address);
        tile.buffers.push(buffer);
        tile.expect.push(Expectation::new(name, array(|(_, &word)| word)));
    }
    tile
}

fn run(vector: &Value) -> Report {
    let memory = intended(list(&vector["transfers"]));
    let mut case = Case::default();
    case.tiles = list(&vector["tiles"]).iter().map(|it| tile(it, &memory)).collect();
    case.run(&Options::default()).unwrap()
}

#[test]
#[ignore = "needs ../shared"]
fn every_vector_gives_its_result() {
    let vectors = std::fs::read_to_string(shared().join("exchange/vectors.jsonl")).unwrap();
    assert!(vectors.lines().count() >= 60);
    for line in vectors.lines() {
        let vector: Value = serde_json::from_str(line).unwrap();
        let report = run(&vector);
        let kinds: Vec<_> = report.findings.iter().map(|it| it.kind).collect();
        let is_silent = |kind: &&str| matches!(*kind, "lost-word" | "missed-word");
        let holds = match vector["expect"].as_str().unwrap() {
            "delivers" => report.passed() && kinds.is_empty(),
            "wrong-data" => !report.mismatches.is_empty() && kinds.iter().all(is_silent),
            "format" => !report.passed() && kinds.contains(&"format-mismatch"),
            "mux-left-open" => !report.passed() && kinds.iter().all(|&it| it == "mux-left-open"),
            other => panic!("{other}"),
        };
        let findings: String = report.findings.iter().map(ToString::to_string).collect();
        assert!(holds, "{}: {}\n{findings}", vector["name"], report.status);
    }
}
