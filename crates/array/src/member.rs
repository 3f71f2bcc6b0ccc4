//! Chooses among the arrays of an archive.

use ipusim_program::Refusal;

/// How a caller names the member it wants.
#[derive(Clone, Copy)]
pub(super) struct WantedMember<'a> {
    pub asked: Option<&'a str>,
    pub default: Option<&'a str>,
}

/// The position in `names` of the member to read.
pub(super) fn choose_member(member: WantedMember, names: &[&str]) -> Result<usize, Refusal> {
    let position = |name: &str| names.iter().position(|&known| known == name);
    if let Some(name) = member.asked {
        return position(name)
            .ok_or_else(|| Refusal::unknown("member", name, names.iter().copied()));
    }
    member.default.and_then(position).or((names.len() == 1).then_some(0)).ok_or_else(|| {
        let refusal = Refusal::new(format!("it holds {} arrays", names.len()));
        match names.first() {
            Some(first) => refusal.help(format!("choose one, as in `member = {first:?}`")),
            None => refusal,
        }
    })
}
