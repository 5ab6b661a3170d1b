//! The result of a run.

mod interleaving;
mod page;
pub mod rows;
mod sarif;
mod text;
mod witness;
pub mod words;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use seqc_interp::{Schedule, Trace};
use seqc_ir::{Claim, LoopBound, Program, Sources, Span, StmtKind};

use seqc_seqtrans::modular::Unproved;

use crate::options::{Limit, flag_of};
use crate::reading::Reading;
use crate::{Diagnostics, Input, LoopUnwind, Part, Property};

/// What a run found, and how. [`fmt::Display`] gives the text report.
#[derive(Clone, Debug)]
pub struct Report {
    pub(crate) context: Context,
    pub(crate) method: Method,
    pub(crate) bounds: Bounds,
    pub(crate) finding: Finding,
    /// A run for other properties, whose verdict is at least as good.
    pub(crate) also: Option<Box<Report>>,
}

/// The answer in one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// An execution fails. It was replayed on the source.
    Bug,
    /// No execution breaks the properties that were checked, under any bound.
    Safe,
    /// No execution within the stated bounds does.
    Bounded,
    /// There is no answer; the report says why.
    Unknown,
}

impl Verdict {
    /// The status that the binary exits with.
    pub fn exit_status(self) -> u8 {
        match self {
            Verdict::Safe | Verdict::Bounded => 0,
            Verdict::Bug => 10,
            Verdict::Unknown => 3,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Verdict::Bug => "bug",
            Verdict::Safe => "safe",
            Verdict::Bounded => "bounded",
            Verdict::Unknown => "unknown",
        })
    }
}

impl Report {
    pub(crate) fn new(
        context: Context,
        method: Method,
        bounds: Bounds,
        finding: Finding,
    ) -> Report {
        let verifier =
            if let Method::Translation { verifier, .. } = &method { verifier } else { "" };
        let finding = match context.heeding_axioms(finding, verifier) {
            // What stands in for a missing body may leave out what the function does.
            Finding::Safe(_, coverage) if !context.opaque.is_empty() => Finding::Bounded(coverage),
            Finding::Safe(_, coverage) if bounds.part.is_some() => Finding::Bounded(coverage),
            finding => finding,
        };
        Report { context, method, bounds, finding, also: None }
    }

    pub(crate) fn beside(self, other: Report) -> Report {
        Report { also: Some(Box::new(other)), ..self }
    }

    /// All that the verdict is about.
    pub(crate) fn properties(&self) -> Vec<Property> {
        let runs = [self].into_iter().chain(self.also.as_deref());
        let all = runs.flat_map(|run| run.context.reading.properties.iter().copied());
        Vec::from_iter(BTreeSet::from_iter(all))
    }

    /// The answer in one word.
    pub fn verdict(&self) -> Verdict {
        match self.finding {
            Finding::Bug(_) => Verdict::Bug,
            Finding::Safe(..) => Verdict::Safe,
            Finding::Bounded(_) => Verdict::Bounded,
            Finding::Unknown(_) | Finding::Unproved(_) => Verdict::Unknown,
        }
    }

    /// The text report with ANSI colours.
    pub fn styled(&self) -> String {
        text::Text(self).to_string()
    }

    /// What `--format json` prints. For a bug, [`replay`](crate::replay) takes it.
    pub fn to_json(&self) -> String {
        crate::stored::result::write(self)
    }

    /// What `--format sarif` prints.
    pub fn to_sarif(&self) -> String {
        sarif::write(self)
    }

    /// What `--html` writes.
    pub fn to_html(&self) -> String {
        page::write(self)
    }

    /// What `--witness` writes, if there is a bug. It is an error unless the program is one C file.
    pub fn to_witness(&self) -> Result<Option<String>, Diagnostics> {
        witness::write(self)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        anstream::adapter::strip_str(&self.styled()).fmt(f)
    }
}

/// What a report is about.
#[derive(Clone, Debug)]
pub struct Context {
    pub input: Arc<Input>,
    pub sources: Arc<Sources>,
    pub reading: Reading,
    /// Where executions are cut because something is not modelled, and what that is.
    pub unmodelled: Arc<[(Span, String)]>,
    /// A call of each function that has neither a body nor a model, and its name.
    pub opaque: Arc<[(Span, String)]>,
    /// The axioms that only Boogie and Corral take into account.
    pub axioms: Arc<[Span]>,
}

impl Context {
    /// A failure that was found without the axioms may be one that they rule out.
    pub fn heeding_axioms(&self, finding: Finding, verifier: &str) -> Finding {
        match (&finding, self.axioms.first()) {
            (Finding::Bug(_), Some(&axiom)) if !["boogie", "corral"].contains(&verifier) => {
                Finding::Unknown(format!(
                    "the answer may rest on the axiom at {}, which only `--verifier boogie` can decide",
                    self.place(axiom)
                ))
            }
            _ => finding,
        }
    }

    /// What is not modelled at a place, if anything.
    pub fn unmodelled_at(&self, span: Span) -> Option<String> {
        let here = self.unmodelled.iter().filter(|(place, _)| *place == span);
        let reasons: BTreeSet<&str> = here.map(|(_, reason)| reason.as_str()).collect();
        (!reasons.is_empty()).then(|| Vec::from_iter(reasons).join("; "))
    }

