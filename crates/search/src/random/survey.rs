//! Random runs within a number of rounds, which show much of what the bounds cut off.

use fastrand::Rng;
use seqc_interp::Machine;
use seqc_ir::{Prepared, checkpoint};

use super::execution::Execution;
use super::runner::{Obstacle, Runner, Turn};
use crate::{Reached, Scheduler};

/// After this many rounds, one in which no task gets any further ends a run. Before, that may well be chance.
const MIN_ROUNDS: u32 = 16;

/// What some executions that `scheduler` allows come to; others may come to more. It runs them at random until
/// `is_enough` or `should_stop` says so, and the same ones each time. It can keep to no bound but one on rounds, and
/// under the others it runs none.
pub fn survey(
    program: &Prepared,
    scheduler: Scheduler,
    is_enough: &dyn Fn(&Reached) -> bool,
    should_stop: &dyn Fn() -> bool,
) -> Reached {
    let bound = match scheduler {
        Scheduler::Any => None,
        Scheduler::Rounds(rounds) => Some(rounds),
        _ => return Reached::default(),
    };
    let (machine, mut rng) = (Machine::new(program), Rng::with_seed(0));
    let mut runner = Runner::new(&machine, rng.fork(), should_stop);
    let mut runs = 0u64;
    while !is_enough(&runner.reached) && !runner.is_stopped() {
        runs += 1;
        // A run of twice the rounds comes half as often, so an endless one does not take all the time.
        let rounds = bound.unwrap_or(8 << runs.trailing_zeros().min(16));
        run_rounds(&mut runner, rounds, &mut rng);
    }
    runner.reached
}

fn run_rounds(runner: &mut Runner, rounds: u32, rng: &mut Rng) {
    runner.values.start_run();
    let mut execution = Execution::new(runner.machine);
    if runner.set_up(&mut execution, u64::MAX) != Turn::Complete {
        return;
    }
    for round in 0..rounds {
        // A task's posts come after it, so they have their turn in the same round.
        let (mut task, depth) = (0, execution.depth);
        while task < execution.task_count() {
            checkpoint();
            let longest = 1 << rng.u32(..12);
            if !run_task(runner, &mut execution, task, rng.u32(..=longest)) || runner.is_stopped() {
                return;
            }
            task += 1;
        }
        if round >= MIN_ROUNDS && execution.depth == depth {
            return;
        }
    }
}

/// Runs up to this many segments of the task at one position. Says whether the execution can go on.
fn run_task(runner: &mut Runner, execution: &mut Execution, task: usize, segments: u32) -> bool {
    let mut id = None;
    for _ in 0..segments {
        let state = &execution.state;
        if state.tasks[task].has_ended() || runner.machine.is_blocked(state, task) {
            break;
        }
        let id = *id.get_or_insert_with(|| execution.id_at(task));
        match runner.take_turn(execution, id, u64::MAX) {
            Turn::Complete | Turn::RolledBack(Obstacle::Chance) => {}
            Turn::RolledBack(_) => break,
            Turn::Fails | Turn::Stuck(_) => return false,
        }
    }
    true
}
