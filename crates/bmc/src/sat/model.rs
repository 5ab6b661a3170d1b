//! The values of all terms, computed from those that the solver gave to inputs.

use rustc_hash::FxHashMap;

use crate::budget::{Budget, Halt, Result};
use crate::term::{Node, Term, Terms};

pub struct Model(Vec<i128>);

/// A value for each input and cell of a cone.
type Chosen = FxHashMap<Term, i128>;

impl Model {
    /// An input or cell outside `cone` takes the value nearest to 0.
    pub fn new(terms: &Terms, cone: &[Term], chosen: &Chosen, budget: &Budget) -> Result<Model> {
        let mut model = Model(vec![0; terms.all().len()]);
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
                Node::Cell(map, _) => {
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
            model.0[term.index()] = value;
        }
        Ok(model)
    }

    pub fn value(&self, term: Term) -> i128 {
        self.0[term.index()] ^ i128::from(term.is_negated())
    }

    pub fn holds(&self, term: Term) -> bool {
        self.value(term) == 1
    }
}
