//! Where a task stands as the lasso begins: its *anchor*.
//!
//! At its start a task guesses, for each procedure, at which statement it then is and what its variables hold. A
//! caller tells its callee whether the frames so far are the guessed ones, so any `yield` can test the whole stack.

use std::collections::BTreeMap;

use seqc_ir::{
    Builder, CallGraph, Edges, Expr, ProcId, Program, Stmt, StmtKind, Type, Var, VarSet,
    conjunction,
};

use crate::analysis::liveness::live_at;

pub struct Anchors {
    calls: CallGraph,
    /// The variables that each task has of its own, each with its guess.
    own: Vec<(Var, Var)>,
    /// For each procedure that can come to a `yield`.
    frames: BTreeMap<ProcId, Frame>,
}

struct Frame {
    /// For each place at which it can stand, in the order of the text, the variables that matter there.
    live: Vec<VarSet>,
    /// The guesses. Those of a recursive procedure are maps from its depth.
    place: Var,
    values: BTreeMap<Var, Var>,
    /// Its new parameters.
    callers_match: Var,
    depth: Option<Var>,
}

fn declare_guess(program: &mut Program, name: &str, ty: &Type, depth: Option<&Var>) -> Var {
    let ty = depth.map_or(ty.clone(), |depth| Type::map(depth.ty().clone(), ty.clone()));
    program.add_task_variable(format!("anchor_{name}"), ty)
}

impl Frame {
    fn matches(&self, place: usize) -> Expr {
        let guessed = |guess: &Var| self.depth.iter().fold(guess.get(), |map, depth| map.at(depth));
        let is_here =
            guessed(&self.place).equals(Expr::constant(place as u32, self.place.ty().cell()));
        let values =
            self.live[place].iter().map(|var| var.get().equals(guessed(&self.values[var])));
        conjunction([self.callers_match.get(), is_here].into_iter().chain(values))
    }
}

impl Anchors {
    pub fn install(program: &mut Program, own: &[Var]) -> Anchors {
        let calls = CallGraph::new(program, Edges::Calls);
        let yields = calls.reaches(|id| program[id].any(Stmt::is_switch_point));
        let is_place = |it: &Stmt| it.callee().map_or(it.is_switch_point(), |proc| yields[proc.0]);
        let mut frames = BTreeMap::new();
        for id in program.proc_ids().filter(|id| yields[id.0]) {
            let live = live_at(&program[id], is_place);
            let depth = calls.is_recursive(id).then(|| {
                let cycle = program.proc_ids().filter(|&it| calls.same_component(id, it)).count();
                let active = program.max_active.expect("the program is bounded") + 1;
                Var::local("depth", Type::Index(active.saturating_mul(cycle as u32) + 1))
            });
            let mut guess = |name: &_, ty: &_| declare_guess(program, name, ty, depth.as_ref());
            let place = guess("place", &Type::Index(live.len() as u32));
            let vars: VarSet = live.iter().flatten().cloned().collect();
            let values = vars.iter().map(|it| (it.clone(), guess(it.name(), it.ty()))).collect();
            let callers_match = Var::local("callers_match", Type::Bool);
            frames.insert(id, Frame { live, place, values, callers_match, depth });
        }
        let guess = |var: &Var| (var.clone(), declare_guess(program, var.name(), var.ty(), None));
        Anchors { own: own.iter().map(guess).collect(), calls, frames }
    }

    /// Replaces each `yield` by what `build` makes of the condition that the task is at its anchor.
    /// That can only be assumed, as it may compare maps.
    pub fn rewrite_yields(&self, program: &mut Program, build: impl Fn(&mut Builder, Expr)) {
        // Nothing calls the procedure in which a task starts.
        let mut tasks = program.posted();
        tasks.insert(program.main);
        for (&id, frame) in &self.frames {
            let mut places = 0..;
            let mut here = || frame.matches(places.next().expect("it has no end"));
            program[id].rewrite(|b, mut stmt| match &mut stmt.kind {
                StmtKind::Yield => {
                    let own = self.own.iter().map(|(var, guess)| var.get().equals(guess));
                    build(b, own.fold(here(), |all, one| all.and(one)));
                }
                StmtKind::Call { proc, args, .. } if self.frames.contains_key(proc) => {
                    let matches = b.choose("matches", Type::Bool);
                    b.assume((!matches.get()).or(here()));
                    args.push(matches.get());
                    if let Some(depth) = &self.frames[proc].depth {
                        let outer =
                            frame.depth.as_ref().filter(|_| self.calls.same_component(id, *proc));
                        args.push(outer.map_or(Expr::zero(depth.ty()), |it| it.get().successor()));
                    }
                    b.keep(stmt);
                }
                _ => b.keep(stmt),
            });
            if tasks.contains(&id) {
                program[id].rebuild(|b, body| {
                    b.declare(frame.callers_match.clone());
                    b.assign(&frame.callers_match, true);
                    self.guess(b, id);
                    b.keep_all(body);
                });
            } else {
                let added = [&frame.callers_match].into_iter().chain(&frame.depth);
                program[id].params.extend(added.cloned());
            }
        }
    }

    fn guess(&self, b: &mut Builder, task: ProcId) {
        let reached = self.calls.reachable([task]);
        let frames = self.frames.iter().filter(|(id, _)| reached[id.0]);
        let guesses = frames.flat_map(|(_, frame)| frame.values.values().chain([&frame.place]));
        guesses.chain(self.own.iter().map(|(_, guess)| guess)).for_each(|guess| b.havoc(guess));
    }
}
