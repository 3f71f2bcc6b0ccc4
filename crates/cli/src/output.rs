//! Results go to standard output and diagnostics to standard error. Write colours freely: they are
//! removed unless the stream is a terminal and `NO_COLOR` is unset.

use std::{
    fmt::Display,
    io::{self, Write},
    sync::LazyLock,
};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use serde::Serialize;

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DIM: Style = Style::new().dimmed();

/// Prints a result and a newline. A reader that has left does not change the verdict.
pub fn print(text: impl Display) -> io::Result<()> {
    write(&format!("{text}\n"))
}

/// As [`print`], with no newline added.
pub fn write(text: &str) -> io::Result<()> {
    static COLOUR: LazyLock<ColorChoice> = LazyLock::new(|| AutoStream::choice(&io::stdout()));
    let mut out = AutoStream::new(io::stdout().lock(), *COLOUR);
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// Prints a value as JSON, on one line.
pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    // Colour stripping would drop DEL, which JSON leaves unescaped.
    print(serde_json::to_string(value)?.replace('\x7f', "\\u007f"))
}

/// Prints a diagnostic, unless it is empty.
pub fn diagnose(text: impl AsRef<str>) {
    if !text.as_ref().is_empty() {
        // A failure to report has nowhere to be reported.
        let _ = writeln!(anstream::stderr().lock(), "{}", text.as_ref());
    }
}
