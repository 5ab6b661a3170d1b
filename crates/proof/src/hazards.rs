//! The states in which a property is broken, or will be by the next step.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use seqc_ir::{Claim, Span, Type};
use seqc_logic::{Substitution, Term};

use crate::system::{Access, Check, Wait, is_replicated};
use crate::{DORMANT, Role, System, Thread};

/// States that a proof must rule out.
#[derive(Clone)]
pub struct Hazard {
    /// What holds in them, for some inputs.
    pub condition: Term,
    /// What is broken.
    pub claim: Claim,
    /// Where.
    pub span: Option<Span>,
}

/// A number for each location, or else 0. A blocked thread may only wait for one that is blocked at a lesser.
pub type Ranks = BTreeMap<u32, u32>;

impl System {
    /// Those of the set-up, which are of the arbitrary state before it.
    pub fn initial_hazards(&self) -> Vec<Hazard> {
        self.locations[DORMANT as usize].checks.iter().map(|it| it.hazard(Term::TRUE)).collect()
    }

    /// All others. If no state that can be reached is in one, whatever threads are in the slots, nothing fails.
    pub fn hazards(&self, ranks: &Ranks) -> Vec<Hazard> {
        let located = || self.locations.iter().zip(0..).skip(1);
        let checks = located().flat_map(|(location, at)| {
            location.checks.iter().map(move |it| it.hazard(self.at(at)))
        });
        let invariants = self.monitor.iter().map(|it| it.hazard(Term::TRUE));
        let cycles = self.waits().map(|(at, _)| {
            let rank = |location| ranks.get(&location).copied().unwrap_or(0);
            let condition = self.waits_for(at, |other| rank(other) >= rank(at));
            Hazard { condition, claim: Claim::NoDeadlock, span: self.locations[at as usize].span }
        });
        let all =
            checks.chain(invariants).chain(self.races()).chain(cycles).chain(self.standstills());
        all.filter(|it| it.condition != Term::FALSE).collect()
    }

    /// The locations at which a thread can be blocked.
    pub fn wait_locations(&self) -> Vec<u32> {
        self.waits().map(|(at, _)| at).collect()
    }

    /// That a thread is blocked `at` a location by itself, or by one that another blocks at a location that `counts`.
    pub fn waits_for(&self, at: u32, counts: impl Fn(u32) -> bool) -> Term {
        let (waiter, Some(wait)) = (self.thread(at), self.locations[at as usize].wait) else {
            return Term::FALSE;
        };
        let aside = self.variables.moving(&[1]);
        let others = self
            .waits()
            .filter(|&(other, it)| counts(other) && it.blocker.as_const() != Some(0))
            .map(|(other, it)| {
                let [id, is_stuck] = [self.thread(other).id, self.at(other).and(it.is_blocked)]
                    .map(|it| aside.apply(it));
                let is_same = !waiter.is_replicated && waiter.locations.contains(&other);
                Term::all([(!is_same).into(), wait.blocker.equals(id), is_stuck])
            });
        let blocks = Term::any(others.chain([wait.blocker.equals(waiter.id)]));
        Term::all([self.owner.is(0), self.at(at), wait.is_blocked, blocks])
    }

    fn waits(&self) -> impl Iterator<Item = (u32, Wait)> {
        self.locations.iter().zip(0..).filter_map(|(location, at)| Some((at, location.wait?)))
    }

