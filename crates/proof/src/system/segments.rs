//! Cuts the graph at its switch points, and runs what lies between them symbolically.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::{Property, Spec};
use seqc_logic::{Substitution, Term};

use super::graph::{Action, Graph, NodeId};
use super::path::Path;
use super::{
    Access, Birth, Check, DORMANT, Location, Role, Step, System, TASK, Unsupported, Wait,
    is_replicated,
};

struct Cutter {
    graph: Graph,
    slots: Vec<(Term, Term)>,
    owner: Term,
    /// The location of each node that has one.
    numbers: FxHashMap<NodeId, u32>,
    /// The nodes that have a location only because they are in a cycle without a switch point.
    atomic_stops: FxHashSet<NodeId>,
}

pub fn system(mut graph: Graph, spec: &Spec) -> Result<System, Unsupported> {
    let (mut locations, mut stops, mut atomic_stops) =
        (vec![Location::default()], Vec::new(), FxHashSet::default());
    for (thread, (entry, _)) in graph.entries.clone() {
        let (order, first) = (graph.search(entry, |_| false).0, locations.len() as u32);
        let is_switch_point = |node: NodeId| node == entry || graph.nodes[node].is_switch_point;
        for &node in order.iter().filter(|&&it| is_switch_point(it)) {
            atomic_stops.extend(graph.search(node, is_switch_point).1);
        }
        for node in order.into_iter().filter(|it| is_switch_point(*it) || atomic_stops.contains(it))
        {
            stops.push((node, locations.len() as u32));
            locations.push(Location {
                thread,
                span: graph.nodes[node].span,
                joint: graph.joints.remove(&node).unwrap_or_default(),
                ..Location::default()
            });
        }
        locations.push(Location { thread, ..Location::default() });
        graph.threads[thread].locations = first..locations.len() as u32;
    }
    if [graph.setup, graph.monitor].iter().any(|&hook| !graph.search(hook, |_| false).1.is_empty())
    {
        return Err(Unsupported("a proof cannot take a loop in the initial values"));
    }
    let needs_owner = !atomic_stops.is_empty() || graph.entries[&0].1.is_some();
    let owner = if needs_owner {
        graph.variables.add("atomic", &TASK, Role::Shared, false)
    } else {
        Term::zero(&TASK)
    };
    let [pcs, ids] = [graph.slot.0, graph.slot.1].map(|it| graph.variables[it].copies.clone());
    let slots = pcs
        .into_iter()
        .zip(ids)
        .filter(|_| graph.threads.iter().any(|it| it.is_replicated))
        .collect();
    let cutter =
        Cutter { graph, slots, owner, numbers: stops.iter().copied().collect(), atomic_stops };

    let steps = stops
        .iter()
        .flat_map(|&(node, from)| cutter.steps(node, from, &mut locations[from as usize]))
        .collect();
    let (start, mut monitor) =
        (cutter.start(&mut locations[DORMANT as usize]), Location::default());
    cutter.run(cutter.graph.monitor, cutter.path(owner.is(0)), &mut monitor);
    let Cutter { graph: Graph { variables, threads, ignored, .. }, slots, .. } = cutter;
    let (monitor, counters, checks_deadlock) =
        (monitor.checks, Vec::new(), spec.checks(Property::Deadlock));
    locations.iter_mut().for_each(|it| it.wait = it.wait.filter(|_| checks_deadlock));
    Ok(System {
        variables,
        threads,
        locations,
        start,
        steps,
        slots,
        owner,
        counters,
        ignored,
        monitor,
        checks_deadlock,
        trusts_provenance: false,
        original: None,
    })
}

