//! Random runs within a number of rounds, which show much of what the bounds cut off.

use std::collections::BTreeSet;

use fastrand::Rng;
use seqc_ir::{Cut, Prepared};

use super::execution::Execution;
use super::runner::{Obstacle, Runner, Turn};
use crate::machine::Machine;

/// What some executions came to. Others may come to more.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Survey {
    /// The loops and procedures whose bound cut an execution, and the places where what is not modelled did.
    pub cuts: BTreeSet<Cut>,
    /// Whether any claim of [`Property::Assert`] was evaluated.
    pub reached_assertion: bool,
}

/// Runs a bounded program at random, within [`Scheduler::Rounds`](crate::Scheduler::Rounds), until `is_enough`
/// or `should_stop` says so. The runs are the same each time.
pub fn survey(
    program: &Prepared,
    rounds: u32,
    is_enough: &dyn Fn(&Survey) -> bool,
    should_stop: &dyn Fn() -> bool,
) -> Survey {
    let (machine, mut rng) = (Machine::new(program), Rng::with_seed(0));
    let mut runner = Runner::new(&machine, rng.fork(), should_stop);
    while !is_enough(&runner.seen) && !runner.is_stopped() {
        runner.dice.load();
        let mut execution = Execution::new(&machine);
        let mut is_live = runner.set_up(&mut execution, u64::MAX) == Turn::Complete;
        for _ in 0..rounds {
            // A task's posts come after it, so they have their turn in the same round.
            let mut task = 0;
            while is_live && task < execution.members() {
                let longest = 1 << rng.u32(..12);
                is_live = run_task(&mut runner, &mut execution, task, rng.u32(..=longest));
                task += 1;
            }
        }
    }
    runner.seen
}

/// Runs up to this many segments of the task at one position. Says whether the execution can go on.
fn run_task(runner: &mut Runner, execution: &mut Execution, task: usize, segments: u32) -> bool {
    let member = execution.member_at(task);
    for _ in 0..segments {
        let is_blocked = || matches!(runner.machine.wait(&execution.state, task), Ok(Some(_)));
        if execution.task(member).has_ended() || is_blocked() {
            break;
        }
        match runner.take_turn(execution, member, u64::MAX) {
            Turn::Complete | Turn::TakenBack(Obstacle::Chance) => {}
            Turn::TakenBack(_) => break,
            Turn::Fails | Turn::Stuck(_) => return false,
        }
    }
    true
}
