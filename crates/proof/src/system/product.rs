//! One thread that runs the schedules of [`lockstep`](super::lockstep), a round in each step.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, Reversed, Walker};
use seqc_ir::{Spec, Type};
use seqc_logic::{Substitution, Term};

use super::constants::substitution;
use super::graph::{Action, Graph, NodeId};
use super::lockstep::{Moves, Pace, Schedules, Turn};
use super::{LOCATION, Role, Step, System, TASK, Thread, Unsupported, liveness, segments};
use crate::{Hazard, Ranks};

const MAX_LOCATIONS: usize = 4_000;

struct Builder<'a> {
    system: &'a System,
    graph: Graph,
    /// The node of each turn that can lead to a hazard.
    nodes: BTreeMap<usize, NodeId>,
    /// By location and trip: whether the thread passes, and its inputs. It has each at most once in a step.
    choices: BTreeMap<(u32, u32), (Term, Substitution)>,
}

impl System {
    /// A system of one thread, which reaches a hazard if this one does.
    pub fn in_lockstep(self, pace: &Pace) -> Result<System, Unsupported> {
        if !self.slots.is_empty() {
            return Err(Unsupported("only a fixed number of threads can run in lockstep"));
        }
        let mut product = segments::system(self.product(pace)?, &Spec::of(&[]))?;
        // A round in which all pass writes only the `pc`.
        product.steps.retain(|it| it.from != it.to || it.writes.len() > 1);
        liveness::drop_dead_writes(&mut product);
        Ok(System {
            trusts_provenance: self.trusts_provenance,
            original: Some(Box::new(self)),
            ..product
        })
    }

    fn product(&self, pace: &Pace) -> Result<Graph, Unsupported> {
        let (turns, hazards) = (Schedules::of(self, pace)?.turns, self.hazards(&Ranks::new()));
        // All threads may pass where something may fail, so that is also reached between two rounds.
        let hazards_at = |(turn, moves): (&Turn, &Moves)| {
            let known = substitution(&moves.constants);
            let all = hazards.iter().filter(|_| turn.mover.is_none());
            let own = all.map(|it| Hazard { condition: known.apply(it.condition), ..it.clone() });
            Vec::from_iter(own.filter(|it| it.condition != Term::FALSE))
        };
        let (hazards, goal) = (Vec::from_iter(turns.iter().map(hazards_at)), turns.len());
        let edges = turns.values().enumerate().flat_map(|(from, it)| {
            let fails = (!hazards[from].is_empty()).then_some(goal);
            it.steps.iter().map(|it| it.1).chain(it.pass).chain(fails).map(move |to| (from, to))
        });
        let flow = DiGraphMap::<usize, ()>::from_edges(edges.chain([(0, goal)]));
        let useful = BTreeSet::from_iter(
            Dfs::new(Reversed(&flow), goal).iter(Reversed(&flow)).filter(|&it| it != goal),
        );

        let mut graph = Graph::new(self.variables.of_one_thread());
        let (pc, id) =
            (graph.variables.add("", &LOCATION, Role::Pc, false), Term::number(1, &TASK));
        graph.threads.push(Thread {
            name: String::new(),
            pc,
            id,
            is_replicated: false,
            locations: 0..0,
        });
        let nodes = useful.into_iter().map(|it| (it, graph.add(Action::Fork, &[], None))).collect();
        let mut builder = Builder { system: self, graph, nodes, choices: BTreeMap::new() };
        for (position, node) in builder.nodes.clone() {
            let (turn, moves) = turns.get_index(position).expect("it is there");
            builder.add_turn(node, turn, moves, pace);
            builder.add_checks(node, &hazards[position]);
        }
        builder.finish()
    }
}

impl Builder<'_> {
    fn add_turn(&mut self, node: NodeId, turn: &Turn, moves: &Moves, pace: &Pace) {
        self.graph.joints.insert(node, turn.places.clone());
        self.graph.nodes[node].is_switch_point |= turn.mover.is_none();
        let pass = moves.pass.and_then(|it| self.nodes.get(&it).copied());
        let steps =
            moves.steps.iter().filter_map(|&(step, to)| Some((step, *self.nodes.get(&to)?)));
        let steps = Vec::from_iter(steps);
        let Some(from) = steps.first().map(|it| it.0.from) else {
            return self.graph.nodes[node].next.extend(pass);
        };
        let (passes, mut known) = self.choices(from, turn.trips);
        known.extend(substitution(&moves.constants).entries());
        let moves = pass.map_or(Term::TRUE, |_| !passes);
        let mut ways =
            Vec::from_iter(pass.map(|it| self.graph.add(Action::Assume(passes), &[it], None)));
        for (step, to) in steps {
            self.graph.nodes[to].is_switch_point |=
                step.to <= step.from && !pace.contains_key(&step.to);
            ways.push(self.step(step, moves, &known, to));
        }
        self.graph.nodes[node].next.extend(ways);
    }

    fn choices(&mut self, from: u32, trips: u32) -> (Term, Substitution) {
        let (variables, steps) = (&mut self.graph.variables, self.system.steps.iter());
        let new = || {
            let inputs =
                variables.new_inputs(steps.filter(|it| it.from == from).flat_map(Step::terms));
            (variables.add("passes", &Type::Bool, Role::Input, false), inputs)
        };
        self.choices.entry((from, trips)).or_insert_with(new).clone()
    }

    fn step(&mut self, step: &Step, is_chosen: Term, known: &Substitution, to: NodeId) -> NodeId {
        let data = step.writes.iter().filter(|it| self.system.variables[it.0].role != Role::Pc);
        let writes =
            Action::Assign(data.map(|&(symbol, value)| (symbol, known.apply(value))).collect());
        let writes = self.graph.add(writes, &[to], None);
        self.graph.add(Action::Assume(is_chosen.and(known.apply(step.guard))), &[writes], None)
    }

    /// Nothing follows them.
    fn add_checks(&mut self, node: NodeId, hazards: &[Hazard]) {
        for Hazard { condition, claim, span } in hazards {
            let check = self.graph.add(Action::Assert(!*condition, *claim), &[], *span);
            self.graph.nodes[node].next.push(check);
        }
    }

    fn finish(mut self) -> Result<Graph, Unsupported> {
        let end = self.graph.add(Action::End, &[], None);
        let start = self.step(&self.system.start, Term::TRUE, &Substitution::default(), end);
        let setup = self.graph.add(Action::Fork, &[start], None);
        self.add_checks(setup, &self.system.initial_hazards());
        if self.graph.nodes.iter().filter(|it| it.is_switch_point).count() > MAX_LOCATIONS {
            return Err(Unsupported("the threads have too many schedules"));
        }
        let (entries, ignored) =
            ([(0, (self.nodes[&0], None))].into(), self.system.ignored.clone());
        Ok(Graph { setup, monitor: end, entries, ignored, ..self.graph })
    }
}
