//! The index of a `.safetensors` file. Only the member asked for is ever read, since the rest may
//! be a whole model.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{BufReader, Seek, SeekFrom},
};

use ipusim_program::Refusal;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{
    DType,
    array::{element_count, little_endian},
    bounded::{MAX_AXES, read_exactly},
    member::{WantedMember, choose_member},
    stored::{StoredLayout, StoredType},
};

const MAX_INDEX_BYTES: u64 = 16 << 20;

#[derive(Deserialize)]
struct IndexEntry {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: (u64, u64),
}

/// Moves `file` to the first byte of a member's data.
pub(super) fn seek_member(
    file: &mut BufReader<File>,
    member: WantedMember,
) -> Result<StoredLayout, Refusal> {
    let damaged = || Refusal::new("its index is damaged");
    let length = little_endian(&read_exactly(file, 8, "index")?);
    if length > MAX_INDEX_BYTES {
        return Err(Refusal::new(format!("its index claims to be {length} bytes long")));
    }
    let text = read_exactly(file, length as usize, "index")?;
    let mut index: BTreeMap<String, &RawValue> =
        serde_json::from_slice(&text).map_err(|_| damaged())?;
    index.remove("__metadata__");
    let names: Vec<&str> = index.keys().map(String::as_str).collect();
    let entry = index[names[choose_member(member, &names)?]];
    let IndexEntry { dtype, shape, data_offsets: (start, end) } =
        serde_json::from_str(entry.get()).map_err(|_| damaged())?;
    let element = element(&dtype)?;
    let size = element_count(&shape).and_then(|count| count.checked_mul(element.size()));
    if shape.len() > MAX_AXES || size.is_none_or(|size| end.checked_sub(start) != Some(size as u64))
    {
        return Err(damaged());
    }
    file.seek(SeekFrom::Current(start.try_into().map_err(|_| damaged())?))?;
    Ok(StoredLayout::new(element, shape))
}

fn element(name: &str) -> Result<StoredType, Refusal> {
    Ok(match name {
        "F64" => StoredType::F64,
        "BF16" => StoredType::Bf16,
        "BOOL" => StoredType::Native(DType::U8),
        "F8_E4M3FNUZ" => StoredType::Native(DType::F143),
        "F8_E5M2FNUZ" => StoredType::Native(DType::F152),
        "F8_E5M2" => StoredType::E5m2,
        "F8_E4M3" => {
            return Err(Refusal::new(format!(
                "{name} has another bias than the IPU's 8-bit floats"
            ))
            .help("save it as f16 and convert with `dtype`, or as the matching FNUZ type"));
        }
        _ => StoredType::Native(DType::named(name)?),
    })
}
