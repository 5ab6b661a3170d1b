//! A generated program, with one statement on each line, so that a line names the same place to seqc and to gcc.

use crate::table::Feature;

pub struct Program<'t> {
    pub seed: u64,
    pub features: Vec<&'t Feature>,
    lines: Vec<Line>,
}

/// Its global names start with `@`.
struct Line {
    text: String,
    /// How many blocks it is in.
    depth: usize,
}

impl<'t> Program<'t> {
    pub fn new(seed: u64, features: Vec<&'t Feature>) -> Program<'t> {
        Program { seed, features, lines: Vec::new() }
    }

    /// The first reason of this kind that one of its features gives.
    pub fn reason(&self, kind: fn(&Feature) -> &Option<String>) -> Option<&'t str> {
        self.features.iter().find_map(|feature| kind(feature).as_deref())
    }

    pub fn declare(&mut self, text: String) {
        self.lines.push(Line { text, depth: 0 });
    }

    /// Adds a function. The braces of a block have spaces around them, and those of a struct or initialiser do not.
    pub fn define(&mut self, text: &str) {
        // A block is known by the first word of its statement.
        let (mut words, mut open, mut blocks) = (Vec::new(), 0, Vec::new());
        let mut all = text.split_whitespace().peekable();
        while let Some(word) = all.next() {
            words.push(word);
            let ends_line = match word {
                "{" => true,
                "}" => blocks.pop() != Some("do") && all.peek() != Some(&"else"),
                _ => {
                    open += word.matches(['(', '{']).count();
                    open -= word.matches([')', '}']).count();
                    let is_label = word != ":" && word.ends_with(':');
                    open == 0 && (word.ends_with(';') || is_label)
                }
            };
            if ends_line {
                self.lines.push(Line { text: words.join(" "), depth: blocks.len() });
                blocks.extend((word == "{").then_some(words[0]));
                words.clear();
            }
        }
        assert!(words.is_empty() && blocks.is_empty(), "`{text}` is no function");
    }

    pub fn line_count(&self) -> usize {
        self.lines.len()
    }

    /// As seqc gets it.
    pub fn text(&self) -> String {
        let line = |Line { text, depth }: &Line| format!("{}{text}\n", "  ".repeat(*depth));
        self.lines.iter().map(line).collect::<String>().replace('@', "")
    }

    /// As gcc gets it: with a switch point before each statement, and a prefix to each global name.
    pub fn hooked_text(&self, prefix: &str) -> String {
        let line = |(Line { text, depth }, number): (&Line, usize)| {
            let is_statement = *depth > 0 && !text.starts_with(['{', '}']) && !text.ends_with(':');
            if is_statement { format!("at({number}); {text}\n") } else { format!("{text}\n") }
        };
        self.lines.iter().zip(1..).map(line).collect::<String>().replace('@', prefix)
    }
}
