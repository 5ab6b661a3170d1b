//! The native oracle: random concurrent programs do under seqc what they do when gcc compiles them and they run against
//! glibc. It shares nothing with the front end or the models. `docs/testing-c.md` describes it.

#![cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]

mod compare;
mod executable;
mod generate;
mod headers;
mod in_process;
mod native;
mod program;
mod question;
mod table;
mod tally;
mod toolchain;

use std::env;

use crate::compare::Comparison;
use crate::executable::Executable;
use crate::generate::generate;
use crate::native::Server;
use crate::program::Program;
use crate::table::{Feature, Table};
use crate::tally::Tally;
use crate::toolchain::Toolchain;

/// Of the default run. A shorter one need not cover everything.
const PROGRAMS: u64 = 400;

/// So many programs share one run of the compiler.
const BATCH: usize = 200;

#[test]
fn seqc_agrees_with_native_runs() {
    let number = |name, default| env::var(name).map_or(default, |text| text.parse().unwrap());
    let (first, count) = (number("SEQC_SEED", 0), number("SEQC_PROGRAMS", PROGRAMS));
    let (table, toolchain, mut tally) = (Table::read(), Toolchain::new(), Tally::of(count));
    let wanted = env::var("SEQC_FEATURES").ok();
    let is_wanted = |it: &&Feature| {
        wanted.as_ref().is_none_or(|all| all.split(',').any(|name| name == it.name))
    };
    let features = Vec::from_iter(table.features.iter().filter(is_wanted));
    let executable = env::var_os("SEQC_EXECUTABLE")
        .map(|seqc| Executable { seqc: seqc.into(), file: toolchain.path("program.i") });

    for seeds in Vec::from_iter(first..first + count).chunks(BATCH) {
        let program =
            |&seed: &u64| generate(&table, features[seed as usize % features.len()], seed);
        let programs = Vec::from_iter(seeds.iter().map(program));
        check_batch(&programs, &toolchain, executable.as_ref(), &mut tally);
    }
    eprint!("{tally}");
    tally.assert_agreement();
    if count >= PROGRAMS && wanted.is_none() && executable.is_none() {
        tally.assert_coverage(&features);
    }
}

fn check_batch(
    programs: &[Program],
    toolchain: &Toolchain,
    executable: Option<&Executable>,
    tally: &mut Tally,
) {
    let servers = toolchain.compile(programs);
    let (scheduled, sanitized) =
        (&mut Server::start(&servers.scheduled), &mut Server::start(&servers.sanitized));
    for (position, preprocessed) in toolchain.preprocess(programs).iter().enumerate() {
        let program = &programs[position];
        Comparison { program, preprocessed, position, scheduled, sanitized, executable, tally }
            .run();
    }
}
