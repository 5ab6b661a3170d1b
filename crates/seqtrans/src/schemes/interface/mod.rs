//! Compositional scheduling with bounded interfaces (Bouajjani, Emmi and Parlato, SAS 2011).
//!
//! A *node* is a pair of shared states: where a stretch of execution starts, and where it ends. A task's
//! *interface* is the list of nodes of itself and its descendants, and is all that its parent learns of them.
//! So `post` is a call that returns an interface. The statements of the source stay as they are: the shared
//! variables hold the end, so far, of the running task's last node.
//!
//! [`rules`] has what a task may do with nodes, and [`untangle`] does the same with segments to decode a trace.

mod nodes;
mod rules;
mod untangle;

use std::collections::BTreeMap;

use seqc_ir::{CallGraph, Claim, Edges, Proc, ProcId, Program, Type, VarSet};

use self::rules::{Compression, Frame, Rules};
use super::tasks::{
    TaskNumbers, keeping, make_task_variables_global, poster, shared_variables,
    stop_at_switches_and_failures,
};
use super::{BoundKind, Scheme, Translate};
use crate::legend::RESUMES;

pub const SCHEME: Scheme = Scheme {
    untangle: untangle::untangle,
    ..Scheme::new("interface", BoundKind::Nodes, |program, nodes, tasks| {
        translate(program, nodes, tasks, Compression::On)
    })
};

/// `interface` without the rule that merges nodes, for the test that shows what the rule is worth. It is in no
/// table of schemes, and still consumes only one node at a switch point.
pub static UNCOMPRESSED_INTERFACE: Scheme = Scheme {
    translate: Translate::WithLoops(|program, nodes, tasks| {
        translate(program, nodes, tasks, Compression::Off)
    }),
    ..SCHEME
};

struct Encoding {
    frame: Frame,
    rules: Rules,
    numbers: TaskNumbers,
    /// For each procedure, the globals that stand for the per-task variables that it and its callees use.
    own: Vec<VarSet>,
    /// For each procedure, whether it or a callee posts.
    posts: Vec<bool>,
    /// Whether any task but the first posts.
    is_nested: bool,
}

fn translate(mut program: Program, nodes: u32, tasks: &Type, compression: Compression) -> Program {
    let shared = shared_variables(&program);
    let per_task = make_task_variables_global(&mut program);
    let calls = CallGraph::new(&program, Edges::Calls);
    let own = calls.union(|id| &program[id].globals_used() & &per_task);
    let posts = calls.reaches(|id| !program[id].posted().is_empty());
    let is_nested = program.posted().iter().any(|id| posts[id.0]);

    let numbers = TaskNumbers::install(&mut program, tasks);
    let frame = Frame::declare(&mut program, shared, nodes);
    let rules = Rules::install(&mut program, &frame, is_nested, compression);
    stop_at_switches_and_failures(&mut program, &frame.stopped, rules.switch, rules.fail);

    let encoding = Encoding { frame, rules, numbers, own, posts, is_nested };
    let mut posters = BTreeMap::new();
    for id in program.posted() {
        let poster = encoding.poster(&program[id], id);
        posters.insert(id, program.add_proc(poster));
    }
    encoding.numbers.call_posters(&mut program, &posters);
    program.main = program.add_proc(encoding.main(program.main));
    program.setup = None;
    program
}

impl Encoding {
    /// Runs the child in a frame of its own, and imports the list that it leaves.
    fn poster(&self, proc: &Proc, id: ProcId) -> Proc {
        let Encoding { frame, rules, .. } = self;
        // Nobody reads the first task's list, and a child that does not post puts nothing in its bag.
        let list = frame.list.vars().filter(|_| self.is_nested);
        let bag = frame.bag.vars().filter(|var| self.posts[id.0] || var.ty().is_scalar());
        let before_import = [&frame.in_main, &frame.room].into_iter().chain(bag);
        let after_import = frame.state.vars().chain(list);
        poster(proc, |b, args| {
            keeping(b, after_import, |b| {
                self.numbers.as_child(b, before_import.chain(&self.own[id.0]), |b| {
                    self.own[id.0].iter().for_each(|var| b.clear(var));
                    b.call(rules.begin, vec![]);
                    b.when(!frame.stopped.get(), |b| b.call(id, args));
                    b.call(rules.finish, vec![]);
                });
                b.call(rules.import, vec![]);
            });
        })
    }

    /// The first task has one node, which starts at the initial state. So whatever it holds has happened.
    fn main(&self, first_task: ProcId) -> Proc {
        let Encoding { frame, rules, .. } = self;
        Proc::generated("main", vec![], |b| {
            self.numbers.start_first_task(b);
            self.own[first_task.0].iter().for_each(|var| b.clear(var));
            frame.reset(b, true);
            b.clear(&frame.failed);
            b.clear(&frame.stopped);
            b.record(RESUMES, true);
            b.call(first_task, vec![]);
            b.call(rules.finish, vec![]);
            b.assert(!frame.failed.get(), Claim::Assertion);
        })
    }
}
