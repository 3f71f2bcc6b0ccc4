//! The debugger across a case's `[[steps]]`.

use crate::{User, load};

pub const STEPS: &str = "tests/debug/steps.toml";

fn user() -> User {
    User::new(load(&[STEPS]))
}

#[test]
fn a_step_out_of_a_call_selects_who_starts_the_next() {
    let mut user = user();
    assert_eq!(user.place("finish"), "supervisor:12");
    assert_eq!(user.place("stepi"), "worker 0:17");
    assert_eq!(user.place("reverse-stepi"), "supervisor:12");
    assert_eq!(user.place("reverse-next"), "worker 0:23");
}

#[test]
fn a_label_stops_in_every_build_and_names_are_the_running_ones() {
    let mut user = user();
    let look = r#"printf "%d %d %d", $pc == second, ADDEND, \by"#;
    assert_eq!(user.says(&format!("break second; run; {look}")), "1 1 1");
    assert_eq!(user.says(&format!("continue; {look}")), "1 100 100");
    user.sees("disassemble second", "=>");
}

#[test]
fn the_culprit_is_a_store_of_the_step_that_was_wrong() {
    let mut user = user();
    user.sees("break second; culprit", "early[1] should be 22, and ends as 21");
    assert_eq!((user.place(""), user.value("p $m1")), ("worker 0:6".into(), "21".into()));
    assert_eq!(user.value("stepi; p early"), "{11, 21}");
    user.sees("culprit spare", "spare[3] should be 5.0, and ends as 4.0. Nothing stores to it.");
    user.sees("compare y", "`y` matches what the case expects");
    user.sees("start; delete; finish; compare y", "step 1 expects, `early`: 1 of 2");
}

#[test]
fn the_vertex_is_the_current_calls_as_it_now_is() {
    let mut user = user();
    let values = |text: String| {
        Vec::from_iter(
            text.lines().skip(1).map(|it| Vec::from_iter(it.split_whitespace()).join(" ")),
        )
    };
    assert_eq!(
        values(user.says("set {u16}($mvertex_base + 4) = 9; info vertex")),
        [
            "+0 ptr y",
            "+4 u16 9",
            "+8 span spare, 4 elements",
            "+16 scaled_ptr64 spare",
            "+20 f32 1.5"
        ]
    );
    user.sees("finish; info vertex", "gives `idle` no vertex state");
    assert_eq!(values(user.says("finish; info vertex")), ["+0 ptr y"]);
}
