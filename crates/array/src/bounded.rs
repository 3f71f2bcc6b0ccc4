//! Reading and allocating as much as a file asks for, within limits.

use std::io::Read;

use ipusim_program::Refusal;

pub const MAX_AXES: usize = 64;

/// Room for data whose size a file dictates. Running out of memory is an error, not an abort.
pub(crate) fn allocate(size: usize) -> Result<Vec<u8>, Refusal> {
    let mut bytes = Vec::new();
    let failed = |_| Refusal::new(format!("there is not enough memory for its {size} bytes"));
    bytes.try_reserve_exact(size).map_err(failed)?;
    Ok(bytes)
}

/// Reads `count` bytes, which the caller has bounded.
pub(super) fn read_exactly(
    input: &mut impl Read,
    count: usize,
    part: &str,
) -> Result<Vec<u8>, Refusal> {
    let mut bytes = allocate(count)?;
    let found = input.take(count as u64).read_to_end(&mut bytes)?;
    if found < count {
        return Err(Refusal::new(format!(
            "it is truncated: its {part} has {found} of {count} bytes"
        )));
    }

    Ok(bytes)
}
