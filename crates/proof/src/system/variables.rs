//! What the symbols of a system stand for.

use std::collections::BTreeSet;
use std::ops::Index;

use rustc_hash::FxHashMap;
use seqc_ir::Type;
use seqc_logic::{Substitution, Term};

/// What one symbol stands for.
#[derive(Clone)]
pub struct Variable {
    /// For people. It need not be unique.
    pub name: String,
    /// What kind it is.
    pub role: Role,
    /// The slot that it belongs to, if any.
    pub slot: Option<usize>,
    /// The same for each slot, or else just it.
    pub copies: Vec<Term>,
}

/// The kinds of variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A global.
    Shared,
    /// It belongs to this one of [`System::threads`](super::System::threads).
    Local(usize),
    /// Where a thread is.
    Pc,
    /// The identity of the thread in a slot, which never changes.
    Identity,
    /// How many threads are at some locations.
    Counter,
    /// No part of the state: a step chooses it.
    Input,
}

/// All symbols of a system.
#[derive(Clone)]
pub struct Variables {
    slots: usize,
    /// In the order in which they were made.
    pub symbols: Vec<Term>,
    described: FxHashMap<Term, Variable>,
}

impl Variables {
    pub(crate) fn new(slots: usize) -> Variables {
        Variables { slots, symbols: Vec::new(), described: FxHashMap::default() }
    }

    /// Gives that of slot 0, if it `is_per_slot`.
    pub(crate) fn add(&mut self, name: &str, ty: &Type, role: Role, is_per_slot: bool) -> Term {
        let copies =
            Vec::from_iter((0..if is_per_slot { self.slots } else { 1 }).map(|_| Term::symbol(ty)));
        for (slot, &symbol) in copies.iter().enumerate() {
            let (name, slot) = (name.to_owned(), is_per_slot.then_some(slot));
            self.described.insert(symbol, Variable { name, role, slot, copies: copies.clone() });
        }
        self.symbols.extend(&copies);
        copies[0]
    }

    /// The same, with all data for the first thread's own.
    pub(crate) fn of_one_thread(&self) -> Variables {
        let mut all = self.clone();
        let data = all
            .described
            .values_mut()
            .filter(|it| matches!(it.role, Role::Shared | Role::Local(_)));
        data.for_each(|it| it.role = Role::Local(0));
        all
    }

    /// The inputs of `terms`, each with a new one of its kind.
    pub(crate) fn new_inputs(&mut self, terms: impl Iterator<Item = Term>) -> Substitution {
        let inputs = self.inputs(terms).into_iter();
        inputs
            .map(|it| (it, self.add(&self[it].name.clone(), &it.ty(), Role::Input, false)))
            .collect()
    }

    pub(crate) fn inputs(&self, terms: impl Iterator<Item = Term>) -> BTreeSet<Term> {
        terms.flat_map(Term::symbols).filter(|&it| self[it].role == Role::Input).collect()
    }

    /// Has each term speak of slot `order[i]` where it spoke of slot `i`.
    pub fn moving(&self, order: &[usize]) -> Substitution {
        let moved = |(&symbol, it): (&Term, &Variable)| {
            Some((symbol, it.copies[*order.get(it.slot?)?])).filter(|(from, to)| from != to)
        };
        self.described.iter().filter_map(moved).collect()
    }

    /// Whether `term` depends on nothing but the state.
    pub fn is_state(&self, term: Term) -> bool {
        term.symbols()
            .iter()
            .all(|it| self.described.get(it).is_some_and(|it| it.role != Role::Input))
    }
}

impl Index<Term> for Variables {
    type Output = Variable;

    fn index(&self, symbol: Term) -> &Variable {
        &self.described[&symbol]
    }
}
