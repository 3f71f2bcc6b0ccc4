//! One case for many shapes: parameters, expressions and random contents.

use ipusim::{Case, Field, Word};

use crate::sandbox::Sandbox;

fn read(lines: &str, params: &[(&str, i64)]) -> Case {
    Case::read_with(Sandbox::idle(lines).path("case.toml"), params).unwrap()
}

const SHAPES: &str = r#"
require = ["n % 2 == 1 || n < 100"]
vertex = [{ u16 = ["quads", "-n & 3"] }, { ptr = "x+2*n-2" }]
[params]
n = { min = 1, max = 20000, default = 59 }
unroll = [2, 1, 4]
quads = "(n + 3) / 4"
[defines]
UNROLL = { expr = "unroll << 1" }
TEXT = "n"
[buffers]
x = { dtype = "f16", shape = ["unroll", "n"], fill = "n > 50 ? 1 : -1" }
[registers]
m1 = "1 - n"
m2 = "&x + 4 * quads"
"#;

#[test]
fn expressions_follow_the_parameters() {
    for (params, n, unroll) in [(&[][..], 59, 2), (&[("n", 6), ("unroll", 4)], 6, 4)] {
        let case = read(SHAPES, params);
        let quads = (n + 3) / 4;
        assert_eq!(case.params, [("n".into(), n), ("unroll".into(), unroll)]);
        assert_eq!(case.build.defines[0].1, (2 * unroll).to_string());
        assert_eq!(case.build.defines[1].1, "n");
        let x = &case.buffers[0].data;
        assert_eq!(x.shape(), [unroll as usize, n as usize]);
        assert!(x.values().all(|it| it == if n > 50 { 1.0 } else { -1.0 }));
        assert_eq!(case.registers[0].1, Word::Bits((1 - n) as u32));
        assert_eq!(case.registers[1].1, Word::Address("x".into(), 4 * quads as i32));
        let Field::Values(field) = &case.vertex[0] else { panic!() };
        assert_eq!(Vec::from_iter(field.bits()), [quads as u64, (-n & 3) as u64]);
    }
}

#[test]
fn the_command_line_sets_parameters() {
    let sandbox = Sandbox::idle(SHAPES);
    let params = &sandbox.run("-p n=0x11 --json").exits(0).json()["params"];
    assert_eq!(*params, serde_json::json!({ "n": 17, "unroll": 2 }));
    sandbox.run("-p n=100").refuses("does not hold for n=100,unroll=2").says("case.toml:4");
    sandbox.run("-p unrol=1").refuses("did you mean `unroll`?");
    sandbox.run("-p n").refuses("expected NAME=VALUE");
}

#[test]
fn mistakes_in_parameters_are_named_and_located() {
    let deep = format!("params.n = '{}1{}'", "(".repeat(200), ")".repeat(200));
    let many = Vec::from_iter((0..65).map(|it| format!("p{it} = 1"))).join(", ");
    let x = "buffers.x = { dtype = 'f16', len = 2";
    for (line, message) in [
        ("params = { a = 'b', b = 1 }", "unknown parameter `b`"),
        ("params = { a = 0, b = '1 / a' }", "division by zero"),
        ("params = { a = 0x100000000, b = 'a * a' }", "overflows 64 bits"),
        ("params.n = '1 +'", "ends where an integer should be"),
        ("params.n = []", "1 to 4096 values"),
        ("params.n = { min = 1 }", "needs `min` and `max`"),
        ("params.n = { min = 2, max = 1 }", "no values from 2 to 1"),
        ("params.n = { min = 1, max = 9, step = 0 }", "1 or more"),
        ("params.n = { min = 1, max = 9, step = 2, default = 4 }", "4 is not among"),
        ("params.'a-b' = 1", "could not use this name"),
        (&deep, "levels of nesting"),
        (&format!("params = {{ {many} }}"), "at most 64 parameters"),
        (&format!("{x}, random = 'gauss' }}"), "unknown distribution"),
        (&format!("{x}, random = 'normal', min = 0 }}"), "`min` needs `random = \"uniform\"`"),
        (&format!("{x}, random = 'uniform', min = 2 }}"), "more than `max`"),
        (&format!("{x}, random = 'uniform', max = 1e6 }}"), "not a finite f16"),
        (&format!("{x}, random = 'bits', fill = 0 }}"), "both give its contents"),
        (&format!("apart = [['x', 'y']]\n{x} }}"), "unknown buffer `y`"),
    ] {
        Sandbox::idle(line).run("").refuses(message).says("case.toml:3");
    }
}

