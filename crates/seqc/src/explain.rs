//! `seqc explain` and `seqc replay`: results from what the user stored.

use std::path::Path;

use seqc_ir::Outcome;
use seqc_seqtrans::possible_cuts;

use crate::options::{MODULAR, scheme_named};
use crate::report::{Coverage, Finding, Method};
use crate::stored::{result, source_map};
use crate::subject::Subject;
use crate::{Diagnostics, Observer, Report, Silent, Target, prove, with_deep_stack};

/// Turns what a verifier printed for a translation into a result about the source.
///
/// `source_map` is [`Translation::source_map`](crate::Translation::source_map).
pub fn explain(
    source_map: &str,
    verifier_output: &str,
    observer: &dyn Observer,
) -> Result<Report, Diagnostics> {
    let map = source_map::read(source_map)?;
    with_deep_stack(|| {
        let subject = Subject::compile(&map.input, map.reading.clone(), None, &Silent)?;
        let (verifier, expected) = match map.target {
            Target::Boogie if seqc_backend_boogie::is_from_corral(verifier_output) => {
                ("corral", "Corral")
            }
            Target::Boogie => ("boogie", "Boogie or Corral"),
            Target::C => ("cbmc", "CBMC"),
        };
        let outcome =
            map.target.read(verifier_output).unwrap_or_else(|| match verifier_output.trim() {
                "" => Outcome::Unknown("the verifier's output is empty".to_owned()),
                _ => {
                    Outcome::Unknown(format!("the text cannot be read as the output of {expected}"))
                }
            });
        let finding = match outcome {
            _ if map.scheme == MODULAR => {
                prove::finding(&prove::obligations(&subject)?, outcome, map.target)
            }
            Outcome::Fails(records) => {
                subject.confirm(scheme_named(&map.scheme)?, &map.legend, &records, &|| {
                    observer.interrupted()
                })
            }
            Outcome::Holds => Finding::Bounded(coverage(&subject, &map)?),
            Outcome::Unknown(reason) => Finding::Unknown(reason),
        };
        let method =
            Method::Translation { scheme: map.scheme.clone(), verifier: verifier.to_owned() };
        Ok(Report::new(subject.context, method, map.bounds.clone(), finding))
    })
}

/// The verifier is not at hand to say which bounds were met, so any may have been.
fn coverage(subject: &Subject, map: &source_map::Contents) -> Result<Coverage, Diagnostics> {
    let mut unwinding = subject.unwinding(map.bounds.unwind, &map.bounds.loops)?;
    unwinding.constant_loops_in_full = map.constant_loops_in_full;
    let program = subject.bounded(&unwinding);
    Ok(Coverage::new(&program, [], possible_cuts(&program), false))
}

/// Runs the trace of a saved result, [`Report::to_json`], on the source as it is now.
///
/// Each file is looked for under the name that the result gives it, and then relative to `folder`.
pub fn replay(result: &str, folder: &Path, observer: &dyn Observer) -> Result<Report, Diagnostics> {
    let saved = result::read(result, folder)?;
    with_deep_stack(|| {
        let subject = Subject::compile(&saved.input, saved.reading, None, &Silent)?;
        let finding = subject.replay(saved.schedule, &|| observer.interrupted());
        Ok(Report::new(subject.context, saved.method, saved.bounds, finding))
    })
}
