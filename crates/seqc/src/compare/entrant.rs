//! Compiles the inputs and fixes the bounds that all schemes share.
//!
//! This is done for all inputs before anything is measured, so that mistakes show at once.

use std::slice;

use seqc_ir::Program;
use seqc_seqtrans::Tuning;

use super::Candidate;
use crate::reading::Reading;
use crate::report::{Bounds, unbounded_places, words};
use crate::subject::{Subject, has_int};
use crate::translate::DEFAULT_UNWIND;
use crate::verifier::Session;
use crate::{Diagnostics, Input, LoopUnwind, Observer, Options, Verifier};

/// A program that is ready for any scheme.
pub struct Entrant {
    pub subject: Subject,
    /// With its loops and recursion bounded.
    pub program: Program,
    /// All bounds in force but that on schedules.
    pub fixed: Bounds,
    pub session: Session,
    pub tuning: Tuning<'static>,
}

/// An input's name, and the program or why there is none.
type Named = (String, Result<Entrant, String>);

pub fn compile_all(
    candidates: Vec<Candidate>,
    options: &Options,
    verifier: Verifier,
    observer: &dyn Observer,
) -> Result<Vec<Named>, Diagnostics> {
    let mut all: Vec<Named> = Vec::new();
    let count = candidates.len();
    for Candidate { name, read } in candidates {
        observer.progress(&name);
        let entrant = read.and_then(|(input, own)| compile(&input, &own, verifier, observer));
        if observer.interrupted() {
            return Err(Diagnostics::message("interrupted"));
        }
        match entrant {
            Ok(entrant) => all.push((name, Ok(entrant))),
            Err(errors) if all.len() + 1 == count && entrants(&all).next().is_none() => {
                return Err(errors);
            }
            Err(errors) => {
                observer.warn(&errors);
                all.push((name, Err(first_message(&errors))));
            }
        }
    }

    let is_unused = |one: &&LoopUnwind| entrants(&all).all(|any| !any.fixed.loops.contains(one));
    match options.unwind_loops.iter().find(is_unused) {
        _ if all.is_empty() => Err(Diagnostics::message("there is no input to compare on")),
        Some(LoopUnwind { file, line, .. }) => Err(Diagnostics::message(format!(
            "--unwind-loop: no input has a loop that can run and starts at {file}:{line}"
        ))),
        None => Ok(all),
    }
}

fn entrants(all: &[Named]) -> impl Iterator<Item = &Entrant> {
    all.iter().filter_map(|(_, entrant)| entrant.as_ref().ok())
}

fn compile(
    input: &Input,
    options: &Options,
    verifier: Verifier,
    observer: &dyn Observer,
) -> Result<Entrant, Diagnostics> {
    let int_bits = verifier.is_bit_precise().then(|| options.int_bits());
    let subject = Subject::compile(input, Reading::of(options, observer)?, int_bits, observer)?;
    let context = &subject.context;
    for (span, name) in context.opaque.iter() {
        observer.note(&format!("`{name}`, called at {}, {}", context.place(*span), words::OPAQUE));
    }

    let mut loops = options.unwind_loops.clone();
    loops.retain(|one| subject.unwinding(None, slice::from_ref(one)).is_ok());
    let mut unwinding = subject.unwinding(options.unwind, &loops)?;
    unwinding.depth.get_or_insert(DEFAULT_UNWIND);
    let program = subject.bounded(&unwinding);
    let unwind = options.unwind.or_else(|| {
        let mut open = unbounded_places(&program).into_iter();
        let place = context.place(open.find(|place| !unwinding.loops.contains_key(place))?);
        observer.note(&format!(
            "using --unwind {DEFAULT_UNWIND} for all schemes, as {place} has no constant bound"
        ));
        Some(DEFAULT_UNWIND)
    });
    let int_bits = int_bits.filter(|_| has_int(&program));
    let fixed = Bounds {
        limit: None,
        unwind,
        loops,
        int_bits,
        store_buffer: subject.context.reading.store_buffer,
        part: None,
    };
    let tuning = Tuning { part: None, ..options.tuning()? };
    let session = Session::new(&Options { verifier: Some(verifier), ..options.clone() });
    Ok(Entrant { subject, program, fixed, session, tuning })
}

fn first_message(errors: &Diagnostics) -> String {
    let text = errors.to_string();
    text.lines().find_map(|line| line.strip_prefix("error: ")).unwrap_or_default().to_owned()
}
