//! The languages in which external verifiers take a program, and answer.

use seqc_ir::{Diagnostic, Outcome, Sequential, Sources, comment_text};

type Emit =
    fn(&Sequential, &Sources, header: &[String], int_bits: u8) -> Result<String, Diagnostic>;

/// A back end: it prints a program, and reads what its verifiers say of it.
pub struct Language {
    /// Of its files' names.
    pub ending: &'static str,
    /// Whether its files have only the executions whose `int` values fit `int_bits`.
    pub is_bit_precise: bool,
    /// Whether its files hold the axioms that a program leaves unstated.
    pub has_axioms: bool,
    /// Prints a file that starts with the lines of `header`. The error is a construct that it cannot express.
    pub emit: Emit,
    /// The outcome in a verifier's output, or `None` if that is not from any of its verifiers.
    pub recognize: fn(&str) -> Option<Outcome>,
    /// The name of the verifier that printed an output, and the outcome. That is unknown if it cannot be read.
    pub read: fn(&str) -> (&'static str, Outcome),
}

/// The comment that an emitted file starts with: the lines of `header`, then the commands that verify the file.
pub fn header_comment(header: &[String], commands: &[Vec<String>]) -> String {
    let runs = commands.iter().map(|words| format!("run: {}", words.join(" ")));
    let comment = |line: String| format!("// {}", comment_text(&line)).trim_end().to_owned() + "\n";
    header.iter().cloned().chain(runs).map(comment).collect()
}

/// The outcome for an `output` that is not from the `expected` verifiers.
pub fn unreadable(output: &str, expected: &str) -> Outcome {
    Outcome::Unknown(match output.trim() {
        "" => "the verifier's output is empty".to_owned(),
        _ => format!("the text cannot be read as the output of {expected}"),
    })
}

/// `outcome`, unless that is success and some line of `output` tells of a failure.
///
/// A failure is replayed, but a success is taken on trust. So this looks at every line, wherever it stands, and
/// does not depend on how a reader has understood the rest.
pub fn unless_contradicted(outcome: Outcome, output: &str, fails: fn(&str) -> bool) -> Outcome {
    match output.lines().map(str::trim).find(|line| outcome == Outcome::Holds && fails(line)) {
        Some(line) => Outcome::Unknown(format!(
            "the verifier reports both success and failure, as in `{line:.200}`"
        )),
        None => outcome,
    }
}
