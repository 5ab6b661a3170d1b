//! Which of a compiler's flags the preprocessor gets.

use std::path::Path;

/// Flags with a value, which is either attached or the next word.
const WITH_MACRO: [&str; 2] = ["-D", "-U"];
const WITH_FOLDER: [&str; 6] =
    ["-I", "-isystem", "-iquote", "-idirafter", "--sysroot=", "--sysroot"];
const WITH_FILE: [&str; 2] = ["-include", "-imacros"];
const PLAIN: [&str; 4] = ["-pthread", "-nostdinc", "-ansi", "-undef"];

/// The flags among `words` that decide what the preprocessed text is, one word each. Relative paths are taken
/// to start at `folder`. No other flag passes, so a stored command cannot load a plug-in or write a file.
pub fn for_preprocessor(words: &[String], folder: &Path) -> Vec<String> {
    let (mut words, mut kept) = (words.iter().filter(|word| *word != "-Xclang"), Vec::new());
    while let Some(word) = words.next() {
        if PLAIN.contains(&word.as_str()) || word.starts_with("-std=") {
            kept.push(word.clone());
        }
        // A build names a precompiled header's source too.
        let mut known = WITH_MACRO.iter().chain(&WITH_FOLDER).chain(&WITH_FILE);
        let Some(flag) = known.find(|flag| word.starts_with(**flag) && word != "-include-pch")
        else {
            continue;
        };
        let attached = Some(&word[flag.len()..]).filter(|value| !value.is_empty());
        let Some(value) = attached.or_else(|| words.next().map(String::as_str)) else { break };
        let path = folder.join(value);
        let is_path = WITH_FOLDER.contains(flag) || WITH_FILE.contains(flag) && path.exists();
        let flag = if *flag == "--sysroot" { "--sysroot=" } else { flag };
        match is_path {
            _ if value.is_empty() => {}
            true => kept.push(format!("{flag}{}", path.display())),
            false => kept.push(format!("{flag}{value}")),
        }
    }
    kept
}
