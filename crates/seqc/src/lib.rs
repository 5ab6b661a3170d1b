//! A sequentialization compiler: it turns a concurrent program into a sequential one, has a verifier check
//! that, and replays what it finds as an interleaving of the source.
//!
//! Each command of the binary is a function here, and [`cli::run`] is the binary itself.
//!
//! ```
//! let input = seqc::Input::new("race.cp", "
//!     var x: int := 0
//!     proc writer() begin x := 1 end
//!     proc main() begin post writer(); yield; assert x = 0 end");
//! let mut options = seqc::Options::default();
//! options.rounds = Some(2);
//!
//! let report = seqc::check(&input, &options, &seqc::Silent)?;
//! assert_eq!(report.verdict(), seqc::Verdict::Bug);
//! println!("{report}");
//! # Ok::<(), seqc::Diagnostics>(())
//! ```

mod c;
mod check;
pub mod cli;
mod compare;
mod diagnostics;
mod excerpt;
mod explain;
mod input;
mod observer;
mod options;
mod process;
mod prove;
mod reading;
mod report;
mod stats;
mod stored;
mod subject;
mod translate;
mod verifier;

pub use check::{check, explore};
pub use compare::{Comparison, compare};
pub use diagnostics::Diagnostics;
pub use explain::{explain, replay};
pub use input::Input;
pub use observer::{Observer, Silent};
pub use options::{LoopUnwind, MemoryModel, Options, Part, Property, Target, Verifier};
pub use prove::prove;
pub use report::{Report, Verdict};
pub use translate::{Translation, translate};

use std::thread::{self, Scope, ScopedJoinHandle};

/// Passes recurse over the program, which may nest as deep as the front end allows. Only the pages that
/// are touched take memory.
const STACK_BYTES: usize = 1 << 30;

fn spawn_with_deep_stack<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, T>, Diagnostics> {
    let spawned = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
    spawned.map_err(|error| Diagnostics::message(format!("cannot start a thread: {error}")))
}

fn with_deep_stack<T: Send>(
    work: impl FnOnce() -> Result<T, Diagnostics> + Send,
) -> Result<T, Diagnostics> {
    thread::scope(|scope| {
        spawn_with_deep_stack(scope, work)?
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
