//! Reads what a verifier printed. Its exit status says nothing: it is 0 even after a parse error.

mod boogie;
mod corral;
mod model;
mod records;

use seqc_ir::Outcome;
use seqc_verifier::unless_contradicted;

/// What the tools print, anywhere in a line, when they cannot load the file.
const REJECTIONS: [&str; 7] = [
    "Error opening file \"",
    "Input files must be BoogiePL programs",
    "parse errors detected",
    "name resolution errors detected",
    "type checking errors detected",
    "Parse errors in",
    "Cannot typecheck",
];

/// What they print when the solver fails them, after which Boogie may still print a verdict.
const SOLVER_FAILURES: [&str; 5] = [
    "Prover error",
    "ProverException",
    "unexpected prover output",
    "Prover died",
    "Z3 ran out of resources",
];

/// Boogie 2 sets this option, which z3 has renamed. z3 complains and carries on.
const HARMLESS_COMPLAINT: &str = "unknown parameter 'model_compress'";

/// The outcome that the standard output of a [`command`](crate::command) gives, or `None` if the
/// text is not from Boogie or Corral.
pub fn read(stdout: &str) -> Option<Outcome> {
    let lines: Vec<&str> = stdout.lines().map(str::trim).collect();
    let outcome = if let Some(reason) = malfunction(&lines) {
        Err(reason)
    } else if is_from_corral(stdout) {
        corral::outcome(&lines)
    } else if lines.iter().copied().any(boogie::is_own) {
        boogie::outcome(&lines)
    } else {
        return None;
    };
    let fails = |line: &str| boogie::tells_of_failure(line) || corral::tells_of_failure(line);
    Some(unless_contradicted(outcome.unwrap_or_else(Outcome::Unknown), stdout, fails))
}

/// Whether the text is Corral's, and not Boogie's.
pub fn is_from_corral(stdout: &str) -> bool {
    stdout.lines().map(str::trim).any(corral::is_own)
}

fn no_verdict(tool: &str, lines: &[&str]) -> String {
    let last = lines.iter().rfind(|line| !line.is_empty()).unwrap_or(&"");
    format!("{tool}'s output ends without a verdict, at: {last}")
}

fn malfunction(lines: &[&str]) -> Option<String> {
    let find = |phrases: &[&str]| {
        let mut lines = lines.iter().filter(|line| !line.contains(HARMLESS_COMPLAINT));
        lines.find(|line| phrases.iter().any(|phrase| line.contains(phrase)))
    };
    if let Some(rejection) = find(&REJECTIONS) {
        let cause = find(&["): error", "): Error"]).unwrap_or(rejection);
        return Some(format!("the verifier rejected the file: {cause}"));
    }
    find(&SOLVER_FAILURES).map(|line| format!("the verifier's solver failed: {line}"))
}
