//! Reads what the preprocessor leaves of directives: line markers and pragmas.

use rustc_hash::FxHashMap;

use crate::MAX_TOKENS;
use crate::lex::{self, Kind, Token};

/// A line of one of [`Preprocessed::files`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Line {
    pub file: usize,
    pub number: usize,
}

pub struct File {
    pub name: String,
    /// For a system header, the line outside all system headers that first included it.
    pub included_at: Option<Line>,
}

/// Preprocessed text without the directives that were understood.
#[derive(Default)]
pub struct Preprocessed<'a> {
    pub tokens: Vec<Token<'a>>,
    /// The line that each token came from, if a marker says so.
    pub lines: Vec<Option<Line>>,
    pub files: Vec<File>,
    /// From which token on `#pragma pack` sets which alignment; 0 is no limit.
    pub packing: Vec<(usize, u32)>,
}

/// It stops at the first token beyond [`MAX_TOKENS`].
pub fn follow(text: &str) -> Preprocessed<'_> {
    let mut reader = Reader::default();
    let mut counted = 0;
    for token in lex::tokens(text) {
        if reader.marked.tokens.len() > MAX_TOKENS {
            break;
        }
        if let Some(line) = &mut reader.line {
            let breaks = text[counted..token.start].bytes().filter(|&byte| byte == b'\n').count();
            line.number = line.number.wrapping_add(breaks);
        }
        counted = token.start;
        if token.kind != Kind::Directive || reader.directive(&token.text[1..]).is_none() {
            reader.marked.tokens.push(token);
            reader.marked.lines.push(reader.line);
        }
    }
    reader.marked
}

#[derive(Default)]
struct Reader<'a> {
    marked: Preprocessed<'a>,
    line: Option<Line>,
    file_ids: FxHashMap<&'a str, usize>,
    /// The alignments that `#pragma pack(push)` saved, with their labels.
    pushed: Vec<(Option<&'a str>, u32)>,
}

impl<'a> Reader<'a> {
    /// Obeys a directive, or gives `None` if it can be neither obeyed nor ignored.
    fn directive(&mut self, text: &'a str) -> Option<()> {
        let words: Vec<&str> = lex::tokens(text).map(|token| token.text).collect();
        match words.as_slice() {
            ["pragma", "pack", "(", arguments @ .., ")"] => self.pack(arguments),
            ["pragma", "pack" | "omp" | "scalar_storage_order", ..] => None,
            [] | ["pragma" | "ident", ..] => Some(()),
            ["line", number, rest @ ..] | [number, rest @ ..] => {
                self.marker(number.parse().ok()?, rest)
            }
        }
    }

    fn marker(&mut self, number: usize, rest: &[&'a str]) -> Option<()> {
        let file = match rest {
            [] => self.line.map(|line| line.file),
            [name, flags @ ..] => {
                Some(self.file(name.strip_prefix('"')?.strip_suffix('"')?, flags))
            }
        };
        // The marker's own line break is still to be counted.
        self.line = file.map(|file| Line { file, number: number.wrapping_sub(1) });
        Some(())
    }

    fn file(&mut self, quoted: &'a str, flags: &[&str]) -> usize {
        let files = &mut self.marked.files;
        *self.file_ids.entry(quoted).or_insert_with(|| {
            let includer = self.line.filter(|_| flags.contains(&"1") && flags.contains(&"3"));
            let included_at = includer.map(|line| files[line.file].included_at.unwrap_or(line));
            let name = quoted.replace("\\\"", "\"").replace("\\\\", "\\");
            files.push(File { name, included_at });
            files.len() - 1
        })
    }

    fn pack(&mut self, arguments: &[&'a str]) -> Option<()> {
        let current = self.marked.packing.last().map_or(0, |&(_, alignment)| alignment);
        let number = arguments.last().and_then(|last| last.parse::<u32>().ok());
        let label = arguments.get(2).copied().filter(|word| !word.starts_with(char::is_numeric));
        let alignment = match arguments {
            [] => 0,
            ["push", ..] => {
                self.pushed.push((label, current));
                number.unwrap_or(current)
            }
            ["pop", ..] => {
                let matches = |(pushed, _): &(_, _)| label.is_none() || *pushed == label;
                let depth = self.pushed.iter().rposition(matches)?;
                self.pushed.drain(depth..).next()?.1
            }
            _ => number?,
        };
        self.marked.packing.push((self.marked.tokens.len(), alignment));
        matches!(alignment, 0 | 1 | 2 | 4 | 8 | 16).then_some(())
    }
}
