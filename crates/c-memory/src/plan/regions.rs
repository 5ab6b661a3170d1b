//! Splits each object into variables, by the accesses that reach it.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::unionfind::UnionFind;
use seqc_ir::{Origin, ProcId, Scope, Type, Var, checkpoint};

use super::Plan;
use super::runs::Tasks;
use super::uses::Use;
use crate::ObjectId;
use crate::patch::{Patch, Patches, Plane};
use crate::progression::bits_for;

/// Cells that one variable holds.
#[derive(Debug)]
pub struct Region {
    pub patch: Patch,
    /// A scalar, or a map whose key is the instance above the element. None if nothing reads it.
    pub var: Option<Var>,
    pub element_bits: u32,
    /// If two tasks may race on it, its alias class.
    pub class: Option<usize>,
}

/// Regions that racing accesses may confuse.
#[derive(Clone, Copy, Debug, Default)]
pub struct Class {
    /// Whether all those accesses are to one cell.
    pub is_one_cell: bool,
    pub has_plain_reads: bool,
}

#[derive(Debug, Default)]
pub struct Layout {
    pub regions: Vec<Region>,
    pub classes: Vec<Class>,
    planes: BTreeMap<ObjectId, BTreeMap<Plane, Patches<usize>>>,
}

/// What all accesses to a region come to.
#[derive(Clone, Default)]
struct Demand {
    read_as: Option<Type>,
    is_set_up: bool,
    changes: bool,
    tasks: Tasks,
}

impl Demand {
    /// Whether its only user can have it as a variable of its own. The set-up reaches only those of `main`.
    fn suits_one_task(&self, main: ProcId, starts_zero: bool) -> bool {
        let Tasks::One(user) = self.tasks else { return false };
        self.changes && (user == main || starts_zero && !self.is_set_up)
    }
}

impl Layout {
    pub fn new(plan: &Plan, uses: &[Use], main: ProcId) -> Layout {
        let mut layout = Layout::split(uses);
        let reached: Vec<Vec<usize>> =
            uses.iter().map(|access| layout.reached_by(access)).collect();
        let mut demands = vec![Demand::default(); layout.regions.len()];
        for (access, regions) in uses.iter().zip(&reached) {
            for &region in regions {
                let demand = &mut demands[region];
                demand.read_as = demand.read_as.take().or_else(|| access.reads.clone());
                demand.is_set_up |= access.tasks == Tasks::None;
                demand.changes |= access.writes && access.tasks != Tasks::None;
                demand.tasks.add(access.tasks);
            }
        }

        for (&object, planes) in &layout.planes {
            for (plane, patches) in planes {
                for (_, &index) in patches.iter() {
                    let (region, demand) = (&mut layout.regions[index], &demands[index]);
                    let starts_zero = *plane != Plane::Bytes
                        || !plan.facts.memory.objects[object].starts_arbitrary();
                    let scope = if demand.suits_one_task(main, starts_zero) {
                        Scope::Task
                    } else {
                        plan[object].life.scope
                    };
                    region.var = demand
                        .read_as
                        .as_ref()
                        .map(|ty| declare(plan, object, plane, region, ty, scope));
                    let is_contended = demand.changes && demand.tasks == Tasks::Several;
                    let is_shared =
                        *plane == Plane::Bytes && plan[object].life.scope == Scope::Global;
                    region.class = (is_shared && is_contended).then_some(index);
                }
            }
        }
        layout.classify(plan, uses, &reached);
        layout
    }

    fn split(uses: &[Use]) -> Layout {
        let mut wanted: BTreeMap<(ObjectId, &Plane), BTreeSet<Patch>> = BTreeMap::new();
        for access in uses {
            for target in &access.targets {
                wanted.entry((target.object, &access.plane)).or_default().insert(target.patch);
            }
        }
        let mut layout = Layout::default();
        for ((object, plane), patches) in wanted {
            let numbered =
                layout.planes.entry(object).or_default().entry(plane.clone()).or_default();
            for (patch, ()) in partition(patches).iter() {
                numbered.shelf(patch).insert(patch, layout.regions.len());
                let element_bits = bits_for(patch.starts.count());
                layout.regions.push(Region { patch, var: None, element_bits, class: None });
            }
        }
        layout
    }

    fn reached_by(&self, access: &Use) -> Vec<usize> {
        let pieces =
            access.targets.iter().flat_map(|t| self.pieces(t.object, &access.plane, t.patch));
        let filled = access.fills.iter().flat_map(|&object| self.regions_of(object, true));
        pieces.flatten().chain(filled).collect()
    }

