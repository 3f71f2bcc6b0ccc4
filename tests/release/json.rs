//! Today's JSON has every key of the released JSON, with the same type.

use std::fs;

use serde_json::Value;

use crate::{sandbox, stored};

/// The keys whose values scripts compare. Other strings are prose, and numbers may be corrected.
const NAMES: [&str; 14] = [
    "status", "kind", "severity", "context", "evidence", "name", "dtype", "role", "path", "kernel",
    "case", "file", "equal", "ph",
];

/// Where `new` lacks something of `old`. Lists may have grown, and a null may have got a value.
fn lost(key: &str, old: &Value, new: Option<&Value>) -> Option<String> {
    let Some(new) = new else { return Some(format!("{key} is gone")) };
    let is_kept = match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            let inner = old.iter().find_map(|(key, old)| lost(key, old, new.get(key)));
            return inner.map(|inner| format!("{key}.{inner}"));
        }
        (Value::Array(old), Value::Array(new)) => {
            let unmatched =
                |old: &&Value| new.iter().all(|new| lost(key, old, Some(new)).is_some());
            return lost(key, old.iter().find(unmatched)?, new.first());
        }
        (Value::Null, _) => true,
        _ if NAMES.contains(&key) => old == new,
        (Value::Number(old), Value::Number(new)) => old.is_f64() == new.is_f64(),
        (Value::String(_), Value::String(_)) | (Value::Bool(_), Value::Bool(_)) => true,
        _ => false,
    };
    (!is_kept).then(|| format!("{key} was {old} and is {new}"))
}

#[test]
fn every_key_keeps_its_type() {
    let sandbox = sandbox();
    sandbox.ipusim("example softmax").exits(0);
    let assert_kept = |name: &str, new: Value| {
        let old = fs::read(stored(&format!("json/{name}.json"))).unwrap();
        assert_eq!(lost(name, &serde_json::from_slice(&old).unwrap(), Some(&new)), None, "{new:#}");
    };
    for (name, args) in [
        ("caveat", "run faults.toml --entry bounded"),
        ("exception", "run faults.toml --entry misaligned_access --tiles 2"),
        ("race", "run faults.toml --entry write_race --check"),
        ("mismatch", "run wrong.toml --tiles 2"),
        ("test", "test case.toml refused.toml wrong.toml"),
        ("bless", "test wrong.toml --bless"),
        ("diff", "diff case.toml double.S copy.S"),
        ("random", "diff saved/start.toml saved/old.S saved/new.S --random 50"),
        ("profile", "profile faults.toml --entry rpt_count_underflow --timeline timeline.json"),
        ("paths", "paths softmax/one-key/case.toml --path wasm"),
    ] {
        assert_kept(name, sandbox.ipusim(&format!("{args} --json")).json());
    }
    let timeline = fs::read(sandbox.path("timeline.json")).unwrap();
    assert_kept("timeline", serde_json::from_slice(&timeline).unwrap());
}

#[test]
fn the_comparison_allows_only_additions() {
    let is_lost = |new: &str| {
        let [old, new] = [r#"{"a": [{"kind": "x", "n": 1}]}"#, new].map(|it| it.parse().unwrap());
        lost("", &old, Some(&new)).is_some()
    };
    assert!(!is_lost(r#"{"a": [{"kind": "y"}, {"kind": "x", "n": 2, "b": 0}], "c": 0}"#));
    for list in ["", r#"{"kind": "x"}"#, r#"{"kind": "y", "n": 1}"#, r#"{"kind": "x", "n": 1.5}"#] {
        assert!(is_lost(&format!(r#"{{"a": [{list}]}}"#)), "{list}");
    }
}
