//! `seqc prove`, and the translation that it runs.

use seqc_ir::Outcome;
use seqc_seqtrans::Legend;
use seqc_seqtrans::modular::{self, Obligations};

use crate::input::Language;
use crate::observer::Clock;
use crate::options::{MODULAR, name_of};
use crate::reading::Reading;
use crate::report::{Bounds, Coverage, Finding, Method, Proof};
use crate::stored::source_map;
use crate::subject::Subject;
use crate::translate::header;
use crate::verifier::{Answer, Session};
use crate::{
    Diagnostics, Input, Observer, Options, Property, Report, Target, Translation, Verifier,
    with_deep_stack,
};

const PROVED: [Property; 2] = [Property::Assert, Property::Runtime];

/// Has Boogie prove that no execution of a `.cp` program, with any number of tasks, fails an assertion or a
/// run-time check. The verdict is `safe` or `unknown`.
pub fn prove(
    input: &Input,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Report, Diagnostics> {
    with_deep_stack(|| {
        let clock = Clock::start(observer).limited_to(options.timeout);
        let subject = compile(input, options, observer)?;
        let obligations = obligations(&subject)?;
        let session =
            Session::new(&Options { verifier: Some(Verifier::Boogie), ..options.clone() });
        observer.progress("the proof");
        let answer =
            session.ask(&obligations.program, subject.sources(), observer, &|| clock.is_up());
        let finding = match answer.map_err(|error| subject.error(error))? {
            Answer::Given { outcome, .. } => finding(&obligations, outcome, Target::Boogie),
            Answer::TooLarge(reason) => Finding::Unknown(reason),
            Answer::Stopped => Finding::Unknown(clock.reason()),
        };
        let method = Method::Translation {
            scheme: MODULAR.to_owned(),
            verifier: name_of(&Verifier::Boogie),
        };
        Ok(Report::new(subject.context, method, Bounds::default(), finding))
    })
}

pub fn translate(
    input: &Input,
    options: &Options,
    target: Target,
    observer: &dyn Observer,
) -> Result<Translation, Diagnostics> {
    with_deep_stack(|| {
        let subject = compile(input, options, observer)?;
        let program = obligations(&subject)?.program;
        let bounds = Bounds {
            int_bits: target.is_bit_precise().then(|| options.int_bits()),
            ..Bounds::default()
        };
        let header = header(&subject.context, MODULAR, &bounds);
        let text = target.emit(&program, subject.sources(), &header, options.int_bits());
        let text = text.map_err(|error| subject.error(error))?;
        let source_map = source_map::Contents {
            input: input.clone(),
            reading: subject.context.reading,
            target,
            scheme: MODULAR.to_owned(),
            bounds,
            constant_loops_in_full: false,
            legend: Legend::default(),
        };
        Ok(Translation { text, source_map: source_map.into() })
    })
}

fn compile(
    input: &Input,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Subject, Diagnostics> {
    let unproved = options.properties.iter().find(|property| !PROVED.contains(property));
    let has_bound = options.limit()?.is_some()
        || options.unwind.is_some()
        || !options.unwind_loops.is_empty()
        || options.part.is_some();
    let refusal = match unproved {
        _ if input.files.iter().any(|file| file.language != Language::Cp) => {
            "a proof needs a .cp program, which can state relies".to_owned()
        }
        Some(property) => {
            format!("a proof covers `assert` and `runtime`, and not `{}`", name_of(property))
        }
        None if !options.memory_model.is_sc() => "a proof needs --memory-model sc".to_owned(),
        None if has_bound => "a proof covers every execution, so it takes no bound".to_owned(),
        None => {
            let options = Options { properties: PROVED.into(), ..options.clone() };
            return Subject::compile(input, Reading::of(&options, observer)?, None, observer);
        }
    };
    Err(Diagnostics::message(refusal))
}

pub fn obligations(subject: &Subject) -> Result<Obligations, Diagnostics> {
    modular::obligations(&subject.program).map_err(|error| subject.error(error))
}

pub fn finding(obligations: &Obligations, outcome: Outcome, target: Target) -> Finding {
    match outcome {
        // C has only so many integers, and so only so many tasks.
        Outcome::Holds if target.is_bit_precise() => Finding::Bounded(Coverage::default()),
        Outcome::Holds => Finding::Safe(Proof::Modular, Coverage::default()),
        Outcome::Fails(records) => match obligations.unproved(&records) {
            Ok(unproved) => Finding::Unproved(Box::new(unproved)),
            Err(misread) => Finding::Unknown(format!("the proof failed, and {misread}")),
        },
        Outcome::Unknown(reason) => Finding::Unknown(reason),
    }
}