    fn classify(&mut self, plan: &Plan, uses: &[Use], reached: &[Vec<usize>]) {
        let racing = |regions: &[usize]| -> Vec<usize> {
            regions.iter().filter_map(|&region| self.regions[region].class).collect()
        };
        let accesses = uses.iter().zip(reached).filter(|(access, _)| access.fills.is_empty());
        let accesses: Vec<(&Use, Vec<usize>)> =
            accesses.map(|(a, regions)| (a, racing(regions))).collect();
        let mut sets: UnionFind<usize> = UnionFind::new(self.regions.len());
        for pair in accesses.iter().flat_map(|(_, regions)| regions.windows(2)) {
            sets.union(pair[0], pair[1]);
        }

        self.classes =
            vec![Class { is_one_cell: true, has_plain_reads: false }; self.regions.len()];
        for (access, regions) in &accesses {
            let Some(&first) = regions.first() else { continue };
            let class = &mut self.classes[sets.find_mut(first)];
            class.has_plain_reads |= access.is_plain_read;
            class.is_one_cell &= match (&access.targets[..], &regions[..]) {
                ([target], [_]) => {
                    self.regions[first].element_bits == 0 && !plan[target.object].life.is_numbered
                }
                _ => false,
            };
        }
        for region in &mut self.regions {
            region.class = region.class.map(|own| sets.find_mut(own));
        }
    }

    /// The regions that make up each cell of `patch`, from its lowest byte on, if there are such.
    pub fn pieces(&self, object: ObjectId, plane: &Plane, patch: Patch) -> Option<Vec<usize>> {
        let patches = self.planes.get(&object)?.get(plane)?;
        match patches.overlapping(patch).find(|(region, _)| region.includes(patch)) {
            Some((_, &region)) => Some(vec![region]),
            None if patch.width == 1 => None,
            None => {
                let [low, high] = patch.halves().map(|half| self.pieces(object, plane, half));
                Some([low?, high?].concat())
            }
        }
    }

    /// The regions of an object's bytes, or else those of its ghost cells.
    pub fn regions_of(&self, object: ObjectId, bytes: bool) -> impl Iterator<Item = usize> {
        let planes = self.planes.get(&object).into_iter().flatten();
        let chosen = planes.filter(move |(plane, _)| (**plane == Plane::Bytes) == bytes);
        chosen.flat_map(|(_, patches)| patches.iter().map(|(_, &region)| region))
    }
}

/// Disjoint patches, such that each of `wanted` lies in one, or else its halves do, and so on.
fn partition(wanted: BTreeSet<Patch>) -> Patches<()> {
    let mut disjoint = Patches::default();
    let mut pending = Vec::from_iter(wanted);
    // The strided ones come off first, and swallow most of the others.
    pending.sort_by_key(|patch| patch.starts.step != 0);
    while let Some(patch) = pending.pop() {
        checkpoint();
        if patch.straddles(patch) {
            pending.extend(patch.halves());
            continue;
        }
        let Some((other, ())) = disjoint.overlapping(patch).next() else {
            disjoint.shelf(patch).insert(patch, ());
            continue;
        };
        if other.includes(patch) {
            continue;
        }
        if patch.width >= other.width && patch.straddles(other) {
            pending.extend(patch.halves());
            continue;
        }
        disjoint.shelf(other).remove(&other);
        if patch.width == other.width {
            pending.push(Patch { starts: patch.starts.hull(other.starts), ..patch });
        } else {
            pending.extend(other.halves());
            pending.push(patch);
        }
    }
    disjoint
}

fn declare(
    plan: &Plan,
    object: ObjectId,
    plane: &Plane,
    region: &Region,
    read_as: &Type,
    scope: Scope,
) -> Var {
    let (home, name) = (&plan[object], &plan.facts.memory.objects[object].name);
    let name = match region.patch.starts.low {
        0 => name.clone(),
        offset => format!("{name}+{offset}"),
    };
    let bytes = Type::unsigned(8 * region.patch.width as u32);
    let (name, cell) = match plane {
        Plane::Bytes if read_as.width() == bytes.width() => (name, read_as.clone()),
        Plane::Bytes => (name, bytes),
        Plane::Ghost(slot) if slot.ty == Type::Task => (name, Type::Task),
        Plane::Ghost(slot) => (format!("{name}.ghost{}", slot.number), slot.ty.clone()),
    };
    let ty = super::keyed(home.room.instance_bits + region.element_bits, cell);
    Var::new(name, ty, scope, Origin::Named)
}
