//! The values of all terms, computed from those that the solver gave to inputs.

use rustc_hash::FxHashMap;

use crate::budget::{Budget, Halt};
use crate::term::{Node, Term, Terms};

pub struct Model {
    values: Vec<i128>,
}

impl Model {
    /// `chosen` has a value for each input and cell of `cone`. Any other takes the value nearest to 0.
    pub fn new(
        terms: &Terms,
        cone: &[Term],
        chosen: &FxHashMap<Term, i128>,
        budget: &Budget,
    ) -> Result<Model, Halt> {
        let mut model = Model { values: vec![0; terms.all().len()] };
        let mut cells = FxHashMap::default();
        // The cone goes first, so that any other cell with the same keys follows the solver's choice.
        for term in cone.iter().copied().chain(terms.all()) {
            budget.poll(1)?;
            let interval = terms.interval(term);
            let free =
                || chosen.get(&term).copied().unwrap_or(0.clamp(interval.low, interval.high));
            let value = match terms.node(term) {
                Node::Const => interval.low,
                Node::Input => free(),
                Node::Cell { map, .. } => {
                    let keys = terms.operands(term).iter().map(|&key| model.value(key));
                    *cells.entry((map, keys.collect::<Vec<_>>())).or_insert_with(free)
                }
                Node::And([a, b]) => model.value(a) & model.value(b),
                Node::Ite([cond, a, b]) => model.value(if model.holds(cond) { a } else { b }),
                Node::Binary(op, [a, b]) => op.apply(model.value(a), model.value(b)),
            };
            if !interval.values().contains(&value) {
                return Err(Halt::WrongModel);
            }
            model.values[term.index()] = value;
        }
        Ok(model)
    }

    pub fn value(&self, term: Term) -> i128 {
        self.values[term.index()] ^ i128::from(term.is_negated())
    }

    pub fn holds(&self, term: Term) -> bool {
        self.value(term) == 1
    }
}
