//! The statements that do nothing but tell a trace what happens in terms of the source.
//!
//! They never make a value be chosen, and never move a switch point.

use std::sync::Arc;

use crate::{Builder, Expr, Program, Shape, Stmt, StmtKind, Var};

/// A value that the source read or wrote.
#[derive(Clone, Debug)]
pub struct Show {
    /// Where: `queue->head`, or `buf[3]`.
    pub name: Phrase,
    /// A scalar.
    pub value: Expr,
    /// If it is a pointer, the type that it points to.
    pub target: Option<Shape>,
    /// Whether it was written.
    pub written: bool,
}

/// What the source calls a location, with the values of its subscripts.
#[derive(Clone, Debug)]
pub struct Phrase {
    /// Each `{}` stands for the next of `values`.
    pub text: Arc<str>,
    /// Scalars.
    pub values: Vec<Expr>,
}

/// Something that happens and is not written in the source. Only a replay has use for it, so no search sees it.
#[derive(Clone, Debug)]
pub struct Note {
    /// What happens.
    pub fact: Fact,
    /// As the fact says.
    pub text: Arc<str>,
    /// Scalars, as the fact says. The last ones are missing if the program has no other use for their values.
    pub operands: Vec<Expr>,
    /// The local through which a copied value passes. It is a label, which need not be declared any more.
    pub register: Option<Var>,
    /// If the first operand is a pointer, the type that it points to.
    pub target: Option<Shape>,
}

/// What a [`Note`] says. The operands are in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::AsRefStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Fact {
    /// (pointer, address, size): the task is about to read there. The text is the source's name for the location if a
    /// [`Show`] follows, and else empty.
    Reads,
    /// The same for a write.
    Writes,
    /// (pointer): it is about to free a block.
    Frees,
    /// (pointer): it is about to call a function.
    Calls,
    /// (): the next check is that an access stays within a member.
    Confines,
    /// (way): the next statement but a `Yield` is a check that can fail in several ways, each a bug of its own. This is the one.
    Classifies,
    /// (address): the next check is that this block can still be reached.
    Keeps,
    /// (address, size, value): it has read that.
    Loaded,
    /// (address, size, value): it has written that.
    Stored,
    /// (address, size, byte): it has set all those bytes. Without a byte, they are arbitrary.
    Filled,
    /// (address, size, byte): an object starts to live, with this in each byte.
    Allocated,
    /// (address): that life is over.
    Ended,
    /// (end, value): the local that the text names is in scope from here up to that offset of its file. Only a parameter
    /// has a value.
    Declares,
    /// (object, seat): its next wait is for this. The text says what the object is. A seat is a mask with one bit.
    Awaits,
    /// (values): its next wait is for what the text words, with `{}` for each value.
    Expects,
    /// (values): it has done what the text words, with `{}` for each value.
    Tells,
    /// (object, seats): it wakes the waiters in these seats.
    Wakes,
    /// (lock): it has taken this. The text says what the lock is.
    Acquired,
    /// (lock): it has released this.
    Released,
    /// (): its wait has ended for no reason.
    WakesSpuriously,
    /// (): the values that it chooses at this span stand for what the function that the text names returns or writes.
    CallsOpaque,
    /// (): the value that it chooses next is an input, from the function that the text names.
    TakesInput,
    /// (object): the next check is for the misuse that the text words, with `{}` for the object.
    Misuses,
    /// (): it starts to assign a whole value, all of which belongs to the statement at this span.
    Assigns,
    /// (number): the text words something else, with `{}` for the number.
    Remark,
    /// (numbers): the next check is for the misuse that the text words. Here and below, each `{}` is the next number.
    Violates,
    /// (message, numbers): it sends the message that has this number. The text, unless it is empty, says so.
    Sends,
    /// (message, numbers): the same for one that it receives or sees.
    Receives,
    /// (numbers): its current call is in the iteration of a parallel loop that the text words, or if that is empty in none.
    Iterates,
    /// (address): the text says how to mend a race on this variable between two calls that have both said so.
    Advises,
    /// (first, second, keys): the next check is that two executions have left the same value in the place that the text
    /// names.
    Compares,
    /// (keys): it enters a block that may read the place that the text names. With no text they are (address, size).
    PermitsRead,
    /// (keys): the same for one that may write it.
    PermitsWrite,
    /// (): the latest of those permissions is over.
    Revokes,
}

impl Fact {
    /// Whether its text needs all its operands, which must then be kept.
    pub fn is_worded(self) -> bool {
        matches!(
            self,
            Fact::Violates | Fact::Expects | Fact::Sends | Fact::Receives | Fact::Iterates
        )
    }
}

impl Note {
    /// One with no register and no target.
    pub fn new(fact: Fact, text: &str, operands: Vec<Expr>) -> Note {
        Note { fact, text: text.into(), operands, register: None, target: None }
    }
}

impl Builder {
    /// Adds a [`Note`].
    pub fn note(&mut self, fact: Fact, text: &str, operands: Vec<Expr>) {
        self.push(StmtKind::Note(Box::new(Note::new(fact, text, operands))));
    }
}

impl Stmt {
    /// Whether it is a [`Show`] or a [`Note`].
    pub fn is_narration(&self) -> bool {
        matches!(self.kind, StmtKind::Show(_) | StmtKind::Note(_))
    }

    /// The [`Note`] that it is.
    pub fn as_note(&self) -> Option<&Note> {
        if let StmtKind::Note(note) = &self.kind { Some(note) } else { None }
    }

    /// The operand of the [`Fact::Classifies`] that it is.
    pub fn way_of_failure(&self) -> Option<&Expr> {
        self.as_note().filter(|note| note.fact == Fact::Classifies)?.operands.first()
    }
}

impl Program {
    /// Removes every [`Note`]. Each schedule stays what it was.
    pub fn drop_notes(&mut self) {
        let is_kept = |stmt: &Stmt| stmt.as_note().is_none();
        self.procs.iter_mut().for_each(|proc| proc.body.retain(is_kept));
        self.walk_mut(&mut |stmt| stmt.blocks_mut().for_each(|block| block.retain(is_kept)));
    }
}
