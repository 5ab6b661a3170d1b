//! Delay-bounded scheduling (Emmi, Qadeer and Rakamarić, POPL 2011).
//!
//! At a switch point a task moves on by as many rounds as it spends delays. It cannot stop at will, as that
//! would be a delay without end. It stops when it finds that the failure lies behind it, so delays count only
//! up to the failure.

use seqc_ir::{BinOp, Expr, Proc, Program, Type};

use super::copies::{Rounds, Scheduler};
use super::{BoundKind, Scheme};

pub const SCHEME: Scheme = Scheme::new("delay", BoundKind::Delays, translate);

fn translate(mut program: Program, delays: u32, tasks: &Type) -> Program {
    let state = Rounds::declare(&mut program, delays + 1);
    let Rounds { round, stopped, failed, .. } = &state;
    let left = program.add_global("delays_left", round.ty().clone());
    let switch = Proc::generated("switch", vec![], |b| {
        let spent = b.choose("delays", round.ty().clone());
        b.assume(spent.get().at_most(&left));
        b.assign(&left, left.get().binary(BinOp::Sub, &spent));
        b.assign(round, round.get().binary(BinOp::Add, &spent));
        b.assign(stopped, failed);
    });
    let initial = vec![(left, Expr::constant(delays, round.ty()))];
    state.translate(program, Scheduler { switch, initial, sees_failure: true }, tasks)
}
