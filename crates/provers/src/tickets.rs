//! Ownership of cells by their index: threads draw numbers from a counter that only grows, so no two have the same.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use seqc_logic::{Op, Term};
use seqc_proof::{Role, Step, System, TASK};

use crate::cube::{Cube, pc_of, range_of};
use crate::modular::{Analysis, Transfer};

/// A variable that grows in equal strides. Each gives the thread that makes it, or its new child, so many numbers.
struct Dispenser {
    counter: Term,
    stride: i128,
}

/// What a local holds: the first number of some stride plus an offset, or else a constant.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Ticket {
    offset: Option<i128>,
    constants: BTreeSet<i128>,
}

/// More constants than this are the values of a loop's counter.
const MAX_CONSTANTS: usize = 2;

/// By local of a replicated thread.
type Tickets = BTreeMap<Term, Ticket>;

pub fn lemmas(analysis: &Analysis) -> Vec<Cube> {
    let system = analysis.system;
    let steps = system.steps.iter().filter(|_| !system.slots.is_empty());
    let transfers = Vec::from_iter(steps.filter_map(|it| Some((it, analysis.transfer(it)?))));
    let strides = transfers.iter().flat_map(|(step, transfer)| {
        step.writes
            .iter()
            .filter_map(|&(counter, _)| Some((counter, stride(counter, transfer, system)?)))
    });
    let dispensers = strides.into_group_map().into_iter().sorted().filter_map(|(counter, all)| {
        Some(Dispenser { counter, stride: all.into_iter().all_equal_value().ok()? })
    });
    dispensers.flat_map(|it| it.lemmas(&it.flow(&transfers, system), system)).collect()
}

/// The constant by which a step may raise a variable that belongs to no replicated thread.
fn stride(counter: Term, transfer: &Transfer, system: &System) -> Option<i128> {
    let variable = &system.variables[counter];
    let is_data = variable.slot.is_none() && matches!(variable.role, Role::Shared | Role::Local(_));
    let old = (is_data && counter.ty().is_numeric() && counter.ty() != TASK)
        .then(|| transfer.known.simplified(counter))?;
    let new = transfer.known.simplified(transfer.writes.apply(counter));
    let sides = new
        .parts()
        .filter(|it| it.ty() == counter.ty() && (*it == new || new.node().op == Op::Ite));
    sides.filter_map(|it| it.minus(old).as_const()).find(|&it| (1..1 << 15).contains(&it))
}

impl Dispenser {
    /// By location.
    fn flow(&self, transfers: &[(&Step, Transfer)], system: &System) -> BTreeMap<u32, Tickets> {
        let (mut all, mut has_changed) = (BTreeMap::<u32, Tickets>::new(), true);
        while std::mem::take(&mut has_changed) {
            for (step, transfer) in transfers {
                let is_replicated = system.thread(step.from).is_replicated;
                let Some(before) =
                    all.get(&step.from).cloned().or((!is_replicated).then(Tickets::new))
                else {
                    continue;
                };
                let draws = stride(self.counter, transfer, system).map(|_| transfer);
                let tickets =
                    |values: &mut dyn Iterator<Item = (Term, Term)>| {
                        Tickets::from_iter(values.filter_map(|(local, it)| {
                            Some((local, self.ticket(it, &before, draws)?))
                        }))
                    };
                let mut own = system.locations[step.to as usize]
                    .live
                    .iter()
                    .map(|&it| (it, transfer.writes.apply(it)));
                let moved = is_replicated.then(|| (step.to, tickets(&mut own)));
                let births =
                    step.births.iter().filter(|it| system.threads[it.thread].is_replicated);
                let born = births.map(|it| {
                    (
                        system.threads[it.thread].locations.start,
                        tickets(&mut it.arguments.iter().copied()),
                    )
                });
                for (at, new) in born.chain(moved) {
                    let old = all.get(&at).unwrap_or(&new);
                    let both = old
                        .iter()
                        .filter_map(|(local, it)| Some((*local, it.join(new.get(local)?)?)));
                    let both = Tickets::from_iter(both);
                    has_changed |= all.insert(at, both.clone()) != Some(both);
                }
            }
        }
        all
    }

