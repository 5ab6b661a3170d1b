//! The command line's grammar.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use seqc_seqtrans::SCHEMES;

use crate::{LoopUnwind, Options, Property, Target, Verifier};

/// Finds concurrency bugs by turning a concurrent program into a sequential one
#[derive(Parser)]
#[command(name = "seqc", version, after_help = EXIT_STATUSES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// How to print a result
    #[arg(long, global = true, default_value = "text")]
    pub format: Format,
}

const BOUNDS: &str = "Bounds";
const EXIT_STATUSES: &str =
    "Exit status: 0 translated, safe or bounded; 10 bug; 2 bad usage or input; 3 unknown";

#[derive(Subcommand)]
pub enum Command {
    /// Look for a bug, and show the interleaving that leads to it
    Check {
        #[command(flatten)]
        program: ProgramArgs,
        #[command(flatten)]
        bounds: BoundArgs,
        #[command(flatten)]
        scheme: SchemeArgs,
        /// The sequential verifier to run [default: builtin]
        #[arg(long)]
        verifier: Option<Verifier>,
        #[command(flatten)]
        time: TimeArgs,
        /// The most threads to work on [default: one for each core]
        #[arg(long, value_name = "N")]
        jobs: Option<NonZeroUsize>,
    },
    /// Print the sequential program, for a verifier of your own
    Translate {
        #[command(flatten)]
        program: ProgramArgs,
        #[command(flatten)]
        bounds: BoundArgs,
        #[command(flatten)]
        scheme: SchemeArgs,
        /// The language to emit [default: c if OUT ends in .c, else boogie]
        #[arg(long)]
        emit: Option<Target>,
        /// Write to this file instead of the standard output
        #[arg(short, long, value_name = "OUT")]
        output: Option<PathBuf>,
        /// Also write the source map that `explain` needs
        #[arg(long, value_name = "FILE")]
        map: Option<PathBuf>,
    },
    /// Turn a verifier's output on a translation into a result about the source
    Explain {
        /// The source map that `translate --map` wrote
        #[arg(long, value_name = "FILE")]
        map: PathBuf,
        /// What the verifier printed
        #[arg(default_value = "-", value_name = "VERIFIER-OUTPUT")]
        output: PathBuf,
    },
    /// Run the trace of a saved result again on the source
    Replay {
        /// What `--format json` printed for a bug
        #[arg(value_name = "RESULT.json")]
        result: PathBuf,
    },
    /// Look for a bug by explicit search, with no translation
    Explore {
        #[command(flatten)]
        program: ProgramArgs,
        #[command(flatten)]
        bounds: BoundArgs,
        #[command(flatten)]
        time: TimeArgs,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Language {
    Cp,
}

#[derive(Clone, Copy, ValueEnum)]
enum MemoryModel {
    Sc,
}

#[derive(Args)]
pub struct ProgramArgs {
    /// The concurrent program: a .cp file, or - for the standard input
    pub input: PathBuf,
    /// The input's language, where its name does not tell
    #[arg(long)]
    pub lang: Option<Language>,
    /// The kinds of bug to look for [default: assert,deadlock,runtime]
    #[arg(long = "property", value_name = "P,..", value_delimiter = ',', value_parser = property_names())]
    properties: Vec<String>,
    /// Also switch tasks at every read and write of shared state
    #[arg(long, conflicts_with = "cooperative")]
    preempt: bool,
    /// Switch tasks only where the program says so (the default)
    #[arg(long)]
    cooperative: bool,
    /// When a write becomes visible to other tasks: at once, under sequential consistency
    #[arg(long, value_name = "MODEL", default_value = "sc")]
    memory_model: MemoryModel,
    /// The procedure that the first task runs [default: main]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
}

#[derive(Args)]
pub struct BoundArgs {
    /// The most passes over the tasks, in task order
    #[arg(long, value_name = "K", help_heading = BOUNDS)]
    rounds: Option<u32>,
    /// The most departures from running each task to its end, in task order
    #[arg(long, value_name = "D", help_heading = BOUNDS)]
    delays: Option<u32>,
    /// The most runs of a loop's body, and activations of a procedure
    #[arg(long, value_name = "N", help_heading = BOUNDS)]
    unwind: Option<u32>,
    /// The bound of one loop; may be repeated
    #[arg(long, value_name = "FILE:LINE=N", help_heading = BOUNDS)]
    unwind_loop: Vec<LoopUnwind>,
}

#[derive(Args)]
pub struct SchemeArgs {
    /// The width that every `int` must fit, except on Boogie [default: 32]
    #[arg(long, value_name = "N", help_heading = BOUNDS)]
    int_bits: Option<u8>,
    /// The sequentialization [default: by the bound]
    #[arg(long, value_name = "NAME", value_parser = scheme_names())]
    scheme: Option<String>,
}

#[derive(Args)]
pub struct TimeArgs {
    /// Give up after this long [default: 30, unless all bounds are given]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
}

const ALL: &str = "all";

fn property_names() -> PossibleValuesParser {
    let each = Property::value_variants().iter().filter_map(Property::to_possible_value);
    PossibleValuesParser::new(each.chain([PossibleValue::new(ALL)]))
}

fn scheme_names() -> PossibleValuesParser {
    PossibleValuesParser::new(SCHEMES.iter().map(|scheme| scheme.name))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds")
}

impl ProgramArgs {
    pub fn options(&self, bounds: BoundArgs) -> Options {
        let is_named = |property: &&Property| {
            self.properties
                .iter()
                .any(|name| name == ALL || *name == crate::options::name_of(*property))
        };
        Options {
            properties: Property::value_variants().iter().filter(is_named).copied().collect(),
            preempt: self.preempt,
            entry: self.entry.clone(),
            rounds: bounds.rounds,
            delays: bounds.delays,
            unwind: bounds.unwind,
            unwind_loops: bounds.unwind_loop,
            ..Options::default()
        }
    }
}

impl SchemeArgs {
    pub fn added_to(self, options: Options) -> Options {
        Options { scheme: self.scheme, int_bits: self.int_bits, ..options }
    }
}
