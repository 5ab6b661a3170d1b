//! The parts of the sources that one diagnostic shows, with long lines cut.

use std::collections::BTreeMap;
use std::ops::Range;

use codespan_reporting::files::{Error, Files};
use seqc_ir::{FileId, Sources, Span};

const MAX_LINE_BYTES: usize = 160;
/// How much of a cut line is kept before the place of interest.
const LEAD_BYTES: usize = 40;
const ELLIPSIS: &str = "...";

/// `text` with each control character but a tab replaced by as many bytes that a terminal does not obey.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c.len_utf8() {
            _ if !c.is_control() || c == '\t' => shown.push(c),
            1 => shown.push('?'),
            _ => shown.push('¿'),
        }
    }
    shown
}

pub struct Excerpts<'a> {
    sources: &'a Sources,
    text: String,
    /// By file and by line, counted from 1.
    lines: BTreeMap<(FileId, usize), Line>,
}

struct Line {
    /// The bytes of the source that are kept.
    kept: Range<usize>,
    /// Where they start in the excerpts.
    start: usize,
    /// The whole line in the excerpts, with its ellipses.
    shown: Range<usize>,
}

impl<'a> Excerpts<'a> {
    /// The line on which each span starts, and enough around it for `context` lines and for bridging gaps.
    pub fn around(
        sources: &'a Sources,
        spans: impl Iterator<Item = Span> + Clone,
        context: usize,
    ) -> Self {
        let mut excerpts = Excerpts { sources, text: String::new(), lines: BTreeMap::new() };
        for span in spans.clone() {
            excerpts.add(span.file, sources.line(span), span.start as usize);
        }
        for span in spans {
            let line = sources.line(span);
            (line.saturating_sub(context + 1)..=line + 1)
                .for_each(|near| excerpts.add(span.file, near, 0));
        }
        excerpts
    }

    fn add(&mut self, id: FileId, number: usize, interest: usize) {
        let file = self.sources.file(id);
        let Some(whole) =
            file.line_bytes(number).filter(|_| !self.lines.contains_key(&(id, number)))
        else {
            return;
        };
        let is_far_in = whole.len() > MAX_LINE_BYTES && interest > whole.start + 2 * LEAD_BYTES;
        let from = if is_far_in {
            file.text().floor_char_boundary(interest - LEAD_BYTES)
        } else {
            whole.start
        };
        let kept = from..file.text().floor_char_boundary(whole.end.min(from + MAX_LINE_BYTES));

        let shown_from = self.text.len();
        self.text.extend((kept.start > whole.start).then_some(ELLIPSIS));
        let start = self.text.len();
        self.text.push_str(&printable(&file.text()[kept.clone()]));
        self.text.extend((kept.end < whole.end).then_some(ELLIPSIS));
        self.text.push('\n');
        self.lines.insert((id, number), Line { kept, start, shown: shown_from..self.text.len() });
    }

    /// Where the shown part of a span's first line is in the excerpts.
    pub fn bytes_of(&self, span: Span) -> Range<usize> {
        let Line { kept, start, .. } = &self.lines[&(span.file, self.sources.line(span))];
        let shown =
            |offset: u32| start + (offset as usize).clamp(kept.start, kept.end) - kept.start;
        shown(span.start)..shown(span.end)
    }

    fn line(&self, id: FileId, index: usize) -> Result<&Line, Error> {
        self.lines.get(&(id, index + 1)).ok_or(Error::LineTooLarge { given: index, max: 0 })
    }
}

impl<'a> Files<'a> for Excerpts<'_> {
    type FileId = FileId;
    type Name = String;
    type Source = &'a str;

    fn name(&'a self, id: FileId) -> Result<String, Error> {
        Ok(printable(self.sources.file(id).name()))
    }

    fn source(&'a self, _: FileId) -> Result<&'a str, Error> {
        Ok(&self.text)
    }

    fn line_index(&'a self, _: FileId, byte: usize) -> Result<usize, Error> {
        let found = self.lines.iter().find(|(_, line)| line.shown.contains(&byte));
        found.map(|((_, number), _)| number - 1).ok_or(Error::IndexTooLarge { given: byte, max: 0 })
    }

    fn column_number(&'a self, id: FileId, index: usize, byte: usize) -> Result<usize, Error> {
        let line = self.line(id, index)?;
        let offset = line.kept.start + byte - line.start;
        Ok(self.sources.locate(Span::new(id, offset..offset)).column)
    }

    fn line_range(&'a self, id: FileId, index: usize) -> Result<Range<usize>, Error> {
        Ok(self.line(id, index)?.shown.clone())
    }
}