    /// `draws` is the step, if it makes a stride.
    fn ticket(&self, value: Term, before: &Tickets, draws: Option<&Transfer>) -> Option<Ticket> {
        let (node, of) = (value.node(), |it: Term| self.ticket(it, before, draws));
        let drawn =
            draws.filter(|_| node.ty == self.counter.ty() && node.op != Op::Ite).and_then(|it| {
                it.known.simplified(value).minus(it.known.simplified(self.counter)).as_const()
            });
        match (&node.op, &node.args[..]) {
            (Op::Const(number), _) => Some(Ticket { offset: None, constants: [*number].into() }),
            _ if drawn.is_some() => Some(Ticket { offset: drawn, ..Ticket::default() }),
            (Op::Ite, &[_, a, b]) => of(a)?.join(&of(b)?),
            (Op::Cast, &[operand]) => of(operand),
            (Op::Sum(factors, by), &[operand]) if factors[0] == 1 => of(operand).map(|it| Ticket {
                offset: it.offset.map(|it| it + by),
                constants: it.constants.iter().map(|it| it + by).collect(),
            }),
            _ => before.get(&value).cloned(),
        }
    }

    /// Each number has been given out, and to one thread.
    fn lemmas(&self, tickets: &BTreeMap<u32, Tickets>, system: &System) -> Vec<Cube> {
        let (counter, ty, aside) = (self.counter, self.counter.ty(), system.variables.moving(&[1]));
        let held = tickets.iter().flat_map(|(&at, all)| all.iter().map(move |it| (it, at)));
        let holders = held.into_grouping_map().collect::<BTreeSet<u32>>().into_iter().sorted();
        let holders = Vec::from_iter(holders.filter_map(
            |((&local, Ticket { offset, constants }), places)| {
                let first = Term::sum([(1, local.cast(&ty))], -(*offset)?, &ty);
                let is_exact =
                    (local.ty() != ty).then(|| local.equals(local.cast(&ty).cast(&local.ty())));
                Some((
                    first,
                    Term::all(constants.iter().map(|&it| !local.is(it))),
                    places,
                    is_exact,
                ))
            },
        ));
        let (pc, other) = (system.slots[0].0, system.slots[1].0);
        let last = Term::sum([(1, counter)], -self.stride, &ty);
        let given = holders.iter().flat_map(|(first, is_ticket, places, is_exact)| {
            let claims =
                [!first.is_at_most(-1), !counter.is_at_most(self.stride - 1), first.at_most(last)];
            claims
                .into_iter()
                .chain(*is_exact)
                .map(|it| Cube::new([(pc, places.clone())], &[*is_ticket, !it]))
        });
        let apart = holders.iter().combinations_with_replacement(2).map(|pair| {
            let [(a, is_a, here, _), (b, is_b, there, _)] = [pair[0], pair[1]];
            let is_below = |a: Term, b: Term| Term::sum([(1, a)], self.stride, &ty).at_most(b);
            let (b, places) = (aside.apply(*b), [(pc, here.clone()), (other, there.clone())]);
            Cube::new(places, &[*is_a, aside.apply(*is_b), !is_below(*a, b), !is_below(b, *a)])
        });
        // A local that was a ticket may run through the numbers of another.
        let locals = BTreeSet::from_iter(
            tickets.values().flatten().filter(|it| it.1.offset.is_some()).map(|it| *it.0),
        );
        let cursors = holders
            .iter()
            .cartesian_product(locals.iter().copied())
            .filter(|it| it.1.ty() == ty)
            .flat_map(|((first, is_ticket, places, _), cursor)| {
                let runs = |at: &u32| system.locations[*at as usize].live.contains(&cursor);
                let places = [(pc, places.iter().copied().filter(runs).collect())];
                [
                    Cube::new(places.clone(), &[*is_ticket, !first.at_most(cursor)]),
                    Cube::new(places, &[cursor.is_at_most(-1)]),
                ]
            });
        // It is far from wrapping around, if the program has a limit for it.
        let is_large = ty.range().map(|it| !counter.is_at_most(it.end() / 4 * 3));
        let owner = pc_of(counter, system).unwrap_or(system.threads[0].pc);
        let bounds =
            is_large.into_iter().chain([counter.is_at_most(-1)]).filter(|_| !holders.is_empty());
        let bounds =
            bounds.map(|it| Cube::new([(owner, range_of(owner, system).collect())], &[it]));
        given.chain(apart).chain(cursors).chain(bounds).collect()
    }
}

impl Ticket {
    fn join(&self, other: &Ticket) -> Option<Ticket> {
        let constants = &self.constants | &other.constants;
        let agree = self.offset.zip(other.offset).is_none_or(|(own, it)| own == it);
        (agree && constants.len() <= MAX_CONSTANTS)
            .then(|| Ticket { offset: self.offset.or(other.offset), constants })
    }
}
