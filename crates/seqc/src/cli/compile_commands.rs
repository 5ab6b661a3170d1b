//! Reads a `compile_commands.json`, which says how a build compiles each file.

use std::path::{Path, PathBuf};
use std::{env, fs};

use itertools::Itertools;
use seqc_engine::input::{Language, is_cpp, read_data, refuse_cpp};
use seqc_engine::{Diagnostics, for_preprocessor, is_32_bit, refuse_unsupported, selects_cpp};
use serde::Deserialize;

use super::terminal::Terminal;

pub const FILE_NAME: &str = "compile_commands.json";

/// Files of flags may name others, and so themselves.
const MAX_RESPONSE_FILES: usize = 100;

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
    output: Option<String>,
}

/// How one file is compiled.
struct Compilation {
    file: PathBuf,
    folder: PathBuf,
    words: Vec<String>,
    /// The object file, which tells what the file is compiled for.
    output: String,
}

pub struct Database {
    path: PathBuf,
    /// Of the C files alone.
    compilations: Vec<Compilation>,
    cpp_files: Vec<PathBuf>,
}

impl Database {
    /// `path` is the file or its folder.
    pub fn read(path: &Path) -> Result<Database, Diagnostics> {
        let path = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
        let malformed = |cause: String| {
            Diagnostics::message(format!(
                "`{}` is no compilation database: {cause}",
                path.display()
            ))
        };
        let entries: Vec<Entry> = serde_json::from_str(&read_data(&path)?)
            .map_err(|error| malformed(error.to_string()))?;
        let (mut compilations, mut cpp_files) = (Vec::new(), Vec::new());
        for Entry { directory, file, arguments, command, output } in entries {
            let folder = shortened(&path.with_file_name("").join(directory));
            let file = as_compiled(&folder.join(file));
            let words = arguments.or_else(|| shlex::split(&command?)).ok_or_else(|| {
                malformed(format!("the command for `{}` cannot be read", file.display()))
            })?;
            if Language::of(&file) == Some(Language::C) {
                let named = words.iter().skip_while(|word| *word != "-o").nth(1).cloned();
                let output = output.or(named).unwrap_or_default();
                compilations.push(Compilation { file, folder, words, output });
            } else if is_cpp(&file) {
                cpp_files.push(file);
            }
        }
        if compilations.is_empty() {
            cpp_files.iter().try_for_each(|file| refuse_cpp(file))?;
            return Err(Diagnostics::message(format!("`{}` lists no C file", path.display())));
        }
        Ok(Database { path, compilations, cpp_files })
    }

    /// Each C file once, in the order listed, but for those with one of `excluded` in their path.
    pub fn files(
        &self,
        excluded: &[String],
        terminal: &Terminal,
    ) -> Result<Vec<PathBuf>, Diagnostics> {
        let has = |file: &Path, text: &String| file.to_string_lossy().contains(text);
        let is_kept = |file: &&PathBuf| !excluded.iter().any(|text| has(file, text));
        let is_c =
            |file: &&PathBuf| self.commands_for(file).iter().any(|it| !selects_cpp(&it.words));
        let (c_files, mut cpp_files): (Vec<_>, Vec<_>) =
            self.compilations.iter().map(|it| &it.file).unique().partition(is_c);
        cpp_files.extend(&self.cpp_files);
        let all = || c_files.iter().chain(&cpp_files);
        if let Some(text) = excluded.iter().find(|text| !all().any(|file| has(file, text))) {
            let database = self.path.display();
            return Err(Diagnostics::message(format!(
                "--exclude names `{text}`, which is in the path of no file in `{database}`"
            )));
        }
        if let [first, rest @ ..] = &cpp_files.into_iter().filter(is_kept).collect_vec()[..] {
            let others = if rest.is_empty() {
                "is".to_owned()
            } else {
                format!("and {} more are", rest.len())
            };
            terminal.note(&format!(
                "seqc does not read C++, so `{}` {others} left out",
                first.display()
            ));
        }
        Ok(c_files.into_iter().filter(is_kept).cloned().collect())
    }

    pub fn lists(&self, file: &Path) -> bool {
        !self.commands_for(file).is_empty()
    }

