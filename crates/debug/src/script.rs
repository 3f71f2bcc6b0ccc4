//! Lines of commands from a file or a pipe, as any editor saves them.

use std::{
    collections::VecDeque,
    io::{self, BufRead},
};

use ipusim_program::{NotText, TextDecoder, UNDECODED};

const LONGEST_LINE: usize = 4 << 20;

/// Reads no further than it must, so that a program at the other end of a pipe can wait for answers.
pub fn lines(input: impl BufRead) -> impl Iterator<Item = io::Result<String>> {
    let (partial, ready) = Default::default();
    let mut script = Script { input, decoder: Some(TextDecoder::default()), partial, ready };
    (1..).map_while(move |number| script.line(number).transpose())
}

struct Script<R> {
    input: R,
    /// `None` once the input has ended or failed.
    decoder: Option<TextDecoder>,
    partial: String,
    ready: VecDeque<String>,
}

impl<R: BufRead> Script<R> {
    fn line(&mut self, number: usize) -> io::Result<Option<String>> {
        while self.ready.is_empty()
            && let Some(decoder) = self.decoder.take()
        {
            self.read_piece(decoder)?;
        }
        match self.ready.pop_front() {
            Some(line) if line.contains(UNDECODED) && !line.trim_start().starts_with('#') => {
                Err(io::Error::other(format!("line {number}: {}", NotText::Undecoded)))
            }
            line => Ok(line),
        }
    }

    fn read_piece(&mut self, mut decoder: TextDecoder) -> io::Result<()> {
        let bytes = match self.input.fill_buf() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {
                self.decoder = Some(decoder);
                return Ok(());
            }
            result => result?,
        };
        let (length, last) = (bytes.len(), bytes.is_empty());
        let text = decoder.decode(bytes, last).map_err(io::Error::other)?;
        self.input.consume(length);
        for piece in text.split_inclusive('\n') {
            self.partial += piece.trim_end_matches('\n');
            if self.partial.len() > LONGEST_LINE {
                let most = LONGEST_LINE >> 20;
                return Err(io::Error::other(format!("it has a line of more than {most} MiB")));
            } else if piece.ends_with('\n') {
                self.ready.push_back(std::mem::take(&mut self.partial));
            }
        }
        if !last {
            self.decoder = Some(decoder);
        } else if !self.partial.is_empty() {
            self.ready.push_back(std::mem::take(&mut self.partial));
        }
        Ok(())
    }
}
