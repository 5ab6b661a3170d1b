//! Which of a compiler's flags the preprocessor gets.

use std::path::Path;

/// Flags with a value, which is either attached or the next word.
const WITH_MACRO: [&str; 2] = ["-D", "-U"];
const WITH_FOLDER: [&str; 5] = ["-I", "-isystem", "-iquote", "-idirafter", "--sysroot="];
const WITH_FILE: [&str; 2] = ["-include", "-imacros"];
const PLAIN: [&str; 4] = ["-pthread", "-nostdinc", "-ansi", "-undef"];

/// The starts of flags that define macros of the compiler's own, such as `__OPTIMIZE__`.
const DEFINING: [&str; 3] = ["-std=", "-O", "-march="];
/// Likewise, after `-m` or `-mno-`: the extensions of x86 that portable code tests for.
const EXTENSIONS: [&str; 13] = [
    "sse", "ssse3", "avx", "bmi", "cx16", "popcnt", "lzcnt", "aes", "pclmul", "fma", "rtm", "hle",
    "crc32",
];

/// gcc's long spellings, whose value follows `=` or is the next word.
const LONG: [(&str, &str); 8] = [
    ("--define-macro", "-D"),
    ("--undefine-macro", "-U"),
    ("--include-directory", "-I"),
    ("--include-directory-after", "-idirafter"),
    ("--include", "-include"),
    ("--imacros", "-imacros"),
    ("--sysroot", "--sysroot="),
    ("--std", "-std="),
];

/// The flags among `words` that decide what the preprocessed text is, one word each. Relative paths are taken
/// to start at `folder`. No other flag passes, so a stored command cannot load a plug-in or write a file.
pub fn for_preprocessor(words: &[String], folder: &Path) -> Vec<String> {
    let (mut words, mut kept) = (in_short_spelling(words).into_iter(), Vec::new());
    while let Some(word) = words.next() {
        if PLAIN.contains(&word.as_str()) || defines_macros(&word) {
            kept.push(word);
            continue;
        }
        // A build names a precompiled header's source too.
        let mut known = WITH_MACRO.iter().chain(&WITH_FOLDER).chain(&WITH_FILE);
        let Some(flag) = known.find(|flag| word.starts_with(**flag) && word != "-include-pch")
        else {
            continue;
        };
        let attached = Some(word[flag.len()..].to_owned()).filter(|value| !value.is_empty());
        let Some(value) = attached.or_else(|| words.next()) else { break };
        let path = folder.join(&value);
        let is_path = WITH_FOLDER.contains(flag) || WITH_FILE.contains(flag) && path.exists();
        match is_path {
            _ if value.is_empty() => {}
            true => kept.push(format!("{flag}{}", path.display())),
            false => kept.push(format!("{flag}{value}")),
        }
    }
    kept
}

fn defines_macros(word: &str) -> bool {
    let extension = word.strip_prefix("-mno-").or(word.strip_prefix("-m"));
    DEFINING.iter().any(|start| word.starts_with(start))
        || extension.is_some_and(|name| EXTENSIONS.iter().any(|start| name.starts_with(start)))
}

/// Each flag as the preprocessor itself would be given it, and in that order: the compiler puts last those that it
/// only hands on.
fn in_short_spelling(words: &[String]) -> Vec<String> {
    let (mut words, mut own, mut handed_on) = (words.iter().cloned(), Vec::new(), Vec::new());
    while let Some(word) = words.next() {
        let (name, value) =
            word.split_once('=').map_or((&*word, None), |(name, value)| (name, Some(value)));
        match name {
            _ if let Some(list) = word.strip_prefix("-Wp,") => {
                handed_on.extend(list.split(',').map(str::to_owned))
            }
            "-Xpreprocessor" | "-Xclang" => handed_on.extend(words.next()),
            // What follows is another tool's, even if it looks like one of ours.
            "-Xlinker" | "-Xassembler" | "-mllvm" => _ = words.next(),
            _ if let Some((_, short)) = LONG.iter().find(|(long, _)| *long == name) => {
                own.extend(
                    value
                        .map(str::to_owned)
                        .or_else(|| words.next())
                        .map(|it| format!("{short}{it}")),
                );
            }
            _ => own.push(word),
        }
    }
    [own, handed_on].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_comes_to_one_word_that_stays_as_it_is() {
        for (given, expected) in [
            ("cc -c x.c -o x.o -Wall -g -MD -MF x.d -fplugin=p.so -Xlinker -O1", ""),
            (
                "-D A=1 --define-macro=B=2 --define-macro C --undefine-macro=D",
                "-DA=1 -DB=2 -DC -UD",
            ),
            ("-Wp,-DA,-MD,x.d -Xpreprocessor -U -Xpreprocessor B -UA", "-UA -DA -UB"),
            (
                "--include=a.h --include-directory inc --sysroot root",
                "-includea.h -I/b/inc --sysroot=/b/root",
            ),
            (
                "-O2 -march=x86-64-v2 -mcx16 -mno-avx2 -m64 --std c11",
                "-O2 -march=x86-64-v2 -mcx16 -mno-avx2 -std=c11",
            ),
            ("-Xclang -include-pch -Xclang a.pch -Xclang -include -Xclang a.h", "-includea.h"),
        ] {
            let kept = for_preprocessor(&shlex::split(given).unwrap(), Path::new("/b"));
            assert_eq!(kept.join(" "), expected);
            assert_eq!(for_preprocessor(&kept, Path::new("")), kept);
        }
    }
}