#[test]
fn random_contents_keep_to_their_distribution() {
    let draw = |keys: &str| {
        Vec::from_iter(
            read(&format!("buffers.x = {{ len = 50000, {keys} }}"), &[]).buffers[0].data.values(),
        )
    };
    let normal = draw("dtype = 'f32', random = 'normal', mean = 10, std = 2");
    let mean = normal.iter().sum::<f64>() / 5e4;
    let variance = normal.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / 5e4;
    assert!((mean - 10.0).abs() < 0.05 && (variance - 4.0).abs() < 0.1, "{mean} {variance}");
    let dice = draw("dtype = 'i8', random = 'uniform', min = -2, max = 2");
    for face in -2..=2 {
        assert!(dice.iter().filter(|&&it| it == f64::from(face)).count().abs_diff(10000) < 400);
    }
    assert!(
        draw("dtype = 'f16', random = 'uniform', min = 0.5, max = 2")
            .iter()
            .all(|it| (0.5..=2.0).contains(it))
    );
    assert!(draw("dtype = 'f16', random = 'normal', std = 1e5").iter().all(|it| it.is_finite()));
    assert!(draw("dtype = 'f16', random = 'bits'").iter().any(|it| it.is_nan()));
}

/// The method of docs/cases.md, stated apart from the simulator's, so that it cannot change.
#[test]
fn random_contents_follow_from_the_seed_and_the_name() {
    fn split_mix(state: &mut u64) -> u64 {
        *state = state.wrapping_add(0x9e3779b97f4a7c15);
        let z = (*state ^ (*state >> 30)).wrapping_mul(0xbf58476d1ce4e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d049bb133111eb);
        z ^ (z >> 31)
    }
    let draws = || {
        let mut state = split_mix(&mut (split_mix(&mut 7) ^ u64::from(b'a'))) ^ u64::from(b'b');
        Vec::from_iter((0..4).map(move |_| split_mix(&mut state)))
    };
    let first = |keys: &str| {
        read(&format!("seed = 7\nbuffers.ab = {{ len = 1, {keys} }}"), &[]).buffers[0]
            .data
            .bits()
            .next()
            .unwrap()
    };
    assert_eq!(first("dtype = 'u64', random = 'bits'"), draws()[0]);
    assert_eq!(first("dtype = 'u8', random = 'uniform', min = 0, max = 15"), draws()[0] >> 60);
    let share = (draws()[0] >> 11) as f64 / 2f64.powi(53);
    assert_eq!(first("dtype = 'f32', random = 'uniform'"), u64::from((share as f32).to_bits()));
    let twelve = draws().into_iter().flat_map(|it| [it, it >> 21, it >> 42]);
    let sum: f64 = twelve.map(|it| ((it % (1 << 21)) as f64 + 0.5) / 2f64.powi(21)).sum();
    assert_eq!(
        first("dtype = 'f32', random = 'normal'"),
        u64::from(((sum - 6.0) as f32).to_bits())
    );
}

#[test]
fn buffers_stay_apart_in_a_full_tile() {
    let sizes = [("a", 100), ("b", 100), ("big", 560_000)];
    let buffers = sizes
        .map(|(name, len)| format!("buffers.{name} = {{ dtype = 'u8', len = {len} }}\n"))
        .concat();
    let shares_a_pair = |apart: &str| {
        let sandbox = Sandbox::idle(&format!("{apart}\n{buffers}"));
        let loaded = ipusim_run::open(&[sandbox.path("case.toml")], Default::default())
            .unwrap()
            .load()
            .unwrap();
        let [a, b] = ["a", "b"].map(|name| loaded.map.buffer(name).unwrap().range.start);
        a / 0x8000 == b / 0x8000
    };
    assert!(shares_a_pair("") && !shares_a_pair("apart = [['a', 'b']]"));
}

#[test]
fn the_manual_has_every_key_of_the_schema() {
    fn keys(schema: &serde_json::Value, found: &mut Vec<String>) {
        let described = schema["properties"].as_object().into_iter().flatten();
        found.extend(
            described.filter(|(_, it)| it.get("description").is_some()).map(|it| it.0.clone()),
        );
        let children = schema.as_object().into_iter().flat_map(|it| it.values());
        children.chain(schema.as_array().into_iter().flatten()).for_each(|it| keys(it, found));
    }
    let (manual, mut found) = (std::fs::read_to_string("docs/cases.md").unwrap(), Vec::new());
    keys(&ipusim_run::case_schema(), &mut found);
    assert!(found.len() > 50);
    let named = |key: &String| {
        [format!("`{key}`"), format!("{key} = "), format!("[{key}]")]
            .iter()
            .any(|it| manual.contains(it))
    };
    assert_eq!(Vec::from_iter(found.iter().filter(|key| !named(key))), [""; 0]);
}
