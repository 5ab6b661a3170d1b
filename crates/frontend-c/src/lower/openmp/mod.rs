//! OpenMP's constructs. A region becomes a procedure, which threads run; `models/openmp` has what happens around it.
//!
//! The leaves of a combined directive are translated one inside the other. Only the innermost runs the user's code,
//! so the clauses that make variables private all apply there.

mod advice;
mod atomic;
mod nests;
mod reductions;
mod regions;
mod schedules;
mod sharing;
mod structured;
mod tasks;
mod teams;
mod threadprivate;
mod uses;
mod worksharing;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use seqc_c_memory::Storage;
use seqc_c_syntax::Construct;
use seqc_ir::{Expr, ProcId, fold};

use self::nests::Nest;
pub use self::nests::loop_variable;
use self::teams::Crew;
use super::{Lowerer, Repr, Value};
use crate::failure::{Result, unmodelled};
use crate::literals::Text;
use crate::types::{CType, Int};

/// The size of a team, unless the user gives one. Any race needs two threads, and most need no more.
pub const DEFAULT_THREADS: u32 = 2;

/// The clauses that are obeyed.
#[rustfmt::skip]
const OBEYED: &[&str] = &[
    "if", "num_threads", "num_teams", "thread_limit", "default", "shared", "private", "firstprivate", "lastprivate",
    "linear", "reduction", "copyin", "copyprivate", "schedule", "dist_schedule", "collapse", "ordered", "nowait",
    "safelen", "depend", "doacross", "final", "grainsize", "num_tasks", "nogroup", "filter", "map", "defaultmap", "read",
    "write", "update", "capture", "mergeable", "seq_cst", "acq_rel", "acquire", "release", "relaxed",
];

/// Those that only permit or advise, or that are about a device.
#[rustfmt::skip]
const IGNORED: &[&str] = &[
    "proc_bind", "simdlen", "aligned", "nontemporal", "untied", "priority", "affinity", "hint", "threads",
    "device", "is_device_ptr", "use_device_ptr", "data", "enter", "exit", "to", "from",
];

/// What is known of OpenMP in the whole program.
#[derive(Default)]
pub struct Program {
    /// By name: an object with a lock at each byte, one for each team of a league.
    criticals: FxHashMap<String, Expr>,
    /// Once it has been asked.
    has_threadprivate: Option<bool>,
    /// Those that restore and save a thread's threadprivate variables, if the program has any.
    keepers: Option<[ProcId; 2]>,
    /// How many conversions of a floating-point number to an integer have been translated.
    pub truncations: usize,
}

/// What is known of the constructs around the code that is being translated, within its procedure.
#[derive(Default)]
pub struct Context<'a> {
    /// The position of the scope that has the locals which the whole team shares.
    shared_scope: Option<usize>,
    /// That of the innermost loop with `ordered(n)`.
    ordered_nest: Option<Rc<Nest<'a>>>,
    /// In a `simd` loop that has lanes, how many accesses of its body have been translated.
    lane_position: Option<u32>,
}

impl<'a> Lowerer<'a> {
    pub fn construct(&mut self, it: &Construct<'a>) -> Result<()> {
        if self.options.ranks.is_some() {
            return unmodelled("OpenMP within a rank of MPI");
        }
        self.require_known_clauses(it)?;
        self.leaves_of(it, &it.leaves, None)
    }

    fn require_known_clauses(&self, it: &Construct<'a>) -> Result<()> {
        let mut names = it.clauses[it.leaves.len()..].iter().map(|clause| clause.name);
        match names.find(|name| !OBEYED.contains(name) && !IGNORED.contains(name)) {
            Some(name) => unmodelled(format!("`{name}` in this directive of OpenMP")),
            None => Ok(()),
        }
    }

