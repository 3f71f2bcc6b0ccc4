//! Says which combinations fail as a person would: `n % 4 in {1, 2} and rows >= 7`.
//!
//! Each clause is the tightest of its kind that all the failing combinations meet. The answer is the
//! simplest few that together leave out every passing one.

use std::collections::BTreeSet;

const MOST_CLAUSES: usize = 3;
/// The most values that a clause lists.
const MOST_LISTED: usize = 4;
/// Sizes of vectors and unrolled loops, alone and times six workers.
const MODULI: [i64; 21] =
    [2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 4096];

/// The values of the parameters, in order.
pub type Point = Vec<i64>;

struct Clause {
    text: String,
    /// Of two that do the job, the cheaper reads better.
    cost: usize,
    /// For each passing point, whether it meets the clause too.
    admits: Vec<bool>,
}

/// `None` if nothing short tells them apart. Neither list is empty.
pub fn describe(names: &[&str], failing: &[Point], passing: &[Point]) -> Option<String> {
    let mut clauses = clauses(names, failing, passing);
    clauses.retain(|it| it.admits.contains(&false));
    // That bounds the search for a case with dozens of parameters.
    clauses.sort_by_cached_key(|it| (it.admits.iter().filter(|&&it| it).count(), it.cost));
    clauses.truncate(40);
    let mut best = None;
    search(&clauses, &mut Vec::new(), &vec![true; passing.len()], &mut best);
    let mut texts: Vec<&str> = best?.1.iter().map(|it| &it.text[..]).collect();
    texts.sort_by_key(|text| names.iter().position(|name| text.split(' ').any(|it| it == *name)));
    Some(texts.join(" and "))
}

fn search<'a>(
    rest: &'a [Clause],
    chosen: &mut Vec<&'a Clause>,
    admitted: &[bool],
    best: &mut Option<(usize, Vec<&'a Clause>)>,
) {
    let cost = chosen.iter().map(|it| it.cost).sum();
    if best.as_ref().is_some_and(|(least, _)| *least <= cost) {
        return;
    } else if !admitted.contains(&true) {
        *best = Some((cost, chosen.clone()));
        return;
    } else if chosen.len() == MOST_CLAUSES {
        return;
    }
    for (index, clause) in rest.iter().enumerate() {
        let left: Vec<bool> = admitted.iter().zip(&clause.admits).map(|(a, b)| a & b).collect();
        chosen.push(clause);
        search(&rest[index + 1..], chosen, &left, best);
        chosen.pop();
    }
}

fn clauses(names: &[&str], failing: &[Point], passing: &[Point]) -> Vec<Clause> {
    let mut clauses = Vec::new();
    let mut add = |cost, text: String, holds: &dyn Fn(&Point) -> bool| {
        if failing.iter().all(holds) {
            clauses.push(Clause { text, cost, admits: passing.iter().map(holds).collect() });
        }
    };
    for (at, name) in names.iter().enumerate() {
        let values: BTreeSet<i64> = failing.iter().map(|it| it[at]).collect();
        let others: BTreeSet<i64> =
            passing.iter().map(|it| it[at]).filter(|it| !values.contains(it)).collect();
        let (Some(&low), Some(&high)) = (values.first(), values.last()) else { continue };
        if values.len() <= MOST_LISTED {
            add(7 + 2 * values.len(), one_of(name, &values), &|it| values.contains(&it[at]));
        }
        if let [other] = Vec::from_iter(others)[..] {
            add(12, format!("{name} != {other}"), &|it| it[at] != other);
        }
        add(10, format!("{name} >= {low}"), &|it| it[at] >= low);
        add(10, format!("{name} <= {high}"), &|it| it[at] <= high);
        add(16, format!("{low} <= {name} <= {high}"), &|it| (low..=high).contains(&it[at]));
        for (rank, modulus) in MODULI.into_iter().enumerate().filter(|_| low >= 0) {
            let remainders: BTreeSet<i64> = values.iter().map(|it| it % modulus).collect();
            let missing: Vec<i64> =
                (0..modulus).filter(|it| !remainders.contains(it)).take(2).collect();
            let subject = format!("{name} % {modulus}");
            let text = match missing[..] {
                // Remainders that do not recur are no evidence of a period.
                _ if values.len() < 2 * remainders.len() => continue,
                [only] if modulus > 2 => format!("{subject} != {only}"),
                _ if remainders.len() <= 2 * MOST_LISTED => one_of(&subject, &remainders),
                _ => continue,
            };
            add(11 + rank / 2, text, &|it| remainders.contains(&(it[at] % modulus)));
        }
        for (other, other_name) in
            names.iter().enumerate().skip(at + 1).filter(|_| failing.len() > 4)
        {
            add(14, format!("{name} == {other_name}"), &|it| it[at] == it[other]);
            add(14, format!("{name} != {other_name}"), &|it| it[at] != it[other]);
            add(14, format!("{name} < {other_name}"), &|it| it[at] < it[other]);
            add(14, format!("{name} > {other_name}"), &|it| it[at] > it[other]);
        }
    }
    clauses
}

fn one_of(subject: &str, values: &BTreeSet<i64>) -> String {
    let values: Vec<String> = values.iter().map(i64::to_string).collect();
    match &values[..] {
        [only] => format!("{subject} == {only}"),
        _ => format!("{subject} in {{{}}}", values.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(fails: fn(i64, i64) -> bool) -> Option<String> {
        let points = (1..=60).flat_map(|n| [1, 2, 4, 8].map(|k| vec![n, k]));
        let (failing, passing): (Vec<_>, Vec<_>) = points.partition(|it| fails(it[0], it[1]));
        describe(&["n", "k"], &failing, &passing)
    }

    #[test]
    fn the_rule_that_made_the_failures_is_found() {
        let says = |text: &str, fails| assert_eq!(pattern(fails).as_deref(), Some(text));
        says("n % 2 == 1", |n, _| matches!(n % 4, 1 | 3));
        says("n % 4 in {1, 2}", |n, _| matches!(n % 4, 1 | 2));
        says("n % 8 != 0", |n, _| n % 8 != 0);
        says("n <= 5", |n, _| n < 6);
        says("n == 17 and k == 2", |n, k| n == 17 && k == 2);
        says("20 <= n <= 29", |n, _| n / 10 == 2);
        says("n % 6 == 5 and k >= 4", |n, k| n % 6 == 5 && k > 2);
        says("n < k", |n, k| n < k);
    }

    #[test]
    fn scattered_failures_get_no_rule() {
        assert_eq!(pattern(|n, k| (n * n + 3 * k) % 7 < 2), None);
    }
}
