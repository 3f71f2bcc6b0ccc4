//! Guessing the name that was meant.

/// A comparison costs the square of the length, so a search gives up after this much.
const MOST_WORK: usize = 2_000_000;

/// The candidate nearest to `name`, if it is near enough to be a slip: about one edit in three
/// characters, ignoring case. Ties go to the first in alphabetical order.
pub fn nearest<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let folded = name.to_lowercase();
    let allowed = (name.len() / 3).clamp(1, 8);
    candidates
        .into_iter()
        .filter(|other| {
            other.as_ref() != name && other.as_ref().len().abs_diff(name.len()) <= allowed
        })
        .take(MOST_WORK / (name.len() + 8).saturating_pow(2))
        .map(|other| (strsim::osa_distance(&folded, &other.as_ref().to_lowercase()), other))
        .filter(|&(distance, _)| distance <= allowed && distance < name.len())
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, other)| other)
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn finds_slips_and_nothing_else() {
        let keys = ["buffers", "entry", "expect", "y"];
        assert_eq!(nearest("bufers", keys), Some("buffers"));
        assert_eq!(nearest("etnry", keys), Some("entry"));
        assert_eq!(nearest("EXPECT", keys), Some("expect"));
        assert_eq!(nearest("colour", keys), None);
        assert_eq!(nearest("x", keys), None);
    }
}