impl Graph {
    /// The nodes that `first` leads to without a stop, each before those that it leads to, and those at which cycles close.
    fn search(
        &self,
        first: NodeId,
        is_stop: impl Fn(NodeId) -> bool,
    ) -> (Vec<NodeId>, BTreeSet<NodeId>) {
        let (mut order, mut heads) = (Vec::new(), BTreeSet::new());
        let (mut stack, mut is_open) =
            (vec![(first, self.nodes[first].next.iter())], FxHashMap::from_iter([(first, true)]));
        while let Some((node, successors)) = stack.last_mut() {
            match successors.rfind(|&&it| !is_stop(it)).map(|it| (*it, is_open.get(it))) {
                Some((next, None)) => {
                    is_open.insert(next, true);
                    stack.push((next, self.nodes[next].next.iter()));
                }
                Some((next, Some(true))) => _ = heads.insert(next),
                Some(_) => {}
                None => {
                    is_open.insert(*node, false);
                    order.push(*node);
                    stack.pop();
                }
            }
        }
        order.reverse();
        (order, heads)
    }
}

impl Cutter {
    fn path(&self, guard: Term) -> Path {
        let singletons = self
            .graph
            .threads
            .iter()
            .filter(|it| !it.is_replicated)
            .map(|it| (it.id, it.pc.is(it.end())));
        let ends = self
            .graph
            .threads
            .iter()
            .filter(|it| it.is_replicated)
            .map(|it| it.end())
            .collect::<BTreeSet<_>>()
            .into();
        let slots = self.slots.iter().map(|(pc, id)| (*id, pc.among(&ends)));
        // Of the threads that are not looked at, any may have ended.
        let others =
            if self.slots.is_empty() { Term::FALSE.everywhere(&TASK) } else { self.graph.ended };
        let known = slots.chain(singletons).chain([(Term::zero(&TASK), Term::FALSE)]);
        let ended = known.fold(others, |all, (id, has_ended)| all.store(id, has_ended));
        Path::new(guard, Substitution::from_iter([(self.graph.ended, ended)]))
    }

    fn start(&self, location: &mut Location) -> Step {
        let end = self.run(self.graph.setup, self.path(Term::TRUE), location).remove(&None);
        let (mut end, main) =
            (end.unwrap_or_else(|| self.path(Term::FALSE)), &self.graph.threads[0]);
        let pcs = self.graph.threads.iter().map(|it| it.pc).chain(self.slots.iter().map(|it| it.0));
        end.values.extend(pcs.map(|pc| {
            (pc, Term::number(if pc == main.pc { main.locations.start } else { DORMANT }, &pc.ty()))
        }));
        self.step(DORMANT, main.locations.start, end, Term::zero(&TASK))
    }

    fn steps(&self, node: NodeId, from: u32, location: &mut Location) -> Vec<Step> {
        let (thread, depth) =
            (&self.graph.threads[location.thread], self.graph.entries[&location.thread].1);
        let (is_own, is_free) = (self.owner.equals(thread.id), self.owner.is(0));
        let may_move = match depth {
            _ if self.atomic_stops.contains(&node) => is_own,
            Some(_) => is_own.or(is_free),
            None => is_free,
        };
        let path = self.path(may_move);
        match &self.graph.nodes[node].action {
            _ if !self.graph.nodes[node].is_switch_point => {}
            Action::Access(access, false) => location.pending = Some(access.clone()),
            Action::Wait(wait) => {
                location.wait =
                    Some(Wait { is_blocked: path.values.apply(wait.is_blocked), ..*wait })
            }
            _ => {}
        }
        let step = |(stop, mut path): (Option<NodeId>, Path)| {
            let is_atomic = stop.map_or(Term::FALSE, |node| match depth {
                _ if self.atomic_stops.contains(&node) => Term::TRUE,
                Some(depth) => !path.values.apply(depth).is(0),
                None => Term::FALSE,
            });
            let to = stop.map_or(thread.end(), |node| self.numbers[&node]);
            path.values.insert(thread.pc, Term::number(to, &thread.pc.ty()));
            self.step(from, to, path, is_atomic.ite(thread.id, Term::zero(&TASK)))
        };
        self.run(node, path, location).into_iter().map(step).collect()
    }

