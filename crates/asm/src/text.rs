//! Text that remembers where each part of it was written.
//!
//! The preprocessor writes one, and each gas macro expansion makes another from a part of it.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use ipusim_program::{Expansion, ExpansionKind, Site, SourceFile, Span};

const KEPT_ARGUMENT_BYTES: usize = 8 << 20;

/// A compact [`Site`], to be read with its [`SiteTable`].
#[derive(Clone, Copy, Debug, Default)]
pub struct CompactSite {
    pub file: u32,
    pub start: u32,
    pub end: u32,
    /// The use of a `#define` that brought it here, counted from 1; 0 for none.
    pub frame: u32,
}

impl CompactSite {
    pub fn new(file: u32, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32, frame: 0 }
    }

    /// Stretches to the end of `other`, if that follows in the same text.
    pub fn to(self, other: Self) -> Self {
        let follows = (self.file, self.frame) == (other.file, other.frame) && other.end >= self.end;
        if follows { Self { end: other.end, ..self } } else { self }
    }
}

/// The name in a `#define`.
pub struct MacroName {
    pub text: Arc<str>,
    pub place: CompactSite,
}

struct Frame {
    name: Arc<MacroName>,
    call: CompactSite,
    depth: usize,
    arguments: Arc<[(String, String)]>,
}

/// The files and `#define` uses that places refer to.
#[derive(Default)]
pub struct SiteTable {
    pub files: Vec<Arc<SourceFile>>,
    frames: Vec<Frame>,
    argument_bytes: usize,
}

impl SiteTable {
    /// Records a use of the macro `name`, and returns its frame.
    pub fn enter(&mut self, name: Arc<MacroName>, call: CompactSite) -> u32 {
        self.frames.push(Frame {
            name,
            call,
            depth: self.depth(call) + 1,
            arguments: Arc::default(),
        });
        self.frames.len() as u32
    }

    /// Keeps the arguments of a use for a debugger. Each is a parameter's name and the words of its
    /// text. Once too many have been kept they are dropped, since the source is not at fault.
    pub fn note_arguments<'a>(
        &mut self,
        frame: u32,
        arguments: impl Iterator<Item = (&'a str, impl Iterator<Item = &'a str>)>,
    ) {
        let mut kept = Vec::new();
        for (name, words) in arguments {
            let mut text = String::new();
            self.argument_bytes += size_of::<(String, String)>() + name.len();
            for word in words {
                self.argument_bytes += word.len();
                if self.argument_bytes > KEPT_ARGUMENT_BYTES {
                    return;
                }
                text += word;
            }
            kept.extend((!text.is_empty()).then(|| (name.into(), text)));
        }
        self.frames[frame as usize - 1].arguments = kept.into();
    }

    fn frame(&self, place: CompactSite) -> Option<&Frame> {
        self.frames.get((place.frame as usize).checked_sub(1)?)
    }

    pub fn depth(&self, place: CompactSite) -> usize {
        self.frame(place).map_or(0, |frame| frame.depth)
    }

    /// Steps out of macros, to their uses, until no more than `depth` are left.
    pub fn lift(&self, mut place: CompactSite, depth: usize) -> CompactSite {
        while let Some(frame) = self.frame(place).filter(|frame| frame.depth > depth) {
            place = frame.call;
        }
        place
    }

    /// How many macro uses hold both places.
    pub fn shared_depth(&self, a: CompactSite, b: CompactSite) -> usize {
        let depth = self.depth(a).min(self.depth(b));
        let (mut a, mut b) = (self.lift(a, depth), self.lift(b, depth));
        while a.frame != b.frame {
            let depth = self.depth(a) - 1;
            (a, b) = (self.lift(a, depth), self.lift(b, depth));
        }
        self.depth(a)
    }

    /// The name of the innermost macro that `place` is in.
    pub fn macro_name(&self, place: CompactSite) -> Option<&MacroName> {
        self.frame(place).map(|frame| &*frame.name)
    }

    pub fn span(&self, place: CompactSite) -> Span {
        self.files[place.file as usize].span(place.start as usize..place.end as usize)
    }

    /// `outer` is the gas macro expansion that the whole text stands in.
    pub fn site(&self, place: CompactSite, outer: Option<&Arc<Expansion>>) -> Site {
        let expansion = match self.frame(place) {
            None => outer.cloned(),
            Some(Frame { name, call, arguments, .. }) => Some(Arc::new(Expansion {
                kind: ExpansionKind::Define,
                name: Arc::clone(&name.text),
                call: self.site(*call, outer),
                arguments: Arc::clone(arguments),
            })),
        };
        Site { span: self.span(place), expansion }
    }
}

