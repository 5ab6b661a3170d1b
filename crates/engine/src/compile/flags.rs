//! Sorts a compiler's flags: the preprocessor gets some, others are harmless, and the rest are refused.

use std::path::Path;

use seqc_c_syntax::NO_CPP;

use super::harmless_flags::{WITH_VALUE, is_harmless};
use crate::Diagnostics;

/// Flags with a value, which is either attached or the next word.
const WITH_MACRO: [&str; 2] = ["-D", "-U"];
const WITH_FOLDER: [&str; 5] = ["-I", "-isystem", "-iquote", "-idirafter", "--sysroot="];
const WITH_FILE: [&str; 2] = ["-include", "-imacros"];
#[rustfmt::skip]
const PLAIN: &[&str] = &[
    "-pthread", "-nostdinc", "-ansi", "-undef", "-trigraphs", "-ffreestanding", "-fhosted", "-fgnu89-inline",
    "-fno-gnu89-inline", "-fopenmp", "-fno-openmp", "-fsanitize=address", "-fsanitize=thread", "-fPIC", "-fpic",
    "-fPIE", "-fpie", "-fno-PIC", "-fno-pic", "-fno-PIE", "-fno-pie", "-fstack-protector", "-fstack-protector-all",
    "-fstack-protector-strong", "-fno-stack-protector",
];

/// The starts of flags that define macros of the compiler's own, such as `__OPTIMIZE__`.
const DEFINING: [&str; 4] = ["-std=", "-O", "-march=", "-finput-charset="];
/// Likewise, after `-m` or `-mno-`: the extensions of x86.
#[rustfmt::skip]
const EXTENSIONS: &[&str] = &[
    "sse", "ssse3", "avx", "bmi", "cx16", "popcnt", "lzcnt", "aes", "pclmul", "fma", "rtm", "hle", "crc32", "3dnow",
    "abm", "adx", "amx", "clflushopt", "clwb", "f16c", "fsgsbase", "fxsr", "gfni", "mmx", "movbe", "prfchw", "rdrnd",
    "rdseed", "sahf", "sha", "shstk", "vaes", "vpclmulqdq", "waitpkg", "xop", "xsave",
];

/// Flags that a later one may undo.
struct Switch {
    on: &'static [&'static str],
    off: &'static [&'static str],
}

/// Those that make C mean something else than seqc takes it to.
const UNSUPPORTED: [Switch; 10] = [
    Switch {
        on: &["-funsigned-char", "-fno-signed-char"],
        off: &["-fsigned-char", "-fno-unsigned-char"],
    },
    Switch {
        on: &["-funsigned-bitfields", "-fno-signed-bitfields"],
        off: &["-fsigned-bitfields", "-fno-unsigned-bitfields"],
    },
    Switch { on: &["-fshort-enums"], off: &["-fno-short-enums"] },
    Switch { on: &["-fshort-wchar"], off: &["-fno-short-wchar"] },
    Switch { on: &["-fpack-struct"], off: &["-fno-pack-struct"] },
    Switch { on: &["-mms-bitfields"], off: &["-mno-ms-bitfields"] },
    Switch { on: &["-fms-extensions"], off: &["-fno-ms-extensions"] },
    Switch { on: &["-ftrapv"], off: &["-fno-trapv"] },
    Switch { on: &["-fnon-call-exceptions"], off: &["-fno-non-call-exceptions"] },
    Switch { on: &["-fmerge-all-constants"], off: &["-fno-merge-all-constants"] },
];

/// Those that the front end has to know of, each with its name in `#pragma GCC optimize`.
const DIALECTS: [(&str, Switch); 2] = [
    ("exceptions", Switch { on: &["-fexceptions"], off: &["-fno-exceptions"] }),
    (
        "fast-math",
        Switch {
            on: &[
                "-Ofast",
                "-ffast-math",
                "-funsafe-math-optimizations",
                "-ffinite-math-only",
                "-fassociative-math",
                "-freciprocal-math",
                "-fno-signed-zeros",
            ],
            off: &["-fno-fast-math"],
        },
    ),
];

const NARROW: Switch = Switch { on: &["-m32"], off: &["-m64"] };

impl Switch {
    fn has(&self, word: &str) -> bool {
        self.on.iter().chain(self.off).any(|flag| word.starts_with(flag))
    }

    /// The flag that leaves it on. Of flags that contradict each other, the last counts.
    fn set_by<'w>(&self, words: &'w [String]) -> Option<&'w String> {
        let last = words.iter().rfind(|word| self.has(word));
        last.filter(|word| self.on.iter().any(|flag| word.starts_with(flag)))
    }
}

/// gcc's long spellings, whose value follows `=` or is the next word.
const LONG: [(&str, &str); 12] = [
    ("--define-macro", "-D"),
    ("--undefine-macro", "-U"),
    ("--include-directory", "-I"),
    ("--include-directory-after", "-idirafter"),
    ("--include", "-include"),
    ("--imacros", "-imacros"),
    ("--sysroot", "--sysroot="),
    ("--std", "-std="),
    ("-isysroot", "--sysroot="),
    ("--language", "-x"),
    ("-x", "-x"),
    ("-target", "--target="),
];

