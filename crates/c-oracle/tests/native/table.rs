//! Reads the table of features, whose format `docs/testing-c.md` describes.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// Named texts. A name may have several, which are alternatives.
pub type Rules = BTreeMap<String, Vec<String>>;

#[derive(Default)]
pub struct Table {
    /// What any feature may use.
    pub rules: Rules,
    pub features: Vec<Feature>,
}

#[derive(Default)]
pub struct Feature {
    pub name: String,
    /// Those that are chosen anew at each use.
    pub rules: Rules,
    /// Those that are chosen once for a program, in this order.
    pub constants: Vec<(String, String)>,
    pub globals: Vec<String>,
    pub functions: Vec<String>,
    /// What `main` does before it starts the threads.
    pub setup: Vec<String>,
    /// Each is done once, and by another thread than the one before it.
    pub roles: Vec<String>,
    /// Any thread may do any of these, any number of times.
    pub actions: Vec<String>,
    /// What `main` does once it has joined the threads.
    pub finish: Vec<String>,
    /// Why no other feature may join it.
    pub alone: Option<String>,
    /// What it may do that is undefined.
    pub undefined: Option<String>,
    /// What seqc allows of it that no native run shows.
    pub freedom: Option<String>,
    /// Why ThreadSanitizer is no judge of it.
    pub unsanitized: Option<String>,
}

impl Table {
    pub fn read() -> Table {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/native/features");
        let mut files = Vec::from_iter(fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()));
        files.sort();
        let mut table = Table::default();
        for file in files {
            entries(&fs::read_to_string(file).unwrap()).iter().for_each(|entry| table.add(entry));
        }
        table
    }

    fn add(&mut self, entry: &str) {
        let (key, text) = entry.split_once(' ').unwrap_or_else(|| panic!("`{entry}` has no text"));
        let text = text.to_owned();
        match key {
            "feature" => self.features.push(Feature { name: text, ..Feature::default() }),
            "rule" => add_rule(&mut self.rules, &text),
            _ => self.features.last_mut().expect("a feature comes first").add(key, text),
        }
    }
}

impl Feature {
    fn add(&mut self, key: &str, text: String) {
        match key {
            "any" => add_rule(&mut self.rules, &text),
            "let" => self.constants.push(definition(&text)),
            "global" => self.globals.push(text),
            "function" => self.functions.push(text),
            "setup" => self.setup.push(text),
            "role" => self.roles.push(text),
            "action" => self.actions.push(text),
            "finish" => self.finish.push(text),
            "alone" => self.alone = Some(text),
            "undefined" => self.undefined = Some(text),
            "freedom" => self.freedom = Some(text),
            "unsanitized" => self.unsanitized = Some(text),
            _ => panic!("the feature {} has the unknown key `{key}`", self.name),
        }
    }
}

/// The lines without comments. One that is indented by more than a key continues the one before.
fn entries(text: &str) -> Vec<String> {
    let mut entries: Vec<String> = Vec::new();
    for line in text.lines().filter(|it| !it.trim().is_empty() && !it.trim().starts_with('#')) {
        match entries.last_mut() {
            Some(last) if line.starts_with("   ") => *last = format!("{last} {}", line.trim()),
            _ => entries.push(line.trim().to_owned()),
        }
    }
    entries
}

fn definition(text: &str) -> (String, String) {
    let (name, text) = text.split_once(" = ").unwrap_or_else(|| panic!("`{text}` has no ` = `"));
    (name.to_owned(), text.to_owned())
}

fn add_rule(rules: &mut Rules, text: &str) {
    let (name, text) = definition(text);
    rules.entry(name).or_default().extend(alternatives(&text).into_iter().map(str::to_owned));
}

/// Splits at each ` | ` that is outside braces.
pub fn alternatives(text: &str) -> Vec<&str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, character) in text.char_indices() {
        depth += i32::from(character == '{') - i32::from(character == '}');
        if depth == 0 && text[at..].starts_with(" | ") {
            parts.push(&text[start..at]);
            start = at + " | ".len();
        }
    }
    parts.push(&text[start..]);
    parts
}
