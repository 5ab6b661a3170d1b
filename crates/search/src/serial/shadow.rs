//! For each location, the accesses with which a later one may still race.

use std::collections::BTreeMap;

use seqc_interp::{Footprint, Scalar};

use super::bags::{Bags, TaskId};

#[derive(Default)]
pub struct Shadow {
    objects: BTreeMap<u32, Cell>,
    /// How many cells there are.
    pub size: usize,
}

/// An object, or what some first keys lead to.
#[derive(Default)]
struct Cell {
    /// The reads that start here, and the writes.
    marks: [Vec<Mark>; 2],
    /// By the [`width`] of the accesses, and their first key. So a wide access does not lengthen the search among narrow ones.
    parts: BTreeMap<u64, BTreeMap<Scalar, Cell>>,
}

struct Mark {
    task: TaskId,
    extent: u64,
    /// How many accesses the run had made before.
    number: u64,
}

fn width(extent: u64) -> u64 {
    extent.checked_next_power_of_two().unwrap_or(u64::MAX)
}

impl Shadow {
    /// The number of an access that conflicts with `access`, and may be parallel with it.
    pub fn rival(&self, access: &Footprint, bags: &mut Bags) -> Option<u64> {
        let (object, keys) = access.location();
        let mut cell = self.objects.get(&object)?;
        let Some((last, outer)) = keys.split_last() else { return cell.rival_within(access, bags) };
        for key in outer {
            if let Some(rival) = cell.own_rival(access, 0, bags) {
                return Some(rival);
            }
            cell = cell.parts.get(&1)?.get(key)?;
        }
        let end = last.shifted(i128::from(access.extent()) - 1);
        let mut near = cell.parts.iter().flat_map(|(&width, parts)| {
            parts.range(last.shifted(1 - i128::from(width))..=end.clone())
        });
        cell.own_rival(access, 0, bags).or_else(|| {
            near.find_map(|part| match (part, last) {
                ((Scalar::Number(start), part), Scalar::Number(own)) if start < own => {
                    part.own_rival(access, (own - start) as u64, bags)
                }
                ((_, part), _) => part.rival_within(access, bags),
            })
        })
    }

    /// Keeps one mark for each bag, since the tasks of a bag stay together. One that comes before the new access is
    /// not needed either: what is parallel with it later is parallel with the new one. There must be no rival.
    pub fn record(&mut self, access: &Footprint, number: u64, bags: &mut Bags) {
        let ((object, keys), extent) = (access.location(), access.extent());
        let mut cell = self.objects.entry(object).or_default();
        for (depth, key) in keys.iter().enumerate() {
            let width = if depth + 1 == keys.len() { width(extent) } else { 1 };
            cell = cell.parts.entry(width).or_default().entry(key.clone()).or_insert_with(|| {
                self.size += 1;
                Cell::default()
            });
        }
        if access.writes() {
            cell.marks[0].retain(|read| read.extent > extent);
        }
        let marks = &mut cell.marks[usize::from(access.writes())];
        while let Some((last, earlier)) = marks.split_last() {
            let is_covered = match bags.parallel_bag(last.task) {
                None => last.extent <= extent,
                bag => earlier.last().is_some_and(|it| {
                    last.extent <= it.extent && bags.parallel_bag(it.task) == bag
                }),
            };
            if !is_covered {
                break;
            }
            marks.pop();
        }
        marks.reserve_exact(usize::from(marks.is_empty()));
        marks.push(Mark { task: bags.current(), extent, number });
    }
}

impl Cell {
    /// Among the accesses that start here, and cover more than `distance` keys.
    fn own_rival(&self, access: &Footprint, distance: u64, bags: &mut Bags) -> Option<u64> {
        let mut marks = self.marks[usize::from(!access.writes())..].iter().flatten();
        let rival = marks.find(|it| it.extent > distance && bags.parallel_bag(it.task).is_some());
        rival.map(|it| it.number)
    }

    fn rival_within(&self, access: &Footprint, bags: &mut Bags) -> Option<u64> {
        let own = self.own_rival(access, 0, bags);
        own.or_else(|| {
            self.parts
                .values()
                .flat_map(BTreeMap::values)
                .find_map(|part| part.rival_within(access, bags))
        })
    }
}
