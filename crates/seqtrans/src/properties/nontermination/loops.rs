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
        return add_to_loops(program, needs_one, Builder::switch_point);
    }

    // No other task may run there, so the loop takes a baton across.
    let (baton, nobody) = (program.add_global("baton", Type::Task), Expr::zero(&Type::Task));
    extend_setup(program, |b| b.clear(&baton));
    let is_free = Stmt { kind: StmtKind::Assume(baton.get().equals(&nobody)), span: None };
    let resumed = |b: &mut Builder, stmt: Stmt| {
        let resumes = stmt.is_switch_point();
        b.keep(stmt);
        b.keep_all(Vec::from_iter(resumes.then(|| is_free.clone())));
    };
    program.rewrite(resumed);
    for task in program.posted() {
        program[task].body.insert(0, is_free.clone());
    }
    add_to_loops(program, needs_one, |b| {
        b.assign(&baton, self_task());
        b.switch_point();
        b.clear(&baton);
    });
}

fn add_to_loops(program: &mut Program, test: impl Fn(&Stmt) -> bool, add: impl Fn(&mut Builder)) {
    rebuild_tasks(program, |b, body| {
        b.rewrite(body, &mut |b, mut stmt| {
            if test(&stmt)
                && let StmtKind::Loop(repeat) = &mut stmt.kind
            {
                b.span = None;
                repeat.body.extend(b.block(&add));
            }
            b.keep(stmt);
        });
    });
}

fn always_switches(repeat: &Loop) -> bool {
    let may_jump = |stmt: &&Stmt| stmt.any(&|it| matches!(it.kind, StmtKind::Goto(_)));
    [&repeat.head, &repeat.body]
        .iter()
        .any(|block| block.iter().take_while(|stmt| !may_jump(stmt)).any(Stmt::is_switch_point))
}
