//! What the user can ask for, and the rules that tie the choices together.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use clap::ValueEnum;
use seqc_seqtrans::{BoundKind, Pass, Passes, SCHEMES, Scheme, Tuning};
use serde::{Deserialize, Serialize};

use crate::Diagnostics;

pub const MAX_LIMIT: u32 = 1000;
pub const MAX_UNWIND: u32 = 1_000_000;
/// The scheme of `prove`, which unlike the others has no bound.
pub const MODULAR: &str = "modular";
pub const ALL_PASSES: &str = "all";
const DEFAULT_INT_BITS: u8 = 32;
pub const DEFAULT_STORE_BUFFER: u32 = 4;
const MAX_STORE_BUFFER: u32 = 64;

/// The options of all commands. Each field is the flag of the same name, and the default is no flag.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The scheme's name. Without one, the bound picks the scheme.
    pub scheme: Option<String>,
    /// The most passes over the tasks.
    pub rounds: Option<u32>,
    /// The most delays.
    pub delays: Option<u32>,
    /// The most maximal runs of one task.
    pub contexts: Option<u32>,
    /// The most tasks that wait to start.
    pub pending: Option<u32>,
    /// The most interface nodes that one task holds.
    pub nodes: Option<u32>,
    /// The most runs of a loop's body, and activations of a procedure.
    pub unwind: Option<u32>,
    /// Bounds for single loops.
    pub unwind_loops: Vec<LoopUnwind>,
    /// The width that every `int` must fit, on bit-precise verifiers.
    pub int_bits: Option<u8>,
    /// The kinds of bug to look for. If empty, the default ones.
    pub properties: Vec<Property>,
    /// Whether tasks may also switch at every access to shared state.
    pub preempt: bool,
    /// For Boogie, whether tasks switch only at `yield`.
    pub cooperative: bool,
    /// When a store becomes visible to other tasks.
    pub memory_model: MemoryModel,
    /// Under a weak memory model, the most stores of one task that wait at a time.
    pub store_buffer: Option<u32>,
    /// The procedure that the first task runs, if not `main` or Boogie's `{:entrypoint}`.
    pub entry: Option<String>,
    /// For C, the width of `long` and of pointers: 32 or 64, as the flags `--32` and `--64`.
    pub pointer_bits: Option<u8>,
    /// For C, whether `malloc` and its family may return null.
    pub malloc_may_fail: bool,
    /// What [`translate`](crate::translate) emits, if not Boogie.
    pub emit: Option<Target>,
    /// What [`check`](crate::check) runs, if not the built-in verifier.
    pub verifier: Option<Verifier>,
    /// When to give up.
    pub timeout: Option<Duration>,
    /// The most threads to work on, if not one for each core.
    pub jobs: Option<usize>,
    /// The optimisation passes to leave out, by name, or `all`.
    pub no_optimize: Vec<String>,
    /// The only schedules to cover.
    pub part: Option<Part>,
    /// Whether to tell the observer the time and the sizes of each phase.
    pub stats: bool,
    /// A folder in which to leave what each verifier was given, and what it printed.
    pub keep: Option<PathBuf>,
    /// Whether to tell the observer, in notes, each command that is run.
    pub verbose: bool,
}

pub use seqc_ir::{MemoryModel, Property};

/// A language to emit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Target {
    /// For Boogie and Corral
    Boogie,
    /// For CBMC
    C,
}

/// A sequential verifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[non_exhaustive]
pub enum Verifier {
    /// The bounded model checker that is part of seqc
    Builtin,
    /// CBMC, on PATH or named by SEQC_CBMC
    Cbmc,
    /// Boogie 3 or 2.4, on PATH or named by SEQC_BOOGIE
    Boogie,
    /// Corral, on PATH or named by SEQC_CORRAL
    Corral,
}

/// The bound of the loops that start on one line. It parses from `FILE:LINE=N`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoopUnwind {
    pub(crate) file: String,
    pub(crate) line: usize,
    pub(crate) unwind: u32,
}

impl FromStr for LoopUnwind {
    type Err = String;

    fn from_str(text: &str) -> Result<LoopUnwind, String> {
        let parse = || {
            let (place, unwind) = text.rsplit_once('=')?;
            let (file, line) = place.rsplit_once(':')?;
            let unwind = unwind.parse().ok().filter(|&unwind| unwind <= MAX_UNWIND)?;
            Some(LoopUnwind { file: file.to_owned(), line: line.parse().ok()?, unwind })
        };
        parse().ok_or_else(|| format!("expected FILE:LINE=N, with N at most {MAX_UNWIND}"))
    }
}

/// One of several disjoint sets of schedules that together are all of them. It parses from `I/N`, with `I` from 1
/// to `N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    pub(crate) index: u32,
    pub(crate) count: u32,
}

impl FromStr for Part {
    type Err = String;

