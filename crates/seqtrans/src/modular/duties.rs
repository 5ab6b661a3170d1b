//! What a proof has to show, and how a verifier's failing path tells which part it could not.

use seqc_ir::{Block, Builder, Claim, Expr, Record, Span, StmtKind, Tag, Type};

use crate::ForeignTrace;

const NOTE: Tag = Tag(0);

/// One kind of proof obligation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Duty {
    /// What the program asserts, or a run-time check.
    Holds(Claim),
    /// A global invariant holds after the set-up.
    HoldsInitially,
    /// A global invariant holds at the end of a segment.
    KeepsInvariant,
    /// A segment keeps a rely of any other task that runs the procedure with this name.
    KeepsRely(String),
    /// A rely allows that nothing happens.
    Reflexive,
    /// A rely allows two steps in a row, if it allows each.
    Transitive,
    /// The task that uses the variable with this name holds its mutex.
    Guarded(String),
    /// At most one segment of a procedure with an atomic specification changes shared state.
    OneStep,
    /// That segment satisfies the specification, or if there is none, any does.
    Step,
}

/// An obligation that may not hold.
#[derive(Clone, Debug)]
pub struct Unproved {
    /// What it is.
    pub duty: Duty,
    /// Its clause or statement.
    pub span: Span,
    /// Where it arises, if that is in a task.
    pub segment: Option<Segment>,
}

/// A stretch of one task.
#[derive(Clone, Debug)]
pub struct Segment {
    /// The name of the procedure that is being proved.
    pub task: String,
    /// Where it starts.
    pub from: Span,
    /// Where it ends, or else where the obligation arises.
    pub to: Span,
}

#[derive(Debug)]
pub enum Note {
    Starts(String, Span),
    Ends(Span),
    Fails(Duty, Span),
}

/// What each record stands for.
#[derive(Debug, Default)]
pub struct Notes(Vec<Note>);

impl Notes {
    pub fn note(&mut self, b: &mut Builder, note: Note) {
        let index = self.0.len() as u32;
        self.0.push(note);
        b.record(NOTE, Expr::constant(index, &Type::Index(index + 1)));
    }

    pub fn require(&mut self, b: &mut Builder, cond: Expr, duty: Duty, span: Span) {
        let outer = b.span.replace(span);
        b.when(!cond, |b| {
            self.note(b, Note::Fails(duty, span));
            b.assert(false, Claim::Assertion);
        });
        b.span = outer;
    }

    /// Runs the set-up or the monitor. What it asserts of invariants is `duty`.
    pub fn require_asserted(&mut self, b: &mut Builder, hook: Block, duty: Duty) {
        let duty_of = |it| if it == Claim::Invariant { duty.clone() } else { Duty::Holds(it) };
        b.rewrite(hook, &mut |b, stmt| match stmt.kind {
            StmtKind::Assert(cond, claim) if let Some(span) = stmt.span => {
                self.require(b, cond, duty_of(claim), span)
            }
            _ => b.keep(stmt),
        });
    }

    pub fn read(&self, records: &[Record]) -> Result<Unproved, ForeignTrace> {
        let (mut start, mut end) = (None, None);
        for record in records {
            let index = usize::try_from(record.value).ok().filter(|_| record.tag == NOTE);
            match index.and_then(|index| self.0.get(index)).ok_or(ForeignTrace)? {
                Note::Starts(task, from) => (start, end) = (Some((task.clone(), *from)), None),
                Note::Ends(to) => end = Some(*to),
                Note::Fails(duty, span) => {
                    let to = end.unwrap_or(*span);
                    let segment = start.map(|(task, from)| Segment { task, from, to });
                    return Ok(Unproved { duty: duty.clone(), span: *span, segment });
                }
            }
        }
        Err(ForeignTrace)
    }
}