    /// The commands for a file, by the name that the build gives it, or else by any other of its names.
    fn commands_for(&self, file: &Path) -> Vec<&Compilation> {
        let by = |name: fn(&Path) -> PathBuf| {
            let wanted = name(file);
            self.compilations.iter().filter(|it| name(&it.file) == wanted).collect_vec()
        };
        Some(by(as_compiled)).filter(|found| !found.is_empty()).unwrap_or_else(|| by(shortened))
    }

    /// How `file` is compiled. If that is in several ways, the first counts whose output has one of `targets` in its name.
    /// Without targets it is the very first, and `unchosen` is told of the ways.
    pub fn find(
        &self,
        file: &Path,
        targets: &[String],
        unchosen: &mut Vec<String>,
    ) -> Result<CompileSettings, Diagnostics> {
        let commands = self.commands_for(file);
        let chosen =
            commands.iter().find(|it| targets.iter().any(|target| it.output.contains(target)));
        let (database, name) = (self.path.display(), file.display());
        let Some(command) = chosen.or(commands.first()) else {
            return Err(Diagnostics::message(format!("`{database}` has no command for `{name}`")));
        };
        let mut settings = command.read()?;
        if chosen.is_none()
            && commands.iter().any(|other| other.read().ok().as_ref() != Some(&settings))
        {
            let outputs = commands.iter().map(|it| format!("`{}`", it.output)).join(", ");
            let message = format!("`{name}` is compiled with different flags for {outputs}");
            match targets {
                [] => unchosen.push(message),
                _ => {
                    return Err(Diagnostics::message(format!(
                        "{message}, and --build-target names none of them"
                    )));
                }
            }
        }
        if settings.file == as_compiled(file) {
            settings.file = file.to_owned();
        }
        Ok(settings)
    }
}

/// What a command says of the program.
#[derive(PartialEq)]
pub struct CompileSettings {
    /// The name beside which the compiler looks for headers.
    pub file: PathBuf,
    /// For the preprocessor.
    pub flags: Vec<String>,
    pub is_32_bit: bool,
}

impl Compilation {
    fn read(&self) -> Result<CompileSettings, Diagnostics> {
        let mut words = self.with_response_files()?;
        // `g++` takes a `.c` file for C++.
        if words.first().is_some_and(|compiler| compiler.ends_with("++"))
            && !words.iter().any(|it| it.starts_with("-x"))
        {
            words.push("-xc++".to_owned());
        }
        refuse_unsupported(&self.file.display().to_string(), &words)?;
        let (flags, is_32_bit) = (for_preprocessor(&words, &self.folder), is_32_bit(&words));
        Ok(CompileSettings { file: self.file.clone(), flags, is_32_bit })
    }

    /// The command, with each `@FILE` replaced by the words in that file.
    fn with_response_files(&self) -> Result<Vec<String>, Diagnostics> {
        let mut words = self.words.clone();
        for _ in 0..=MAX_RESPONSE_FILES {
            let Some(at) = words.iter().position(|word| word.starts_with('@')) else {
                return Ok(words);
            };
            let path = self.folder.join(&words[at][1..]);
            let unreadable =
                || Diagnostics::message(format!("a quote in `{}` is never closed", path.display()));
            words.splice(
                at..=at,
                shlex::split(&read_data(&path)?.replace("\r\n", "\n")).ok_or_else(unreadable)?,
            );
        }
        let file = self.file.display();
        Err(Diagnostics::message(format!(
            "the command for `{file}` reads more than {MAX_RESPONSE_FILES} files of flags"
        )))
    }
}

/// [`shortened`], but a file that is itself a link stays one: its headers are beside the link.
fn as_compiled(path: &Path) -> PathBuf {
    let folder = Path::new(".").join(path).with_file_name(".");
    path.file_name().map_or(path.to_owned(), |name| shortened(&folder).join(name))
}

/// The one name of a file: with no links or `..`, and relative if it is under the current folder.
fn shortened(path: &Path) -> PathBuf {
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let relative = env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok());
    relative.unwrap_or(&path).to_owned()
}
