//! Non-termination has a translation of its own, so beside other properties it takes a second run.

use std::time::Instant;

use crate::observer::Unwarned;
use crate::{Diagnostics, Observer, Options, Property, Report, Verdict};

pub fn look_in_turn(
    options: &Options,
    observer: &dyn Observer,
    look: impl Fn(&Options, &dyn Observer) -> Result<Report, Diagnostics>,
) -> Result<Report, Diagnostics> {
    let (endless, others): (Vec<Property>, Vec<Property>) =
        options.properties.iter().partition(|&&it| it == Property::Nontermination);
    if endless.is_empty() || others.is_empty() || !options.memory_model.is_sc() {
        return look(options, observer);
    }

    let (started, preempt) = (Instant::now(), options.preempt || others.contains(&Property::Race));
    let timeout = options.timeout.map(|time| time / 2);
    let first = look(&Options { properties: others, timeout, ..options.clone() }, observer)?;
    if first.verdict() == Verdict::Bug {
        return Ok(first);
    }
    let timeout = options.timeout.map(|time| time.saturating_sub(started.elapsed()));
    let keep = options.keep.as_ref().map(|folder| folder.join("nontermination"));
    let options = Options { properties: endless, preempt, timeout, keep, ..options.clone() };
    let second = look(&options, &Unwarned(observer))?;
    Ok(match (first.verdict(), second.verdict()) {
        (_, Verdict::Bug) => second,
        (Verdict::Safe, Verdict::Bounded | Verdict::Unknown)
        | (Verdict::Bounded, Verdict::Unknown) => second.beside(first),
        _ => first.beside(second),
    })
}
