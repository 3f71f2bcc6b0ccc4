//! The protocol's base layer: headers, an empty line, and as many bytes as `Content-Length` says.

use std::io::{self, BufRead, Read, Write};

const MOST_HEADER_BYTES: u64 = 8 << 10;
/// Room to write all of a tile's memory several times over.
const MOST_BODY_BYTES: u64 = 4 << 20;

/// After any of these, the start of the next message cannot be found.
#[derive(Debug, thiserror::Error)]
pub enum FrameError {
    #[error("a message has no valid `Content-Length` header")]
    NoLength,
    #[error("a message has more than {MOST_HEADER_BYTES} bytes of headers")]
    LongHeader,
    #[error("a message claims {0} bytes, and the limit is {MOST_BODY_BYTES}")]
    LongBody(u64),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// The next message's body. `None` if the input ends, even in the middle of one.
pub fn read_frame(input: &mut impl BufRead) -> Result<Option<Vec<u8>>, FrameError> {
    let Some(length) = read_length(input)? else { return Ok(None) };
    if length > MOST_BODY_BYTES {
        return Err(FrameError::LongBody(length));
    }
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    Ok((body.len() as u64 == length).then_some(body))
}

fn read_length(input: &mut impl BufRead) -> Result<Option<u64>, FrameError> {
    let (mut headers, mut length, mut begun) = (input.take(MOST_HEADER_BYTES), None, false);
    loop {
        let mut line = Vec::new();
        headers.read_until(b'\n', &mut line)?;
        if !line.ends_with(b"\n") {
            return if headers.limit() == 0 { Err(FrameError::LongHeader) } else { Ok(None) };
        }
        let line = String::from_utf8_lossy(line.trim_ascii());
        match line.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => {
                length = value.trim().parse().ok();
            }
            None if line.is_empty() && begun => {
                return length.map(Some).ok_or(FrameError::NoLength);
            }
            _ => {}
        }
        begun |= !line.is_empty();
    }
}

pub fn write_frame(output: &mut impl Write, body: &str) -> io::Result<()> {
    output.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
    output.flush()
}