    /// All threads are blocked, and there is no cycle. So one waits for no thread, or for one that is not running.
    fn standstills(&self) -> Vec<Hazard> {
        if !self.checks_deadlock {
            return Vec::new();
        }
        let is_idle = |threads: &[&Thread]| {
            let ends =
                Rc::new(BTreeSet::from_iter(threads.iter().map(|it| it.end()).chain([DORMANT])));
            let own =
                self.waits().filter(|(at, _)| threads.iter().any(|it| it.locations.contains(at)));
            let is_gone = threads[0].pc.among(&ends);
            [
                threads[0].id,
                is_gone,
                Term::any(own.map(|(at, it)| self.at(at).and(it.is_blocked)).chain([is_gone])),
            ]
        };
        let (replicated, singletons): (Vec<_>, Vec<_>) =
            self.threads.iter().partition(|it| it.is_replicated);
        let slots = (0..self.slots.len())
            .map(|slot| (self.variables.moving(&[slot]), is_idle(&replicated)));
        let slots = slots.map(|(moved, terms): (Substitution, _)| terms.map(|it| moved.apply(it)));
        let threads = Vec::from_iter(singletons.iter().map(|it| is_idle(&[it])).chain(slots));
        let counted = self.counters.iter().map(|it| {
            it.symbol.is(0).or(Term::any(it.locations.iter().map(|&at| self.may_rest(at))))
        });
        let is_still = Term::all(
            threads.iter().map(|[.., is_idle]| *is_idle).chain(counted).chain([self.owner.is(0)]),
        );
        let hazard = |(at, Wait { blocker, .. }): (u32, Wait)| {
            let is_gone = Term::all(
                threads.iter().map(|&[id, is_gone, _]| blocker.equals(id).implies(is_gone)),
            );
            // The slots may hold any threads, and so the blocker.
            let is_seen = self
                .slots
                .iter()
                .map(|(_, id)| blocker.equals(*id))
                .chain([self.slots.is_empty().into()]);
            let condition = Term::all([
                is_still,
                self.at(at),
                is_gone,
                is_replicated(blocker).implies(Term::any(is_seen)),
            ]);
            Hazard { condition, claim: Claim::NoDeadlock, span: self.locations[at as usize].span }
        };
        self.waits().map(hazard).collect()
    }

    /// What the shared state must be like if a thread that is in no slot cannot go on from a location.
    fn may_rest(&self, at: u32) -> Term {
        let is_shared =
            |term: Term| term.symbols().iter().all(|&it| self.variables[it].role == Role::Shared);
        match self.locations[at as usize].wait {
            Some(Wait { is_blocked, .. }) if is_shared(is_blocked) => is_blocked,
            wait => (wait.is_some() || at == self.thread(at).end()).into(),
        }
    }

    /// An access that does not happen is a run-time error, or is to a private object. So it is no rival either.
    fn races(&self) -> Vec<Hazard> {
        let (aside, mut pending) = (self.variables.moving(&[1]), BTreeMap::<u32, Vec<_>>::new());
        for (access, at) in
            self.locations.iter().zip(0..).filter_map(|(it, at)| Some((it.pending.as_ref()?, at)))
        {
            let (keys, happens) = (
                access.keys.iter().map(|&it| aside.apply(it)).collect(),
                aside.apply(self.at(at).and(access.happens)),
            );
            let rival = Access { keys, happens, extent: aside.apply(access.extent), ..*access };
            pending.entry(access.object).or_default().push((self.thread(at), rival));
        }
        let race = |at: u32, access: &Access| {
            let rivals =
                pending.get(&access.object).into_iter().flatten().filter(|(thread, rival)| {
                    (access.writes || rival.writes)
                        && (thread.is_replicated || !thread.locations.contains(&at))
                });
            let conflict =
                Term::any(rivals.map(|(_, rival)| rival.happens.and(rival.overlaps(access))));
            Hazard {
                condition: Term::all([self.at(at), access.happens, conflict]),
                claim: Claim::NoRace,
                span: access.span,
            }
        };
        let all = self.locations.iter().zip(0..).skip(1);
        all.flat_map(|(location, at)| location.accesses.iter().map(move |it| race(at, it)))
            .collect()
    }
}

impl Check {
    pub fn hazard(&self, place: Term) -> Hazard {
        Hazard { condition: place.and(self.fails), claim: self.claim, span: self.span }
    }
}

impl Access {
    fn overlaps(&self, other: &Access) -> Term {
        let positions = 0..self.keys.len().min(other.keys.len());
        Term::all(
            positions.map(|at| self.covers(at, other.keys[at]).or(other.covers(at, self.keys[at]))),
        )
    }

    /// It may also say so of a key that an extent only reaches by wrapping around.
    fn covers(&self, position: usize, key: Term) -> Term {
        let (own, wide) = (self.keys[position], Type::unsigned(64));
        match own.ty() {
            _ if position + 1 < self.keys.len() || self.extent.as_const() == Some(1) => {
                own.equals(key)
            }
            Type::Bits { width, .. } => {
                !self.extent.at_most(key.minus(own).cast(&Type::unsigned(width.into())).cast(&wide))
            }
            _ => Term::TRUE,
        }
    }
}
