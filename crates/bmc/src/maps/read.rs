//! Reading a cell, by pushing its keys through the map's history.

use super::{Map, Maps, Node, Value};
use crate::budget::Halt;
use crate::term::{Keys, Term, Terms};

/// Keys with at most this many values in all are read by cases. Each case has constant keys, so its
/// way through the history is shared by all later reads, as if the map were a vector of scalars.
const MAX_CASES: usize = 64;
/// How far back to look for an access with the very same keys, which makes cases needless.
const MAX_LOOK_BACK: usize = 5;

/// The reads that have to be done first. A history is too long for recursion.
type Pending = Vec<(Map, Keys)>;

impl Maps<'_> {
    /// The scalar at `keys`.
    pub(super) fn read(&mut self, terms: &mut Terms, map: Map, keys: Keys) -> Result<Term, Halt> {
        let mut pending = vec![(map, keys)];
        while let Some(&(map, keys)) = pending.last() {
            if self.cells.contains_key(&(map, keys)) {
                pending.pop();
            } else if let Some(term) = self.try_read(terms, map, keys, &mut pending) {
                self.cells.insert((map, keys), term);
                self.budget.spend(1, terms.size())?;
            }
        }
        Ok(self.cells[&(map, keys)])
    }

    /// The result of an earlier read. Without one, the read becomes pending.
    fn cached_read(&self, map: Map, keys: Keys, pending: &mut Pending) -> Option<Term> {
        let known = self.cells.get(&(map, keys)).copied();
        if known.is_none() {
            pending.push((map, keys));
        }
        known
    }

    fn try_read(
        &self,
        terms: &mut Terms,
        map: Map,
        keys: Keys,
        pending: &mut Pending,
    ) -> Option<Term> {
        let list = terms[keys].to_vec();
        let cases =
            list.iter().map(|&key| terms.interval(key).count()).fold(1, usize::saturating_mul);
        if (2..=MAX_CASES).contains(&cases)
            && !self.was_just_accessed(terms, map, keys, MAX_LOOK_BACK)
        {
            return self.read_by_cases(terms, map, list, pending);
        }
        let within = |terms: &mut Terms, value, used: usize, pending: &mut Pending| match value {
            Value::Scalar(term) => Some(term),
            Value::Map(row) => self.cached_read(row, terms.keys(&list[used..]), pending),
        };
        match *self.node(map) {
            Node::Arbitrary(interval) => Some(terms.cell(map.0, keys, interval)),
            Node::Fill(value) => within(terms, value, 1, pending),
            Node::Row(whole, outer) => {
                let all = [&terms[outer], &list].concat();
                self.cached_read(whole, terms.keys(&all), pending)
            }
            Node::Store(under, stored, value) => {
                let stored = terms[stored].to_vec();
                let hit = terms.all_equal(&stored, &list);
                if hit == Term::FALSE {
                    return self.cached_read(under, keys, pending);
                }
                let new = within(terms, value, stored.len(), pending);
                let old =
                    if hit == Term::TRUE { new } else { self.cached_read(under, keys, pending) };
                Some(terms.ite(hit, new?, old?))
            }
            Node::Patch(under, ref patch) if cases == 1 => {
                patch.get(keys.0).or_else(|| self.cached_read(under, keys, pending))
            }
            Node::Patch(under, ref patch) => {
                let old = self.cached_read(under, keys, pending)?;
                Some(patch.entries().fold(old, |old, (stored, new)| {
                    let stored = terms[Keys(stored)].to_vec();
                    let hit = terms.all_equal(&stored, &list);
                    terms.ite(hit, new, old)
                }))
            }
            Node::Ite(cond, a, b) => {
                let (a, b) =
                    (self.cached_read(a, keys, pending), self.cached_read(b, keys, pending));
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
    fn read_by_cases(
        &self,
        terms: &mut Terms,
        map: Map,
        mut list: Vec<Term>,
        pending: &mut Pending,
    ) -> Option<Term> {
        let position = list.iter().take_while(|&&key| terms.as_const(key).is_some()).count();
        let key = list[position];
        let mut cases = Vec::new();
        for value in terms.interval(key).values() {
            list[position] = terms.constant(value);
            let hit = terms.eq(key, list[position]);
            if hit != Term::FALSE {
                cases.push((hit, self.cached_read(map, terms.keys(&list), pending)));
            }
        }
        let (_, last) = cases.pop().expect("a key has some value of its interval");
        cases.into_iter().try_rfold(last?, |rest, (hit, cell)| Some(terms.ite(hit, cell?, rest)))
    }
}
