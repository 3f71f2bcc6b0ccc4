//! Raw memory and disassembly.

use base64::{Engine, engine::general_purpose::STANDARD};
use ipusim_isa::memory;
use ipusim_run::DType;
use serde_json::{Value as Json, json};

use super::{Adapter, text};
use crate::{
    Session, TypedPlace,
    error::{Error, Result, quote, refuse},
};

/// The address under `key`, plus the request's `offset`. It may be far outside memory.
pub(super) fn referenced(arguments: &Json, key: &str) -> Result<i64> {
    let reference = text(arguments, key)?;
    let (digits, radix) = reference.strip_prefix("0x").map_or((reference, 10), |hex| (hex, 16));
    let base = u32::from_str_radix(digits, radix);
    let base = base.map_err(|_| Error::new(format!("{} is not an address", quote(reference))))?;
    Ok(i64::from(base) + small(&arguments["offset"]))
}

/// Small enough to add and scale without overflow.
fn small(number: &Json) -> i64 {
    number.as_i64().unwrap_or(0).clamp(i32::MIN.into(), u32::MAX.into())
}

impl Adapter {
    pub(super) fn read_memory(&mut self, arguments: &Json) -> Result<Json> {
        let (start, count) =
            (referenced(arguments, "memoryReference")?, small(&arguments["count"]).max(0));
        let (base, end) = (i64::from(memory::BASE), i64::from(memory::END));
        let readable = if (base..end).contains(&start) { count.min(end - start) } else { 0 };
        let unreadable = if start < base { count.min(base - start) } else { count - readable };
        let data = self.session()?.tile().read(start as u32, readable as usize).unwrap_or_default();
        Ok(json!({
            "address": format!("{:#x}", start.max(0)),
            "data": STANDARD.encode(data),
            "unreadableBytes": unreadable,
        }))
    }

    pub(super) fn write_memory(&mut self, arguments: &Json) -> Result<Json> {
        let address = referenced(arguments, "memoryReference")?.try_into().unwrap_or(0);
        let bytes = STANDARD.decode(text(arguments, "data")?);
        let bytes = bytes.map_err(|error| Error::new(format!("`data` is not base64: {error}")))?;
        let count = bytes.len();
        self.session()?.edit(TypedPlace::memory(address, DType::U8, &[count]), bytes)?;
        self.note_edit();
        Ok(json!({"bytesWritten": count}))
    }

    /// Each half of a bundle is an instruction here, so that offsets can be counted in words.
    pub(super) fn disassemble(&mut self, arguments: &Json) -> Result<Json> {
        const MOST: i64 = (memory::REGION1 - memory::BASE) as i64 / 4;
        let first = (referenced(arguments, "memoryReference")? & !3)
            + 4 * small(&arguments["instructionOffset"]);
        let count = small(&arguments["instructionCount"]);
        if count > MOST {
            refuse!("a tile holds {MOST} instructions at most");
        }
        self.session()?;
        let session = self.console.iter().map(|console| &console.session);
        let words =
            session.flat_map(|session| (0..count).map(move |index| (session, first + 4 * index)));
        let instructions =
            words.map(|(session, address)| self.word(session, address.try_into().unwrap_or(0)));
        Ok(json!({"instructions": instructions.collect::<Vec<_>>()}))
    }

    fn word(&self, session: &Session, address: u32) -> Json {
        let mut object = json!({"address": format!("{address:#x}")});
        let Some(bytes) = session.tile().read(address, 4) else {
            (object["instruction"], object["presentationHint"]) = ("??".into(), "invalid".into());
            return object;
        };
        let aux_half = session.disassemble(address - 4).into_iter().nth(1);
        object["instruction"] = aux_half.or(session.disassemble(address).into_iter().next()).into();
        object["instructionBytes"] =
            bytes.iter().map(|it| format!("{it:02x}")).collect::<Vec<_>>().join(" ").into();
        if let Some(label) =
            session.program().symbol_before(address).filter(|it| it.address == address)
        {
            object["symbol"] = label.name.clone().into();
        }
        session
            .program()
            .site_at(address)
            .inspect(|site| self.locate(&mut object, "location", site));
        object
    }
}