    /// The construct, from the first of `leaves` inward. `nest` is its loop, once that has been evaluated.
    fn leaves_of(
        &mut self,
        it: &Construct<'a>,
        leaves: &[&'a str],
        nest: Option<Nest<'a>>,
    ) -> Result<()> {
        let Some((&leaf, inner)) = leaves.split_first() else {
            return self.with_privates(it, |this, _| this.structured_block(it));
        };
        if self.options.openmp_as_tasks && leaf != "target" {
            return self.as_tasks(it, leaves);
        }
        let has_loop =
            leaves.iter().any(|it| ["distribute", "for", "simd", "taskloop"].contains(it));
        let nest = match nest {
            None if has_loop && leaf != "target" => Some(self.nest(it)?),
            nest => nest,
        };
        match (leaf, nest) {
            ("target", _) => self.target_region(it, inner),
            ("teams", nest) => self.fork(Crew::Teams, it, inner, nest),
            ("parallel", nest) => self.fork(Crew::Threads, it, inner, nest),
            ("distribute", Some(nest)) if inner.contains(&"parallel") => self
                .block_of_team(it, nest)
                .and_then(|block| self.leaves_of(it, inner, Some(block))),
            ("distribute" | "for", Some(nest)) => self.worksharing_loop(it, leaf, nest),
            ("simd", Some(nest)) => self.simd_loop(it, nest),
            ("taskloop", nest) => self.fork(Crew::Taskloop, it, &[], nest),
            ("master" | "masked", nest) => {
                let number = self.ask("__seqc_omp_number", [])?;
                let filter = it.operand("filter").map(|it| self.operand_as(it, Int::INT));
                let filter = filter.unwrap_or(Ok(Expr::zero(number.ty())))?;
                self.when(number.equals(&filter), |this| this.leaves_of(it, inner, nest))
            }
            ("sections", _) => self.sections(it),
            ("single", _) => self.single(it),
            ("critical", _) => self.critical(it),
            ("ordered", _) => self.ordered(it),
            ("atomic", _) => self.atomic_construct(it),
            ("task", _) => self.task(it),
            ("taskwait", _) => self.taskwait(it),
            ("taskgroup", _) => self.taskgroup(it),
            ("taskyield", _) => Ok(()),
            ("barrier", _) => self.tell("__seqc_omp_synchronise", []),
            ("flush", _) => self.tell("__seqc_omp_fence", []),
            _ => unmodelled(format!("`#pragma omp {leaf}`")),
        }
    }

    fn structured_block(&mut self, it: &Construct<'a>) -> Result<()> {
        self.substatement(it.body);
        Ok(())
    }

    fn critical(&mut self, it: &Construct<'a>) -> Result<()> {
        let name = match it.clauses[0].modifiers {
            "" => "critical".to_owned(),
            name => format!("critical({name})"),
        };
        let locks = match self.openmp.criticals.get(&name) {
            Some(locks) => locks.clone(),
            None => {
                let has_leagues = self.used.contains("__seqc_omp_teams");
                let size = if has_leagues { self.team_size().into() } else { 1 };
                let locks =
                    self.static_object(&name, Storage::Static, Some(size), self.span(it.syntax));
                self.openmp.criticals.entry(name).or_insert(locks).clone()
            }
        };
        let locks = Value::word(locks, &CType::void().pointer());
        self.call_named("__seqc_omp_enter_critical", vec![locks.clone()])?;
        self.substatement(it.body);
        self.at_end_of(it, |this| {
            this.call_named("__seqc_omp_leave_critical", vec![locks]).map(drop)
        })
    }

    /// Runs `build` at the end of the construct's statement, if control gets there.
    fn at_end_of(
        &mut self,
        it: &Construct<'a>,
        build: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.body.reachable { self.at(self.span(it.syntax), build) } else { Ok(()) }
    }

    pub fn team_size(&self) -> u32 {
        self.options.threads.unwrap_or(DEFAULT_THREADS)
    }

    /// Calls a model with integers.
    fn tell<const N: usize>(&mut self, model: &'a str, args: [&Expr; N]) -> Result<()> {
        self.call_with(model, args).map(drop)
    }

    /// The same, for its result.
    fn ask<const N: usize>(&mut self, model: &'a str, args: [&Expr; N]) -> Result<Expr> {
        let result = self.call_with(model, args).and_then(|result| self.word(&result))?;
        Ok(self.snapshot("result", result))
    }

    fn call_with<const N: usize>(&mut self, model: &'a str, args: [&Expr; N]) -> Result<Value> {
        let wide = |arg| Value::int(fold::cast(arg, &Int::LONG_LONG.ir()), Int::LONG_LONG);
        self.call_named(model, args.map(wide).into())
    }

    /// Says that some executions are left out here.
    fn may_pass_limit(&mut self, reason: &str) -> Result<()> {
        let ty = CType::from(Int::CHAR).pointer();
        let reason = Value::new(ty, Repr::Text(Rc::new(Text::narrow(reason))));
        self.call_named("__seqc_omp_may_pass_limit", vec![reason]).map(drop)
    }
}

fn int(value: impl Into<i128>) -> Expr {
    fold::number(value, &Int::INT.ir())
}
