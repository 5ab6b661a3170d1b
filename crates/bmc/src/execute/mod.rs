//! Symbolic execution of all paths at once, with calls inlined and loops unrolled.

mod control;
mod expr;
mod facts;
mod path;

use rustc_hash::FxHashMap;
use seqc_ir::{Expr, Place, Program, Record, Stmt, StmtKind, Tag, Var};

use self::control::Jumps;
use self::path::Path;
use crate::budget::{Budget, Result};
use crate::maps::{Maps, Purpose, Value};
use crate::sat::Model;
use crate::term::{Term, Terms};

/// What the unrolled program does, in an order that every execution follows.
enum Event {
    /// Only executions in which this holds go on.
    Assume(Term),
    /// An execution in which this holds fails here.
    Fail(Term),
    /// An execution in which the first term holds records the second.
    Record(Term, Tag, Term),
}

pub struct Executor<'a> {
    pub terms: Terms,
    pub int_bits_mattered: bool,
    program: &'a Program,
    budget: &'a Budget<'a>,
    int_bits: u32,
    /// Each variable's position among all those of its scope.
    slots: FxHashMap<&'a Var, usize>,
    maps: Maps<'a>,
    events: Vec<Event>,
    path: Path,
    /// The jumps under way in the running procedure.
    jumps: Jumps<'a>,
    /// How often each procedure is active.
    active: Vec<u32>,
    nesting: usize,
    /// Whether the `int` values of the expression in hand have fitted so far.
    ints_fit: Term,
}

impl<'a> Executor<'a> {
    pub fn new(program: &'a Program, int_bits: u8, budget: &'a Budget<'a>) -> Self {
        let mut slots: FxHashMap<&Var, usize> = program.globals.iter().zip(0..).collect();
        for var in program.procs.iter().flat_map(|proc| proc.vars()) {
            let next = slots.len() - program.globals.len();
            slots.entry(var).or_insert(next);
        }
        Executor {
            terms: Terms::new(),
            int_bits_mattered: false,
            program,
            budget,
            int_bits: int_bits.into(),
            slots,
            maps: Maps::new(budget),
            events: Vec::new(),
            path: Path::new(Term::TRUE),
            jumps: Jumps::default(),
            active: vec![0; program.procs.len()],
            nesting: 0,
            ints_fit: Term::TRUE,
        }
    }

    /// The condition that some assertion fails, with all assumptions before it met.
    pub fn failure(&mut self, purpose: Purpose) -> Result<Term> {
        let mut fails_later = Term::FALSE;
        for event in self.events.iter().rev() {
            self.budget.spend(0, self.terms.size())?;
            self.budget.poll(1)?;
            fails_later = match *event {
                Event::Assume(holds) => self.terms.and(holds, fails_later),
                Event::Fail(fails) => self.terms.or(fails, fails_later),
                Event::Record(..) => fails_later,
            };
        }
        if fails_later == Term::FALSE {
            return Ok(Term::FALSE);
        }
        let equalities = self.maps.equalities(&mut self.terms, purpose)?;
        Ok(self.terms.and(fails_later, equalities))
    }

    /// The records that a failing execution passes before its first failure.
    pub fn records(&self, model: &Model) -> Vec<Record> {
        let fails = |event: &Event| matches!(*event, Event::Fail(fails) if model.holds(fails));
        let record = |event: &Event| {
            let Event::Record(guard, tag, value) = *event else { return None };
            model.holds(guard).then(|| Record { tag, value: model.value(value) })
        };
        self.events.iter().take_while(|event| !fails(event)).filter_map(record).collect()
    }

    fn spend(&self, steps: usize) -> Result {
        self.budget.spend(steps, self.terms.size())
    }

    fn stmt(&mut self, stmt: &'a Stmt) -> Result {
        self.spend(1)?;
        match &stmt.kind {
            StmtKind::Assign(place, value) => self.store(place, value)?,
            StmtKind::Havoc(var, range) => self.havoc(var, *range),
            StmtKind::Assume(cond) => {
                let cond = self.evaluate(cond)?.unwrap_scalar();
                self.assume(cond);
            }
            StmtKind::Assert(cond, _) => {
                let cond = self.evaluate(cond)?.unwrap_scalar();
                let fails = self.leave_unless(cond);
                self.events.extend(fails.map(Event::Fail));
            }
            StmtKind::Record(tag, value) => {
                self.maps.purpose = Purpose::Record;
                let value = self.evaluate(value)?.unwrap_scalar();
                self.maps.purpose = Purpose::Verdict;
                self.events.push(Event::Record(self.path.guard, *tag, value));
            }
            StmtKind::If(cond, then, otherwise) => self.branch(cond, then, otherwise)?,
            StmtKind::Loop(repeat) => self.unroll(repeat)?,
            StmtKind::Label(label) => self.land(Some(label))?,
            StmtKind::Goto(label) => self.jump(Some(label))?,
            StmtKind::Return => self.jump(None)?,
            StmtKind::Call { proc, args, results } => self.call(*proc, args, results)?,
            other => unreachable!("not a statement of sequential IR: {other:?}"),
        }
        Ok(())
    }

    fn store(&mut self, place: &Place, value: &Expr) -> Result {
        let keys = place.keys.iter().map(|key| Ok(self.evaluate(key)?.unwrap_scalar()));
        let keys = keys.collect::<Result<Vec<_>>>()?;
        let mut value = self.evaluate(value)?;
        if !keys.is_empty() {
            let map = self.variable(&place.var)?.unwrap_map();
            value = Value::Map(self.maps.store(&mut self.terms, map, &keys, value)?);
        }
        self.assign(&place.var, Some(value));
        Ok(())
    }

    fn assume(&mut self, cond: Term) {
        let discarded = self.leave_unless(cond);
        self.events.extend(discarded.map(|discarded| Event::Assume(!discarded)));
    }

    /// Ends the executions of this path in which `cond` is false, and says which they are, if any.
    fn leave_unless(&mut self, cond: Term) -> Option<Term> {
        let mut ended = self.path.guard;
        if self.path.facts.learn(&self.terms, cond) {
            ended = self.terms.and(ended, !cond);
        } else {
            self.path.take();
        }
        (ended != Term::FALSE).then_some(ended)
    }
}
