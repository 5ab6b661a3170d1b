//! The schedule behind what a [serial run](crate::run_serially) suspects.

use fastrand::Rng;
use seqc_interp::{Machine, Schedule};
use seqc_ir::Prepared;

use super::execution::Execution;
use super::runner::{Runner, Turn};

/// Runs the tasks in depth-first order up to a failure. The task that comes to the access with `held` others before it stays
/// there, and so does whatever waits for it.
pub fn hold_back(
    program: &Prepared,
    held: Option<u64>,
    should_stop: &dyn Fn() -> bool,
) -> Option<Schedule> {
    let machine = Machine::new(program);
    let mut runner = Runner::new(&machine, Rng::with_seed(0), should_stop);
    let (mut execution, mut accesses) = (Execution::new(&machine), 0..);
    let (mut turn, mut stack) = (runner.set_up(&mut execution, u64::MAX), vec![0]);
    while turn != Turn::Fails {
        let task = stack.pop().filter(|_| !matches!(turn, Turn::Stuck(_)))?;
        let is_at_access = execution.state.standing(execution.positions[task]).is_some();
        if execution.task(task).has_ended() || is_at_access && accesses.next() == held {
            continue;
        }
        let earlier_tasks = execution.task_count();
        turn = runner.take_turn(&mut execution, task, u64::MAX);
        stack.extend((turn == Turn::Complete).then_some(task));
        stack.extend((earlier_tasks..execution.task_count()).rev());
    }
    Some(execution.schedule())
}
