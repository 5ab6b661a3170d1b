//! An access to a new block is in no race, as long as no other thread can have its address.

use std::collections::{BTreeMap, BTreeSet};

use seqc_ir::checkpoint;
use seqc_logic::{Op, Term};

use super::graph::{Action, Graph, NodeId};
use super::{Role, Variables};

/// The latest block of an allocation, whose address is only in locals.
#[derive(Clone, PartialEq)]
struct Block {
    /// They point into it.
    pointers: BTreeSet<Term>,
    /// They may hold some part of its address, now or in an open call.
    carriers: BTreeSet<Term>,
}

/// By the node that allocates.
type Blocks = BTreeMap<NodeId, Block>;

/// Gives whether there are any. If so, it is assumed that a pointer only comes from its block's address, by data flow.
pub fn drop_private_accesses(graph: &mut Graph) -> bool {
    let mut before = BTreeMap::from_iter(graph.entries.values().map(|it| (it.0, Blocks::new())));
    // Later statements have lesser numbers.
    let mut open = BTreeSet::from_iter(before.keys().copied());
    while let Some(id) = open.pop_last() {
        checkpoint();
        let after = blocks_after(id, before[&id].clone(), graph);
        for &next in &graph.nodes[id].next {
            let common = before.get(&next).map_or(after.clone(), |it| meet(it, &after));
            if before.insert(next, common.clone()) != Some(common) {
                open.insert(next);
            }
        }
    }
    let mut has_dropped = false;
    for (id, blocks) in before {
        if let Action::Access(access, _) = &graph.nodes[id].action
            && let [address] = access.keys[..]
            && blocks.values().any(|it| it.holds(address))
        {
            graph.nodes[id].action = Action::Assign(Vec::new());
            has_dropped = true;
        }
    }
    has_dropped
}

fn blocks_after(id: NodeId, mut blocks: Blocks, graph: &Graph) -> Blocks {
    match &graph.nodes[id].action {
        Action::Assign(writes) => blocks.retain(|_, it| it.follow(writes, &graph.variables)),
        Action::Post(birth) => blocks
            .retain(|_, it| !birth.arguments.iter().any(|&(_, value)| it.may_flow_into(value))),
        _ => {}
    }
    if let Some(&address) = graph.allocations.get(&id) {
        blocks.insert(id, Block { pointers: [address].into(), carriers: [address].into() });
    }
    blocks
}

fn meet(own: &Blocks, other: &Blocks) -> Blocks {
    let both = own.iter().filter_map(|(&id, own)| Some((id, own, other.get(&id)?)));
    both.map(|(id, a, b)| {
        (id, Block { pointers: &a.pointers & &b.pointers, carriers: &a.carriers | &b.carriers })
    })
    .collect()
}

impl Block {
    /// Gives whether it is still private.
    fn follow(&mut self, writes: &[(Term, Term)], variables: &Variables) -> bool {
        let old = self.clone();
        for &(symbol, value) in writes {
            self.pointers.remove(&symbol);
            self.pointers.extend(old.holds(value).then_some(symbol));
            self.carriers.extend(old.may_flow_into(value).then_some(symbol));
        }
        self.carriers.iter().all(|&it| variables[it].role != Role::Shared)
    }

    /// To leave it by a constant offset is a run-time error.
    fn holds(&self, address: Term) -> bool {
        let node = address.node();
        match &node.op {
            Op::Sum(factors, _) => factors[..] == [1] && self.pointers.contains(&node.args[0]),
            _ => self.pointers.contains(&address),
        }
    }

    /// To test an address, or to use it as a key, is no data flow.
    fn may_flow_into(&self, value: Term) -> bool {
        let node = value.node();
        let sources = match (&node.op, &node.args[..]) {
            (Op::Select, &[map, _]) => &[map][..],
            (Op::Store, &[map, _, cell]) => &[map, cell],
            (Op::Ite, [_, sides @ ..]) => sides,
            (_, all) => all,
        };
        self.carriers.contains(&value) || sources.iter().any(|&it| self.may_flow_into(it))
    }
}
