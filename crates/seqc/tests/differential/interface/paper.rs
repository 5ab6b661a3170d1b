//! The paper's rules, applied to a relay by brute force.
//!
//! It takes none of the scheme's short cuts: the bag is a DAG, any rule applies whenever it may, and nodes may
//! be left over. It has two economies: a task does not return before its last leg, as the failure needs them
//! all, and it exports an empty node only if it has no other.

use std::collections::{BTreeSet, HashSet};

use super::relay::{Relay, Step};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Merging {
    Allowed,
    Forbidden,
}

/// The batons at its start and end.
type Node = (u8, u8);

/// A child, and a position in its list.
type Id = (usize, usize);

/// Where one task is, and what it holds.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Config {
    /// `None` until the task has started.
    next_step: Option<usize>,
    closed: Vec<Node>,
    open: Node,
    bag: BTreeSet<(Id, Node)>,
    /// The order of the bag. It is transitive.
    before: BTreeSet<(Id, Id)>,
}

struct Rules<'a> {
    relay: &'a Relay,
    bound: usize,
    merging: Merging,
}

/// The least bound at which `main` can hold the failure.
pub fn least_nodes(relay: &Relay, merging: Merging) -> u32 {
    let fails = |&bound: &usize| {
        let mut interfaces = vec![BTreeSet::new(); relay.tasks.len()];
        for task in (0..relay.tasks.len()).rev() {
            interfaces[task] = Rules { relay, bound, merging }.lists(task, &interfaces);
        }
        interfaces[0].contains(&vec![(0, relay.failure)])
    };
    (1..).find(fails).unwrap() as u32
}

impl Rules<'_> {
    /// Each list that `task` can return, given those of its children.
    fn lists(&self, task: usize, interfaces: &[BTreeSet<Vec<Node>>]) -> BTreeSet<Vec<Node>> {
        let (steps, is_main) = (&self.relay.tasks[task], task == 0);
        let guesses = || (0..=self.relay.failure).map(|baton| (baton, baton));
        let starts = guesses().take(if is_main { 1 } else { usize::MAX });
        let mut pending: Vec<Config> = starts.map(Config::start).collect();
        let (mut seen, mut lists) = (HashSet::new(), BTreeSet::new());
        while let Some(config) = pending.pop() {
            let held = config.closed.len() + 1 + config.bag.len();
            if held > self.bound || !seen.insert(config.clone()) {
                continue;
            }
            if self.merging == Merging::Allowed {
                pending.extend(config.merges());
            }
            let step = config.next_step.map_or(Some(&Step::Yield), |next| steps.get(next));
            let mut stepped = config.clone();
            stepped.next_step = Some(config.next_step.map_or(0, |next| next + 1));
            match step {
                Some(&Step::Leg(leg)) if config.open.1 != leg => {}
                Some(Step::Leg(_)) => {
                    stepped.open.1 += 1;
                    pending.push(stepped);
                }
                Some(&Step::Post(child)) => {
                    let fits = interfaces[child].iter().filter(|it| held + it.len() <= self.bound);
                    pending.extend(fits.map(|list| stepped.import(child, list)));
                }
                Some(Step::Yield) | None => {
                    let list = [&config.closed[..], &[config.open]].concat();
                    let is_empty = config.open.0 == config.open.1;
                    if !is_main && !is_empty {
                        let reopen = |open| Config { closed: list.clone(), open, ..config.clone() };
                        pending.extend(guesses().map(reopen));
                    }
                    pending.extend(config.consumptions());
                    pending.extend(step.map(|_| stepped));
                    let ahead = &steps[config.next_step.unwrap_or(0)..];
                    let is_done = !ahead.iter().any(|step| matches!(step, Step::Leg(_)));
                    lists.extend((is_done && (!is_empty || list.len() == 1)).then_some(list));
                }
            }
        }
        lists
    }
}

impl Config {
    fn start(open: Node) -> Config {
        let (closed, bag, before) = Default::default();
        Config { next_step: None, closed, open, bag, before }
    }

    fn precedes(&self, a: Id, b: Id) -> bool {
        self.before.contains(&(a, b))
    }

    fn import(&self, child: usize, list: &[Node]) -> Config {
        let mut next = self.clone();
        for (position, &node) in list.iter().enumerate() {
            next.bag.insert(((child, position), node));
            next.before.extend((0..position).map(|earlier| ((child, earlier), (child, position))));
        }
        next
    }

    fn remove(&mut self, id: Id) {
        self.bag.retain(|&(other, _)| other != id);
        self.before.retain(|&(a, b)| a != id && b != id);
    }

    fn consumptions(&self) -> impl Iterator<Item = Config> {
        let is_first = |id| !self.bag.iter().any(|&(other, _)| self.precedes(other, id));
        let ready = self.bag.iter().filter(move |&&(id, (x, _))| x == self.open.1 && is_first(id));
        ready.map(|&(id, (_, y))| {
            let mut next = self.clone();
            next.open.1 = y;
            next.remove(id);
            next
        })
    }

    fn merges(&self) -> impl Iterator<Item = Config> {
        let pairs = self.bag.iter().flat_map(|&a| self.bag.iter().map(move |&b| (a, b)));
        pairs.filter_map(|((a, (x, y)), (b, (start, z)))| {
            let ids = || self.bag.iter().map(|&(id, _)| id);
            let has_between = ids().any(|c| self.precedes(a, c) && self.precedes(c, b));
            if a == b || y != start || self.precedes(b, a) || has_between {
                return None;
            }
            let others = || ids().filter(|&c| c != a && c != b);
            let earlier = others().filter(|&c| self.precedes(c, a) || self.precedes(c, b));
            let later = || others().filter(|&c| self.precedes(a, c) || self.precedes(b, c));
            let mut next = self.clone();
            next.remove(a);
            next.remove(b);
            next.bag.insert((a, (x, z)));
            next.before.extend(later().map(|d| (a, d)));
            next.before.extend(earlier.flat_map(|c| later().chain([a]).map(move |d| (c, d))));
            Some(next)
        })
    }
}
