//! Lines of commands from a file or a pipe, as any editor saves them.

use std::{
    collections::VecDeque,
    io::{self, BufRead, Read},
};

use ipusim_program::decode_text;

/// The longest line, or the longest script if it is UTF-16.
const MOST_BYTES: u64 = 4 << 20;

/// Reads no further than it must, so that a program at the other end of a pipe can wait for answers.
pub fn lines(mut input: impl BufRead) -> impl Iterator<Item = io::Result<String>> {
    let mut ready = VecDeque::new();
    std::iter::from_fn(move || {
        if ready.is_empty() {
            match read_piece(&mut input) {
                Ok(text) => ready.extend(text.lines().map(String::from)),
                Err(error) => return Some(Err(error)),
            }
        }
        ready.pop_front().map(Ok)
    })
}

fn read_piece(input: impl BufRead) -> io::Result<String> {
    let (mut input, mut bytes) = (input.take(MOST_BYTES), Vec::new());
    input.read_until(b'\n', &mut bytes)?;
    // In UTF-16 a newline byte may be half of a character, so the text is decoded as a whole.
    if bytes.contains(&0) || bytes.starts_with(&[0xff, 0xfe]) {
        input.read_to_end(&mut bytes)?;
    }
    if input.limit() == 0 {
        return Err(io::Error::other(format!(
            "it has a line of more than {} MiB",
            MOST_BYTES >> 20
        )));
    }
    decode_text(&bytes).map_err(io::Error::other)
}