/// Where some text came from.
#[derive(Clone, Copy, Default)]
pub struct Provenance {
    pub place: CompactSite,
    /// Which `#define`s held there.
    pub epoch: u32,
}

/// The text from `at` up to the next piece.
#[derive(Clone, Copy)]
struct Piece {
    at: u32,
    source: Provenance,
    /// Whether it matches its place byte for byte, rather than only standing for it.
    verbatim: bool,
}

#[derive(Default)]
pub struct Text {
    pub string: String,
    pieces: Vec<Piece>,
    pub sites: Rc<SiteTable>,
}

impl Text {
    pub fn new(sites: Rc<SiteTable>) -> Self {
        Self { sites, ..Self::default() }
    }

    /// Bytes of memory that it holds beyond its string.
    pub fn overhead(&self) -> usize {
        size_of::<Self>() + self.pieces.capacity() * size_of::<Piece>()
    }

    #[inline]
    pub fn push(&mut self, text: &str, source: Provenance) {
        let verbatim = (source.place.end - source.place.start) as usize == text.len();
        let piece = Piece { at: self.string.len() as u32, source, verbatim };
        self.string.push_str(text);
        match self.pieces.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if last.runs_on_into(&piece) => last.source.place.end = source.place.end,
            _ => self.pieces.push(piece),
        }
    }

    /// Appends a part of a text that has the same site table.
    pub fn copy(&mut self, other: &Self, range: Range<usize>) {
        if range.is_empty() {
            return;
        }
        let (start, base) = (range.start as u32, self.string.len() as u32);
        let pieces = other.pieces[other.piece_index(range.start)..].iter();
        self.pieces.extend(pieces.take_while(|piece| (piece.at as usize) < range.end).map(
            |piece| {
                let mut moved = Piece { at: base + piece.at.saturating_sub(start), ..*piece };
                moved.source.place.start = piece.source_of(start.max(piece.at)).place.start;
                moved
            },
        ));
        self.string.push_str(&other.string[range]);
    }

    fn piece_index(&self, offset: usize) -> usize {
        self.pieces.partition_point(|piece| piece.at as usize <= offset).saturating_sub(1)
    }

    /// Where one byte came from.
    pub fn source_of(&self, offset: usize) -> Provenance {
        let piece = self.pieces.get(self.piece_index(offset));
        piece.map_or_else(Provenance::default, |piece| piece.source_of(offset as u32))
    }

    /// Where two bytes came from. They are often in one piece, which is then sought only once.
    pub fn sources_of(&self, first: usize, last: usize) -> (Provenance, Provenance) {
        match &self.pieces[self.piece_index(first)..] {
            [piece, next, ..] if last < next.at as usize => {
                (piece.source_of(first as u32), piece.source_of(last as u32))
            }
            _ => (self.source_of(first), self.source_of(last)),
        }
    }
}

impl Piece {
    fn runs_on_into(&self, next: &Self) -> bool {
        let (a, b) = (self.source.place, next.source.place);
        self.verbatim
            && next.verbatim
            && (a.file, a.frame, self.source.epoch) == (b.file, b.frame, next.source.epoch)
            && b.start.wrapping_sub(a.start) == next.at - self.at
    }

    fn source_of(&self, offset: u32) -> Provenance {
        let mut source = self.source;
        if self.verbatim {
            let CompactSite { start, end, .. } = &mut source.place;
            *start = (*start + offset.saturating_sub(self.at)).min(*end);
            *end = (*start + 1).min(*end);
        }
        source
    }
}