/// The flags among `words` that decide what the preprocessed text is, one word each. Relative paths are taken
/// to start at `folder`. No other flag passes, so a stored command cannot load a plug-in or write a file.
pub fn for_preprocessor(words: &[String], folder: &Path) -> Vec<String> {
    split(words, folder).0
}

/// A flag among `words` that may make the program mean something else than seqc takes it to.
fn unsupported(words: &[String]) -> Option<String> {
    let rest = split(words, Path::new("")).1;
    let is_known = |word: &String| {
        !word.starts_with(['-', '@'])
            || is_harmless(word)
            || UNSUPPORTED.iter().any(|it| it.has(word))
    };
    let known = UNSUPPORTED.iter().find_map(|switch| switch.set_by(&rest));
    known.or(rest.iter().find(|word| !is_known(word))).cloned()
}

/// Fails unless seqc can follow all the flags with which `file` is compiled.
pub fn refuse_unsupported(file: &str, words: &[String]) -> Result<(), Diagnostics> {
    let message = match unsupported(words) {
        None => return Ok(()),
        Some(_) if selects_cpp(words) => {
            format!("`{file}` is compiled as C++, and {NO_CPP}")
        }
        Some(flag) => format!("`{file}` is compiled with {flag}, which seqc does not model"),
    };
    Err(Diagnostics::message(message))
}

/// Whether the flags have a file compiled as C++, whatever its name.
pub fn selects_cpp(words: &[String]) -> bool {
    split(words, Path::new("")).1.iter().any(|flag| flag.starts_with("-xc++"))
}

/// Whether the flags are for i386.
pub fn is_32_bit(words: &[String]) -> bool {
    NARROW.set_by(words).is_some()
}

/// The lines by which preprocessed text keeps what these flags say of its meaning.
pub fn as_pragmas(words: &[String]) -> String {
    let set = DIALECTS.iter().filter(|(_, switch)| switch.set_by(words).is_some());
    set.map(|(name, _)| format!("#pragma GCC optimize (\"{name}\")\n")).collect()
}

/// The flags for the preprocessor, and the other words.
fn split(words: &[String], folder: &Path) -> (Vec<String>, Vec<String>) {
    let (mut words, mut kept, mut rest) =
        (in_short_spelling(words).into_iter(), Vec::new(), Vec::new());
    while let Some(word) = words.next() {
        if PLAIN.contains(&word.as_str()) || defines_macros(&word) {
            kept.push(word);
            continue;
        }
        // A build names a precompiled header's source too, so `-include-pch` is among them.
        if WITH_VALUE.contains(&word.as_str()) {
            words.next();
            continue;
        }
        let mut known = WITH_MACRO.iter().chain(&WITH_FOLDER).chain(&WITH_FILE);
        let Some(flag) = known.find(|flag| word.starts_with(**flag)) else {
            rest.push(word);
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
    (kept, rest)
}

fn defines_macros(word: &str) -> bool {
    let extension = word.strip_prefix("-mno-").or(word.strip_prefix("-m"));
    DEFINING.iter().any(|start| word.starts_with(start))
        || DIALECTS
            .iter()
            .any(|(_, switch)| switch.on.contains(&word) || switch.off.contains(&word))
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
            "-Xlinker" => own.extend(words.next().map(|it| format!("-Wl,{it}"))),
            "-Xassembler" | "-mllvm" => _ = words.next(),
            "-fsanitize" => own.extend(
                value.iter().flat_map(|list| list.split(',')).map(|it| format!("{name}={it}")),
            ),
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
    fn a_flag_is_known_or_refused() {
        let unsupported = |flags| unsupported(&shlex::split(flags).unwrap());
        for flags in [
            "/usr/bin/cc -DX -I inc -O3 -g3 -fPIC -fvisibility=hidden -Wall -Werror=format -MD -MT x.o -MF x.d -o x.o -c x.c",
            "cc -fdiagnostics-color=always -pipe -pthread -flto=auto -fno-strict-aliasing -MQ x.o -x c -fsanitize=address,undefined",
            "gcc -fexceptions -grecord-gcc-switches -Wp,-D_FORTIFY_SOURCE=2,-MD,x.d -specs=/usr/lib/rpm/redhat/redhat-hardened-cc1",
            "gcc -m64 -mtune=generic -fstack-clash-protection -fcf-protection -mno-omit-leaf-frame-pointer --param a=1",
            "clang -target x86_64-linux-gnu -Xclang -include-pch -Xclang a.pch -ftrapv -fno-trapv -Xlinker --as-needed -lm",
        ] {
            assert_eq!(unsupported(flags), None, "{flags}");
        }
        for flag in [
            "-ftrapv",
            "-fpack-struct=2",
            "-fplugin=p.so",
            "-fsingle-precision-constant",
            "-fexec-charset=IBM1047",
            "-mx32",
            "-malign-double",
            "-mfpmath=387",
            "-xc++",
            "--target=aarch64-linux-gnu",
            "-Wl,--wrap=malloc",
            "-specs=my.specs",
            "-finstrument-functions",
            "-fnew-in-gcc-99",
            "-iwithprefix",
            "-traditional-cpp",
        ] {
            assert_eq!(unsupported(flag).as_deref(), Some(flag));
        }
    }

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
