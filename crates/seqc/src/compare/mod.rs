//! `seqc compare`: every scheme on the same programs, with the same verifier and the same other bounds.

mod data;
mod entrant;
mod measure;
mod plot;
mod table;

use std::fmt;
use std::time::Duration;

use indexmap::IndexSet;
use seqc_seqtrans::{BoundKind, SCHEMES, Scheme};

use self::entrant::Entrant;
use self::measure::{Cell, Ending};
use crate::observer::Clock;
use crate::options::{Limit, MAX_LIMIT, flag_of, scheme_named};
use crate::report::Bounds;
use crate::{Diagnostics, Input, Observer, Options, Property, Verifier, with_deep_stack};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// How each scheme fared on each input. [`fmt::Display`] gives the table.
#[derive(Clone, Debug)]
pub struct Comparison {
    verifier: Verifier,
    timeout: Duration,
    entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
struct Entry {
    name: String,
    /// The error is why the input was refused.
    results: Result<Results, String>,
}

#[derive(Clone, Debug)]
struct Results {
    properties: Vec<Property>,
    /// The bounds that all schemes share.
    fixed: Bounds,
    cells: Vec<Cell>,
}

/// Raises the bound of each of the named `schemes` on each input, until it shows a bug. No names mean all schemes.
///
/// In `options`, the bounds on schedules are the largest to try, and several may be given. The timeout is for
/// one scheme on one input. An input that does not compile goes to [`Observer::warn`] and is marked in the
/// result; it is an error only if no input is left.
///
/// ```
/// let input = seqc::Input::new("race.cp", "
///     var x: int := 0
///     proc writer() begin x := 1 end
///     proc main() begin post writer(); yield; assert x = 0 end");
/// let options = seqc::Options::default();
///
/// let comparison = seqc::compare(&[input], &["lazy", "delay"], &options, &seqc::Silent)?;
/// assert!(comparison.to_csv().contains("race.cp,lazy,builtin,bug,bug,rounds,2,"));
/// # Ok::<(), seqc::Diagnostics>(())
/// ```
pub fn compare(
    inputs: &[Input],
    schemes: &[&str],
    options: &Options,
    observer: &dyn Observer,
) -> Result<Comparison, Diagnostics> {
    let candidate = |input: &Input| Candidate {
        name: Vec::from_iter(input.names()).join(" "),
        read: Ok((input.clone(), options.clone())),
    };
    Plan::new(schemes, options, None)?.run(inputs.iter().map(candidate).collect(), observer)
}

/// An input as it was read, with the options that its own files complete.
pub struct Candidate {
    pub name: String,
    pub read: Result<(Input, Options), Diagnostics>,
}

/// What is to be run on every input.
pub struct Plan<'a> {
    /// Each with the largest bound to try.
    schemes: Vec<(&'static Scheme, u32)>,
    options: &'a Options,
}

impl<'a> Plan<'a> {
    /// `max_bound` caps the kinds of bound that `options` does not.
    pub fn new(
        names: &[&str],
        options: &'a Options,
        max_bound: Option<u32>,
    ) -> Result<Plan<'a>, Diagnostics> {
        let named = names.iter().copied().chain(options.scheme.as_deref());
        let mut named: IndexSet<&str> = named.collect();
        if named.is_empty() {
            named.extend(SCHEMES.iter().map(|scheme| scheme.name));
        }
        let schemes: Vec<&Scheme> =
            named.into_iter().map(scheme_named).collect::<Result<_, _>>()?;

        let caps = caps(options)?;
        let is_used = |kind: BoundKind| schemes.iter().any(|scheme| scheme.bound == kind);
        if let Some(unused) = caps.iter().find(|cap| !is_used(cap.kind)) {
            let flag = flag_of(unused.kind);
            return Err(Diagnostics::message(format!(
                "none of the schemes has a use for --{flag}"
            )));
        }
        let capped = |scheme: &'static Scheme| {
            let own = caps.iter().find(|cap| cap.kind == scheme.bound).map(|cap| cap.value);
            (scheme, own.or(max_bound).unwrap_or(MAX_LIMIT))
        };
        Ok(Plan { schemes: schemes.into_iter().map(capped).collect(), options })
    }

    pub fn run(
        &self,
        candidates: Vec<Candidate>,
        observer: &dyn Observer,
    ) -> Result<Comparison, Diagnostics> {
        let verifier = self.options.verifier.unwrap_or(Verifier::Builtin);
        let timeout = self.options.timeout.unwrap_or(DEFAULT_TIMEOUT);
        with_deep_stack(|| {
            let entrants = entrant::compile_all(candidates, self.options, verifier, observer)?;
            let count = entrants.len();
            let entries = entrants.into_iter().enumerate().map(|(index, (name, entrant))| {
                let title = format!("[{}/{count}] {name}", index + 1);
                let results =
                    entrant.map(|entrant| self.results(entrant, &title, timeout, observer));
                Entry { name, results }
            });
            let entries = entries.collect();
            if observer.interrupted() {
                return Err(Diagnostics::message("interrupted"));
            }
            Ok(Comparison { verifier, timeout, entries })
        })
    }

    /// One scheme runs at a time, so that none slows another down.
    fn results(
        &self,
        entrant: Entrant,
        title: &str,
        timeout: Duration,
        observer: &dyn Observer,
    ) -> Results {
        let cells = self.schemes.iter().map(|&(scheme, cap)| {
            let clock = Clock::start(observer).limited_to(Some(timeout));
            measure::raise(&entrant, scheme, cap, title, clock)
        });
        let cells = cells.collect();
        Results {
            properties: entrant.subject.context.reading.properties,
            fixed: entrant.fixed,
            cells,
        }
    }
}

/// The bounds on schedules that were given, once all bounds are found to be in range.
fn caps(options: &Options) -> Result<Vec<Limit>, Diagnostics> {
    let Options { rounds, delays, contexts, pending, nodes, unwind, int_bits, .. } = *options;
    let one_by_one = [
        Options { rounds, unwind, int_bits, ..Options::default() },
        Options { delays, ..Options::default() },
        Options { contexts, ..Options::default() },
        Options { pending, ..Options::default() },
        Options { nodes, ..Options::default() },
    ];
    one_by_one.iter().filter_map(|one| one.limit().transpose()).collect()
}

impl Comparison {
    /// The table with ANSI colours.
    pub fn styled(&self) -> String {
        table::Table(self).to_string()
    }

    /// What `--format json` prints.
    pub fn to_json(&self) -> String {
        data::json(self)
    }

    /// A header, and a record for each input and scheme.
    pub fn to_csv(&self) -> String {
        data::csv(self)
    }

    /// A plot of time against bound, with a panel for each input.
    pub fn to_svg(&self) -> String {
        plot::svg(self)
    }

    pub(crate) fn has_refused_input(&self) -> bool {
        self.entries.iter().any(|entry| entry.results.is_err())
    }

    pub(crate) fn has_failed_verifier(&self) -> bool {
        self.cells().any(|cell| matches!(cell.ending, Ending::Failed(_)))
    }

    fn compiled(&self) -> impl Iterator<Item = (&str, &Results)> {
        self.entries.iter().filter_map(|entry| Some((&*entry.name, entry.results.as_ref().ok()?)))
    }

    fn cells(&self) -> impl Iterator<Item = &Cell> {
        self.compiled().flat_map(|(_, results)| &results.cells)
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        anstream::adapter::strip_str(&self.styled()).fmt(f)
    }
}
