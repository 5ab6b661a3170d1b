//! Reading a cell, by pushing its keys through the map's history.

use super::{Map, Maps, Node, Value};
use crate::budget::Result;
use crate::term::{Keys, Term, Terms};

/// Keys with at most this many values in all are read by cases. Each case has constant keys, so its
/// way through the history is shared by all later reads, as if the map were a vector of scalars.
const MAX_CASES: usize = 64;
/// How far back to look for an access with the very same keys, which makes cases needless.
const MAX_LOOK_BACK: usize = 5;

impl Maps<'_> {
    /// The scalar at `keys`.
    pub(super) fn read(&mut self, terms: &mut Terms, map: Map, keys: Keys) -> Result<Term> {
        self.pending.push((map, keys));
        while let Some(&(map, keys)) = self.pending.last() {
            if self.cells.contains_key(&(map, keys)) {
                self.pending.pop();
            } else if let Some(term) = self.try_read(terms, map, keys) {
                self.cells.insert((map, keys), term);
                self.budget.spend(1, terms.size())?;
            }
        }
        Ok(self.cells[&(map, keys)])
    }

    /// The result of an earlier read. Without one, the read becomes pending.
    fn cached_read(&mut self, map: Map, keys: Keys) -> Option<Term> {
        let known = self.cells.get(&(map, keys)).copied();
        self.pending.extend(known.is_none().then_some((map, keys)));
        known
    }

    fn try_read(&mut self, terms: &mut Terms, map: Map, keys: Keys) -> Option<Term> {
        let list = terms[keys].to_vec();
        let cases =
            list.iter().map(|&key| terms.interval(key).count()).fold(1, usize::saturating_mul);
        if (2..=MAX_CASES).contains(&cases)
            && !self.was_just_accessed(terms, map, keys, MAX_LOOK_BACK)
        {
            return self.read_by_cases(terms, map, list);
        }
        let within = |maps: &mut Self, terms: &mut Terms, value, used: usize| match value {
            Value::Scalar(term) => Some(term),
            Value::Map(row) => maps.cached_read(row, terms.keys(&list[used..])),
        };
        match *self.node(map) {
            Node::Arbitrary(interval) => Some(terms.cell(map.0, keys, interval)),
            Node::Fill(value) => within(self, terms, value, 1),
            Node::Row(whole, outer) => {
                let all = [&terms[outer], &list].concat();
                self.cached_read(whole, terms.keys(&all))
            }
            Node::Store(under, stored, value) => {
                let stored = terms[stored].to_vec();
                let hit = terms.all_equal(&stored, &list);
                if hit == Term::FALSE {
                    return self.cached_read(under, keys);
                }
                let new = within(self, terms, value, stored.len());
                let old = if hit == Term::TRUE { new } else { self.cached_read(under, keys) };
                Some(terms.ite(hit, new?, old?))
            }
            Node::Patch(under, ref patch) if cases == 1 => {
                patch.get(keys.0).or_else(|| self.cached_read(under, keys))
            }
            Node::Patch(under, ref patch) => {
                let (patch, old) = (patch.clone(), self.cached_read(under, keys)?);
                Some(patch.entries().fold(old, |old, (stored, new)| {
                    let stored = terms[Keys(stored)].to_vec();
                    let hit = terms.all_equal(&stored, &list);
                    terms.ite(hit, new, old)
                }))
            }
            Node::Ite(cond, a, b) => {
                let (a, b) = (self.cached_read(a, keys), self.cached_read(b, keys));
                Some(terms.ite(cond, a?, b?))
            }
        }
    }

    fn was_just_accessed(&self, terms: &Terms, map: Map, keys: Keys, depth: usize) -> bool {
        let earlier = |map| depth > 0 && self.was_just_accessed(terms, map, keys, depth - 1);
        self.cells.contains_key(&(map, keys))
            || match *self.node(map) {
                Node::Fill(_) => true,
                Node::Store(_, stored, _) => terms[keys].starts_with(&terms[stored]),
                Node::Ite(_, a, b) => earlier(a) && earlier(b),
                Node::Arbitrary(_) | Node::Row(..) | Node::Patch(..) => false,
            }
    }

    /// Splits on the values of the first key that is not constant.
    fn read_by_cases(&mut self, terms: &mut Terms, map: Map, mut list: Vec<Term>) -> Option<Term> {
        let position = list.iter().take_while(|&&key| terms.as_const(key).is_some()).count();
        let key = list[position];
        let mut cases = Vec::new();
        for value in terms.interval(key).values() {
            list[position] = terms.constant(value);
            let hit = terms.eq(key, list[position]);
            if hit != Term::FALSE {
                cases.push((hit, self.cached_read(map, terms.keys(&list))));
            }
        }
        let (_, last) = cases.pop().expect("a key has some value of its interval");
        cases.into_iter().try_rfold(last?, |rest, (hit, cell)| Some(terms.ite(hit, cell?, rest)))
    }
}
