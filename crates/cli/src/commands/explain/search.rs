//! Finds instructions by what they do, for someone who knows another machine's word for it.

use ipusim_isa::Operation;

/// Words that the summaries do not use, and parts of the mnemonics that they stand for.
const SYNONYMS: &[(&str, &str)] = &[
    ("rsqrt frsqrte rsqrtps invsqrt", "oorx"),
    ("reciprocal recip rcp frecpe inverse inv", "oox oorx"),
    ("square root", "sqrt oorx"),
    ("sigmoid logistic", "sigm"),
    ("exponential expf", "exp"),
    ("log logf", "ln log2"),
    ("divide division fdiv quotient", "div"),
    ("multiply product fmul", "mul"),
    ("subtract fsub", "sub"),
    ("addition fadd", "add"),
    ("maximum fmax relu", "max"),
    ("minimum fmin", "min"),
    ("absolute fabs", "abs"),
    ("clip saturate", "clamp"),
    ("fma mla fmla madd", "mac axpy mix"),
    ("dot", "cmac"),
    ("matmul gemm mma", "amp"),
    ("convolution conv", "slic amp"),
    ("horizontal reduce reduction hadd", "sum maxc"),
    ("popcount popcnt ctpop", "popc"),
    ("ctlz lzcnt nlz", "clz"),
    ("select cmov csel blend", "movz"),
    ("floor ceil trunc rint", "f32int"),
    ("cast cvt fcvt", "tof tou toi from"),
    ("permute swizzle zip unzip transpose", "sort shuf roll swap"),
    ("branch jmp goto", "br"),
    ("loop", "rpt brnzdec"),
    ("barrier join wait", "sync"),
    ("spawn launch fork", "run"),
    ("random rng prng rand", "rand rmask"),
    ("gaussian normal", "grand"),
    ("dropout", "rmask"),
    ("isnan isinf isfinite", "class"),
    ("lsl sll", "shl"),
    ("lsr srl asr sra", "shr"),
    ("breakpoint bkpt", "trap"),
];

/// A line for each instruction that fits every word of the query, if there is any.
pub fn search(query: &str) -> Option<String> {
    let query = query.to_lowercase();
    let fits = |it: &&Operation| words(&query).all(|word| means(**it, word));
    let found: Vec<_> = Operation::ALL.iter().filter(fits).collect();
    let width = found.iter().map(|it| it.mnemonic().len()).max()?;
    let line = |it: &Operation| {
        let summary = it.summary().split_whitespace().collect::<Vec<_>>().join(" ");
        let sentence = summary.split_inclusive(". ").next().unwrap_or_default();
        format!("{:width$}  {}\n", it.mnemonic(), sentence.trim_end())
    };
    words(&query).next().map(|_| found.into_iter().map(line).collect())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty())
}

fn means(operation: Operation, word: &str) -> bool {
    let mnemonic = operation.mnemonic();
    let mut synonyms = SYNONYMS.iter().filter(|(names, _)| words(names).any(|it| it == word));
    let is_synonym = synonyms.any(|(_, parts)| words(parts).any(|it| mnemonic.contains(it)));
    let is_type = ["f8", "f16", "f32"].contains(&word) && mnemonic.contains(word);
    let text = format!("{} {:?}", operation.summary(), operation.family()).to_lowercase();
    let is_said = words(&text).any(|it| it == word || word.len() > 3 && it.starts_with(word));
    is_synonym || is_type || is_said || word.len() > 2 && mnemonic.ends_with(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(query: &str) -> Vec<String> {
        let text = search(query).unwrap_or_default();
        text.lines().filter_map(|line| words(line).next()).map(String::from).collect()
    }

    #[test]
    fn other_machines_words_and_plain_english_find_instructions() {
        assert_eq!(found("rsqrt"), ["f32oorx"]);
        assert_eq!(found("Reciprocal root"), ["f32oorx"]);
        assert_eq!(found("reciprocal square root"), ["f32oorx"]);
        assert_eq!(found("sigmoid f16"), ["f16v2sigm"]);
        assert_eq!(found("hyperbolic"), ["f16v2tanh", "f32tanh"]);
        assert!(found("teleport").is_empty() && found("+").is_empty());
    }

    #[test]
    fn every_synonym_stands_for_something() {
        for part in SYNONYMS.iter().flat_map(|(_, parts)| words(parts)) {
            assert!(Operation::ALL.iter().any(|it| it.mnemonic().contains(part)), "{part}");
        }
    }
}
