//! Data races: a task makes an access while another stands at a conflicting one that is not atomic.

use rustc_hash::FxHashMap;
use seqc_ir::{Access, AddressPattern, Program, StmtKind, TaskPath};

use crate::eval::{Eval, Evaluated};
use crate::{Machine, Scalar, State};

/// An access with its keys evaluated. The order of the fields lets a search skip those that cannot conflict.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Footprint {
    object: u32,
    writes: bool,
    depth: usize,
    keys: Vec<Scalar>,
    extent: u64,
    pub(crate) task: TaskPath,
    site: u32,
}

/// For each object, the most keys and the largest extent of any access to it.
pub type Objects = FxHashMap<u32, (usize, u64)>;

impl Eval<'_> {
    pub fn footprint(&mut self, access: &Access) -> Evaluated<Footprint> {
        let Access { object, writes, .. } = *access;
        let Scalar::Number(extent) = self.scalar(&access.extent)? else {
            unreachable!("an extent is a number")
        };
        let extent = extent as u64;
        let keys = access.keys.iter().map(|key| self.scalar(key)).collect::<Evaluated<_>>()?;
        let task = self.state.tasks[self.task].path.clone();
        Ok(Footprint {
            object,
            writes,
            depth: access.keys.len(),
            keys,
            extent,
            task,
            site: access.site(),
        })
    }
}

impl State {
    /// The access at which a task stands.
    pub fn standing(&self, task: usize) -> Option<&Footprint> {
        self.pending.iter().find(|it| it.task == self.tasks[task].path)
    }
}

impl Footprint {
    /// Where it starts.
    pub fn location(&self) -> (u32, &[Scalar]) {
        (self.object, &self.keys)
    }

    /// How many values of its last key it covers.
    pub fn extent(&self) -> u64 {
        self.extent
    }

    /// Which access of the text it is.
    pub fn site(&self) -> u32 {
        self.site
    }

    /// Whether it is a write.
    pub fn writes(&self) -> bool {
        self.writes
    }

    /// The greatest key that it covers at this position.
    fn last_key(&self, position: usize) -> Scalar {
        let extent = if position + 1 == self.depth { self.extent } else { 1 };
        self.keys[position].shifted(i128::from(extent) - 1)
    }

    fn overlaps(&self, other: &Footprint) -> bool {
        (0..self.depth.min(other.depth))
            .all(|at| self.keys[at] <= other.last_key(at) && other.keys[at] <= self.last_key(at))
    }
}

impl Scalar {
    /// The key that is so much greater. A task has no neighbours.
    pub fn shifted(&self, by: i128) -> Scalar {
        if let Scalar::Number(it) = self {
            Scalar::Number(it.saturating_add(by))
        } else {
            self.clone()
        }
    }
}

pub fn objects(program: &Program) -> Objects {
    let mut objects = Objects::default();
    program.walk(&mut |stmt| {
        if let StmtKind::Access(access) = &stmt.kind {
            let (depth, extent) = objects.entry(access.object).or_default();
            let widest = access.extent.as_const().map_or(u64::MAX, |it| it as u64);
            (*depth, *extent) = (access.keys.len().max(*depth), widest.max(*extent));
        }
    });
    objects
}

impl Machine<'_> {
    /// What `access` covers if `task` makes it now, unless it then does not happen.
    pub fn footprint(
        &self,
        state: &State,
        task: usize,
        access: &Access,
    ) -> Evaluated<Option<Footprint>> {
        let mut eval = Eval::new(self, state, task);
        eval.holds(&access.happens)?.then(|| eval.footprint(access)).transpose()
    }

    /// The task whose access conflicts with the one that `task` makes next, if there is one.
    pub fn racing_task(&self, state: &State, task: usize) -> Option<usize> {
        let StmtKind::Access(access) = self.next(state, task).kind()? else { return None };
        let own = Eval::new(self, state, task).footprint(access).ok()?;
        state.find(&self.standing_rival(state, access, &own)?.task)
    }

    pub(crate) fn standing_rival<'s>(
        &self,
        state: &'s State,
        access: &Access,
        own: &Footprint,
    ) -> Option<&'s Footprint> {
        self.conflict(|least| state.pending.range(least..), access, own, Some)
    }

    /// What `pick` makes of an access that conflicts with `own`, in a time that does not depend on how many others
    /// there are. `from` lists them in order.
    pub(crate) fn conflict<'s, I: Iterator<Item = &'s Footprint>, T>(
        &self,
        from: impl Fn(Footprint) -> I,
        access: &Access,
        own: &Footprint,
        pick: impl Fn(&'s Footprint) -> Option<T>,
    ) -> Option<T> {
        let (deepest, widest) = self.objects[&own.object];
        let is_own = |keys: AddressPattern| matches!(own.keys[..], [Scalar::Number(key)] if keys.contains(key));
        let is_excused =
            |rival: &Footprint| access.excuses(rival.site).any(|keys| keys.is_none_or(is_own));
        let among = |writes: bool, depth: usize| {
            let common = depth.min(own.depth);
            let mut lowest = own.keys[..common].to_vec();
            if let Some(last) = lowest.last_mut().filter(|_| common == depth) {
                *last = last.shifted(1 - i128::from(widest));
            }
            let highest: Vec<Scalar> = (0..common).map(|at| own.last_key(at)).collect();
            let (object, task) = (own.object, TaskPath::default());
            from(Footprint { object, writes, depth, keys: lowest, extent: 0, task, site: 0 })
                .take_while(|it| (it.object, it.writes, it.depth) == (object, writes, depth))
                .take_while(|it| it.keys[..common] <= highest[..])
                .filter(|it| it.task != own.task && it.overlaps(own) && !is_excused(it))
                .find_map(&pick)
        };
        (0..=deepest).find_map(|depth| {
            among(true, depth).or_else(|| own.writes.then(|| among(false, depth))?)
        })
    }
}
