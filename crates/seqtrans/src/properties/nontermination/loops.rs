//! Makes each trip of a loop end a segment, so that every endless execution is an endless series of segments.

use seqc_ir::{Builder, Expr, Loop, Preemption, Program, Stmt, StmtKind, Type};

use crate::edit::{extend_setup, rebuild_tasks};
use crate::lower::waits::self_task;

pub fn end_segments_in_loops(program: &mut Program, preemption: Preemption) {
    let needs_one = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Loop(it) if !always_switches(it));
    if !program.any(needs_one) {
        return;
    }
    if preemption != Preemption::Cooperative {
        return add_to_loops(program, Builder::switch_point);
    }

    // No other task may run there, so the loop takes a baton across.
    let (baton, nobody) = (program.add_global("baton", Type::Task), Expr::zero(&Type::Task));
    extend_setup(program, |b| b.clear(&baton));
    let is_free = Stmt { kind: StmtKind::Assume(baton.get().equals(&nobody)), span: None };
    program.rewrite(|b, stmt| {
        let resumes = stmt.is_switch_point();
        b.keep(stmt);
        b.when(resumes, |b| b.keep(is_free.clone()));
    });
    for task in program.posted() {
        program[task].body.insert(0, is_free.clone());
    }
    add_to_loops(program, |b| {
        b.assign(&baton, self_task());
        b.switch_point();
        b.clear(&baton);
    });
}

fn add_to_loops(program: &mut Program, add: impl Fn(&mut Builder)) {
    rebuild_tasks(program, |b, body| {
        b.rewrite(body, &mut |b, mut stmt| {
            if let StmtKind::Loop(repeat) = &mut stmt.kind
                && !always_switches(repeat)
            {
                b.span = None;
                repeat.body.extend(b.block(&add));
            }
            b.keep(stmt);
        });
    });
}

fn always_switches(repeat: &Loop) -> bool {
    let stays = |stmt: &&Stmt| !stmt.any(&|it| matches!(it.kind, StmtKind::Goto(_)));
    let switches = |block: &[Stmt]| block.iter().take_while(stays).any(Stmt::is_switch_point);
    switches(&repeat.head) || switches(&repeat.body)
}
