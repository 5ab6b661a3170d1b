//! Cuts the system's headers down to what one program needs, since to parse them would be most of its cost.

use std::collections::{BTreeSet, HashMap};

/// Preprocessed declarations.
pub struct Headers<'a> {
    declarations: Vec<&'a str>,
    /// Those that declare each name.
    homes: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Headers<'a> {
    pub fn new(text: &'a str) -> Headers<'a> {
        let mut headers = Headers { declarations: declarations(text), homes: HashMap::new() };
        for position in 0..headers.declarations.len() {
            headers.index(position);
        }
        headers
    }

    /// A name is declared where it first stands, unless as a parameter or a member, and wherever a body,
    /// parameters or the end of a `typedef` follow it.
    fn index(&mut self, position: usize) {
        let declaration = self.declarations[position];
        let [is_typedef, is_enum] = ["typedef", "enum"].map(|word| declaration.contains(word));
        let (mut braces, mut parentheses) = (0, 0);
        let mut tokens = tokens(declaration).peekable();
        while let Some(token) = tokens.next() {
            braces += i32::from(token == "{") - i32::from(token == "}");
            parentheses += i32::from(token == "(") - i32::from(token == ")");
            let may_declare = (braces == 0 || is_enum) && (parentheses == 0 || is_typedef);
            let next = tokens.peek().copied().unwrap_or_default();
            let is_head = ["{", "("].contains(&next) || is_typedef && next == ";";
            let is_keyword = token.ends_with("__") || ["enum", "struct", "union"].contains(&token);
            if may_declare && token.starts_with(is_in_word) && !is_keyword {
                let homes = self.homes.entry(token).or_default();
                if homes.is_empty() || is_head && parentheses == 0 {
                    homes.push(position);
                }
            }
        }
    }

    /// The declarations that `program` depends on, on one line.
    pub fn needed_by(&self, program: &str) -> String {
        let (mut needed, mut pending) = (BTreeSet::new(), vec![program]);
        while let Some(text) = pending.pop() {
            for &home in tokens(text).filter_map(|token| self.homes.get(token)).flatten() {
                if needed.insert(home) {
                    pending.push(self.declarations[home]);
                }
            }
        }
        needed.into_iter().map(|it| self.declarations[it]).collect::<String>().replace('\n', " ")
    }
}

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Words, and single characters.
fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let length = text.find(|it| !is_in_word(it)).unwrap_or(text.len()).max(1);
        let token;
        (token, text) = text.split_at_checked(length)?;
        Some(token)
    })
}

/// Each ends in a semicolon, or with the body of a function.
fn declarations(text: &str) -> Vec<&str> {
    let (mut depth, mut previous, mut is_function) = (0, ' ', false);
    let ends = |character: char| {
        if depth == 0 && character == '{' {
            is_function = previous == ')';
        }
        depth += i32::from(character == '{') - i32::from(character == '}');
        previous = if character.is_whitespace() { previous } else { character };
        depth == 0 && (character == ';' || character == '}' && is_function)
    };
    text.split_inclusive(ends).collect()
}