    fn step(&self, from: u32, to: u32, mut path: Path, owner: Term) -> Step {
        path.values.extend(self.owner.is_symbol().then_some((self.owner, owner)));
        let writes = path
            .values
            .entries()
            .filter(|&(symbol, value)| symbol != value && symbol != self.graph.ended);
        Step {
            from,
            to,
            guard: path.guard,
            writes: writes.sorted().collect(),
            births: path.births.into_values().collect(),
        }
    }

    /// Gives the paths by the node at which they stop, unless they end. `location` gets their checks and accesses.
    fn run(
        &self,
        first: NodeId,
        path: Path,
        location: &mut Location,
    ) -> BTreeMap<Option<NodeId>, Path> {
        let is_stop = |node: NodeId| self.numbers.contains_key(&node);
        let mut arrived = BTreeMap::from([(Some(first), path)]);
        for id in self.graph.search(first, is_stop).0 {
            let Some(mut path) = arrived.remove(&Some(id)) else { continue };
            let node = &self.graph.nodes[id];
            let mut go = |to: Option<NodeId>, path: Path| path.arrive(to, &mut arrived);
            let now = |term: Term| path.values.apply(term);
            let cond = match &node.action {
                Action::Assume(cond) => now(*cond),
                Action::Wait(wait) => !now(wait.is_blocked),
                Action::Assert(cond, claim) => {
                    location.checks.push(Check {
                        fails: path.guard.and(!now(*cond)),
                        claim: *claim,
                        span: node.span,
                    });
                    now(*cond)
                }
                Action::Branch(cond) => {
                    go(
                        Some(node.next[1]),
                        Path { guard: path.guard.and(!now(*cond)), ..path.clone() },
                    );
                    now(*cond)
                }
                Action::Access(access, _) => {
                    let (keys, happens) = (
                        access.keys.iter().copied().map(now).collect(),
                        path.guard.and(now(access.happens)),
                    );
                    location.accesses.push(Access {
                        keys,
                        happens,
                        extent: now(access.extent),
                        ..*access
                    });
                    Term::TRUE
                }
                Action::Assign(writes) => {
                    let writes =
                        Vec::from_iter(writes.iter().map(|&(symbol, value)| (symbol, now(value))));
                    path.values.extend(writes);
                    Term::TRUE
                }
                Action::Post(birth) => self.post(id, birth, &mut path),
                Action::Fork => {
                    node.next.iter().for_each(|&next| go(Some(next), path.clone()));
                    continue;
                }
                Action::End => {
                    go(None, path);
                    continue;
                }
            };
            if let Some(&next) = node.next.first() {
                go(Some(next), Path { guard: path.guard.and(cond), ..path });
            }
        }
        arrived
    }

    /// Gives what the new thread's identity must be like: it is that of no thread that has been posted.
    fn post(&self, node: NodeId, birth: &Birth, path: &mut Path) -> Term {
        let (thread, before) = (&self.graph.threads[birth.thread], path.values.clone());
        let arguments = Vec::from_iter(
            birth.arguments.iter().map(|&(param, value)| (param, before.apply(value))),
        );
        let writes =
            [&arguments[..], &[(thread.pc, Term::number(thread.locations.start, &thread.pc.ty()))]]
                .concat();
        let siblings =
            Term::all(path.births.values().map(|it| it.happens.implies(!it.id.equals(birth.id))));
        path.births.insert(node, Birth { arguments, ..*birth });
        if !thread.is_replicated {
            path.values.extend(writes);
            return Term::TRUE;
        }
        let is_new = self.slots.iter().enumerate().map(|(slot, &(pc, id))| {
            let is_it = id.equals(birth.id);
            for &(symbol, value) in &writes {
                let own = self.graph.variables[symbol].copies[slot];
                path.values.insert(own, is_it.ite(value, before.apply(own)));
            }
            is_it.implies(pc.is(DORMANT))
        });
        Term::all(is_new.chain([is_replicated(birth.id), siblings]))
    }
}