    fn from_str(text: &str) -> Result<Part, String> {
        let parse = || {
            let (index, count) = text.split_once('/')?;
            let (index, count) = (index.parse().ok()?, count.parse().ok()?);
            (1..=count).contains(&index).then_some(Part { index, count })
        };
        parse().ok_or_else(|| "expected I/N, with I from 1 to N".to_owned())
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

pub const DEFAULT_PROPERTIES: [Property; 3] =
    [Property::Assert, Property::Deadlock, Property::Runtime];

/// What a value is called on the command line.
pub fn name_of(value: &impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

/// What `--help` says of a value.
pub fn help_of(value: &impl ValueEnum) -> String {
    value
        .to_possible_value()
        .and_then(|value| Some(value.get_help()?.to_string()))
        .unwrap_or_default()
}

/// A bound on schedules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    pub kind: BoundKind,
    pub value: u32,
}

impl Limit {
    pub fn least(kind: BoundKind) -> Limit {
        let value = match kind {
            BoundKind::Rounds | BoundKind::Contexts | BoundKind::Nodes => 1,
            BoundKind::Delays | BoundKind::Pending => 0,
        };
        Limit { kind, value }
    }

    /// The bound of a translation that is given none. Three nodes cover what one round does.
    pub fn usual(kind: BoundKind) -> Limit {
        Limit { kind, value: if kind == BoundKind::Nodes { 6 } else { 2 } }
    }
}

/// The flag that sets a bound of this kind, without its dashes.
pub fn flag_of(kind: BoundKind) -> &'static str {
    match kind {
        BoundKind::Rounds => "rounds",
        BoundKind::Delays => "delays",
        BoundKind::Contexts => "contexts",
        BoundKind::Pending => "pending",
        BoundKind::Nodes => "nodes",
    }
}

pub fn scheme_named(name: &str) -> Result<&'static Scheme, Diagnostics> {
    SCHEMES.iter().find(|scheme| scheme.name == name).ok_or_else(|| {
        let names: Vec<&str> = SCHEMES.iter().map(|scheme| scheme.name).collect();
        Diagnostics::message(format!(
            "there is no scheme `{name}`; the schemes are {}",
            names.join(", ")
        ))
    })
}

fn require_within(
    flag: &str,
    value: Option<u32>,
    range: RangeInclusive<u32>,
) -> Result<(), Diagnostics> {
    match value {
        Some(value) if !range.contains(&value) => Err(Diagnostics::message(format!(
            "--{flag} must be from {} to {}, not {value}",
            range.start(),
            range.end()
        ))),
        _ => Ok(()),
    }
}

impl Options {
    /// The bound on schedules that was given, once all bounds are found to be in range.
    pub(crate) fn limit(&self) -> Result<Option<Limit>, Diagnostics> {
        require_within("unwind", self.unwind, 0..=MAX_UNWIND)?;
        require_within("int-bits", self.int_bits.map(u32::from), 2..=64)?;
        let flags = [
            (BoundKind::Rounds, self.rounds),
            (BoundKind::Delays, self.delays),
            (BoundKind::Contexts, self.contexts),
            (BoundKind::Pending, self.pending),
            (BoundKind::Nodes, self.nodes),
        ];
        let mut given =
            flags.into_iter().filter_map(|(kind, value)| Some(Limit { kind, value: value? }));
        let Some(limit) = given.next() else { return Ok(None) };
        let flag = flag_of(limit.kind);
        if let Some(other) = given.next() {
            return Err(Diagnostics::message(format!(
                "--{flag} and --{} belong to different schemes; give one",
                flag_of(other.kind)
            )));
        }
        require_within(flag, Some(limit.value), Limit::least(limit.kind).value..=MAX_LIMIT)?;
        Ok(Some(limit))
    }

    /// The scheme that was named, or else that the bound picks: for rounds, the one named `for_rounds`.
    pub(crate) fn scheme(&self, for_rounds: &str) -> Result<&'static Scheme, Diagnostics> {
        if self.scheme.as_deref() == Some(MODULAR) {
            return Err(Diagnostics::message(
                "the scheme `modular` looks for no bug; run it with `seqc prove`",
            ));
        }
        let kind = self.limit()?.map(|limit| limit.kind);
        let scheme = scheme_named(match (&self.scheme, kind) {
            (Some(name), _) => name,
            (None, Some(BoundKind::Rounds) | None) if self.part.is_some() => "lazy",
            (None, Some(BoundKind::Rounds) | None) => for_rounds,
            (None, Some(BoundKind::Delays)) => "delay",
            (None, Some(BoundKind::Contexts)) => "lazy-contexts",
            (None, Some(BoundKind::Pending)) => "kiss",
            (None, Some(BoundKind::Nodes)) => "interface",
        })?;
        match kind {
            Some(kind) if kind != scheme.bound => Err(Diagnostics::message(format!(
                "the scheme `{}` has no use for --{}; its bound is --{}",
                scheme.name,
                flag_of(kind),
                flag_of(scheme.bound)
            ))),
            _ if self.part.is_some() && !scheme.unrolls() => Err(Diagnostics::message(format!(
                "the scheme `{}` has no use for --part; only `lazy` divides its schedules",
                scheme.name
            ))),
            _ => Ok(scheme),
        }
    }

    pub(crate) fn tuning(&self) -> Result<Tuning<'static>, Diagnostics> {
        let mut passes = Passes::default();
        for name in &self.no_optimize {
            passes = match Pass::ALL.iter().find(|(known, _)| known == name) {
                Some(&(_, pass)) => passes.without(pass),
                None if name == ALL_PASSES => Passes::NONE,
                None => return Err(Diagnostics::message(format!("there is no pass `{name}`"))),
            };
        }
        let part =
            self.part.map(|Part { index, count }| seqc_seqtrans::Part { index: index - 1, count });
        Ok(Tuning { passes, part, ..Tuning::default() })
    }

    /// The size of a store buffer, if the memory model has any.
    pub(crate) fn store_buffer(&self) -> Result<Option<u32>, Diagnostics> {
        require_within("store-buffer", self.store_buffer, 1..=MAX_STORE_BUFFER)?;
        match (self.memory_model, self.store_buffer) {
            (MemoryModel::Sc, None) => Ok(None),
            (MemoryModel::Sc, Some(_)) => {
                Err(Diagnostics::message("--store-buffer needs --memory-model tso or pso"))
            }
            (_, size) => Ok(size.or(Some(DEFAULT_STORE_BUFFER))),
        }
    }

    pub(crate) fn int_bits(&self) -> u8 {
        self.int_bits.unwrap_or(DEFAULT_INT_BITS)
    }
}
