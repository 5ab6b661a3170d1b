//! Enforces the unwinding bounds by counting, and so keeps loops and recursion.
//!
//! With the counters in the program, a bound means the same whatever a verifier's own flags count.

use seqc_ir::{
    Builder, CallGraph, Claim, CutKind, Edges, Expr, LoopBound, Origin, Place, Program, StmtKind,
    Type, Var,
};

/// Checks that `counter` is below `limit`, and adds one.
fn count(b: &mut Builder, counter: Place, limit: u32, kind: CutKind) {
    let value = counter.get();
    b.assert(value.below(Expr::constant(limit, value.ty())), Claim::Uncut(kind));
    b.assign(counter, value.successor());
}

pub fn count_bounds(program: &mut Program) {
    program.rewrite(|b, mut stmt| {
        if let StmtKind::Loop(repeat) = &mut stmt.kind
            && let LoopBound::Cut(limit) = repeat.bound
        {
            let trips = b.save("trips", Expr::zero(&Type::Index(limit.max(1) + 1)));
            repeat.body.splice(0..0, b.block(|b| count(b, (&trips).into(), limit, CutKind::Loop)));
            repeat.bound = LoopBound::Proven(limit + 1);
        }
        b.keep(stmt);
    });
    count_activations(program);
}

/// Each group of mutually recursive procedures passes its counters along calls and posts, as one parameter.
fn count_activations(program: &mut Program) {
    let Some(limit) = program.max_active else { return };
    let graph = CallGraph::new(program, Edges::CallsAndPosts);
    let mut parameters: Vec<Option<Var>> = vec![None; program.procs.len()];
    for members in graph.components().iter().filter(|members| graph.is_recursive(members[0])) {
        let mut counted = members.clone();
        counted.retain(|&id| program[id].origin == Origin::Source);
        let (counter, which) = (Type::Index(limit + 1), Type::Index(counted.len() as u32));
        let ty = if counted.len() == 1 { counter } else { Type::map(which.clone(), counter) };
        members.iter().for_each(|it| parameters[it.0] = Some(Var::local("active", ty.clone())));
        for (position, &id) in (0u32..).zip(&counted) {
            let mut counter = Place::from(parameters[id.0].as_ref().expect("it is a member"));
            counter.keys.extend((counted.len() > 1).then(|| Expr::constant(position, &which)));
            let span = program[id].span;
            program[id].rebuild(|b, body| {
                b.span = span;
                count(b, counter, limit, CutKind::Recursion);
                b.keep_all(body);
            });
        }
    }

    for id in program.proc_ids() {
        program[id].params.extend(parameters[id.0].clone());
        seqc_ir::walk_mut(&mut program[id].body, &mut |stmt| {
            if let StmtKind::Call { proc, args, .. } | StmtKind::Post { proc, args, .. } =
                &mut stmt.kind
                && let Some(parameter) = &parameters[proc.0]
            {
                let own = parameters[id.0].as_ref().filter(|_| graph.same_component(id, *proc));
                args.push(own.map_or_else(|| Expr::zero(parameter.ty()), Var::get));
            }
        });
    }
    // The activation that is cut has begun too.
    program.max_active = Some(if parameters.iter().any(Option::is_some) { limit + 1 } else { 1 });
}