    /// `file:line`.
    pub fn place(&self, span: Span) -> String {
        format!("{}:{}", self.sources.file(span.file).name(), self.sources.line(span))
    }
}

#[derive(Clone, Debug)]
pub enum Method {
    Translation { scheme: String, verifier: String },
    Search,
    Analysis,
}

/// The bounds in force.
#[derive(Clone, Debug, Default)]
pub struct Bounds {
    pub limit: Option<Limit>,
    pub unwind: Option<u32>,
    pub loops: Vec<LoopUnwind>,
    pub int_bits: Option<u8>,
    pub store_buffer: Option<u32>,
    pub part: Option<Part>,
}

/// As the flags that would set them.
impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut flags = Vec::new();
        flags
            .extend(self.limit.map(|Limit { kind, value }| format!("--{} {value}", flag_of(kind))));
        flags.extend(self.unwind.map(|unwind| format!("--unwind {unwind}")));
        for LoopUnwind { file, line, unwind } in &self.loops {
            flags.push(format!("--unwind-loop {file}:{line}={unwind}"));
        }
        flags.extend(self.int_bits.map(|bits| format!("--int-bits {bits}")));
        flags.extend(self.store_buffer.map(|size| format!("--store-buffer {size}")));
        flags.extend(self.part.map(|part| format!("--part {part}")));
        f.write_str(&flags.join(" "))
    }
}

#[derive(Clone, Debug)]
pub enum Finding {
    Bug(Box<Bug>),
    Safe(Proof, Coverage),
    Bounded(Coverage),
    Unknown(String),
    Unproved(Box<Unproved>),
}

#[derive(Clone, Debug)]
pub struct Bug {
    pub trace: Trace,
    pub schedule: Schedule,
}

/// Why no bound can show a bug.
#[derive(Clone, Copy, Debug)]
pub enum Proof {
    NothingCanFail,
    NothingIsLeft,
    BoundsCoverAll,
    AllStates(usize),
    Modular,
}

/// How much a search that found no bug left out.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub cuts: Vec<Cut>,
    /// The program has assertions, and no execution came to one.
    pub misses_all_assertions: bool,
}

/// A place where executions were kept from going on.
#[derive(Clone, Copy, Debug)]
pub struct Cut {
    pub span: Span,
    pub kind: CutKind,
    /// Whether an execution is known to meet the bound, and not only may.
    pub is_certain: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CutKind {
    /// After this many iterations.
    Loop(Option<u32>),
    /// After this many activations.
    Recursion(Option<u32>),
    /// With this many stores waiting.
    Buffer(u32),
    Unmodelled,
    /// A run-time error, while those are not looked for.
    Error,
}

impl Cut {
    /// Whether a larger unwinding bound lets more executions pass.
    pub fn is_by_bound(&self) -> bool {
        matches!(self.kind, CutKind::Loop(_) | CutKind::Recursion(_))
    }
}

/// The loops and recursive procedures that need an unwinding bound.
pub fn unbounded_places(program: &Program) -> Vec<Span> {
    let Coverage { cuts, .. } =
        Coverage::new(program, [], seqc_seqtrans::possible_cuts(program), false);
    cuts.into_iter().filter(Cut::is_by_bound).map(|cut| cut.span).collect()
}

impl Coverage {
    /// What would follow a run-time error is unknown, so one that is not looked for still stands against `safe`.
    pub fn with_error_at(mut self, place: Option<Span>) -> Coverage {
        self.cuts.extend(place.map(|span| Cut { span, kind: CutKind::Error, is_certain: true }));
        self
    }

    pub fn new(
        program: &Program,
        certain: impl IntoIterator<Item = seqc_ir::Cut>,
        possible: impl IntoIterator<Item = seqc_ir::Cut>,
        misses_all_assertions: bool,
    ) -> Coverage {
        // All of a library call has one span, which counts as a loop's if it has one.
        let mut kinds = BTreeMap::new();
        program.walk(&mut |stmt| match (&stmt.kind, stmt.span) {
            (StmtKind::Loop(repeat), Some(span))
                if !matches!(repeat.bound, LoopBound::Proven(_)) =>
            {
                let bound =
                    if let LoopBound::Cut(trips) = repeat.bound { Some(trips) } else { None };
                kinds.insert(span, CutKind::Loop(bound));
            }
            (StmtKind::Store(..), Some(span))
                if !matches!(kinds.get(&span), Some(CutKind::Loop(_))) =>
            {
                kinds.extend(program.store_buffers.map(|it| (span, CutKind::Buffer(it.capacity))));
            }
            (StmtKind::Assert(_, Claim::Uncut(_)), Some(span)) => {
                kinds.entry(span).or_insert(CutKind::Unmodelled);
            }
            _ => {}
        });
        let cut = |seqc_ir::Cut { span, .. }, is_certain: bool| {
            let kind = kinds.get(&span).copied().unwrap_or(CutKind::Recursion(program.max_active));
            Cut { span, kind, is_certain }
        };
        let mut cuts: Vec<Cut> = certain.into_iter().map(|span| cut(span, true)).collect();
        cuts.extend(possible.into_iter().map(|span| cut(span, false)));
        cuts.sort_by_key(|cut| cut.span);
        cuts.dedup_by_key(|cut| cut.span);
        Coverage { cuts, misses_all_assertions }
    }
}
