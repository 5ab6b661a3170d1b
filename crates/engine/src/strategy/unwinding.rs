//! The unwinding bounds that seqc chooses: one for the loops of each line, and one for recursion.
//!
//! An attempt runs with just what their flags say, so a user can repeat it.

use std::collections::BTreeMap;

use seqc_ir::{CutKind, LoopBound, Prepared, Sources, Span, StmtKind};
use seqc_seqtrans::possible_cuts;

use crate::job::Job;
use crate::options::MAX_UNWIND;
use crate::{Bounds, CutSite, LoopUnwind};

type Line<'a> = (&'a str, usize);

pub struct UnwindBounds<'a> {
    sources: &'a Sources,
    open: BTreeMap<Line<'a>, u32>,
    /// The lines whose loops all have a constant number of trips, with the greatest.
    constant: BTreeMap<Line<'a>, u32>,
    recursion: Option<u32>,
}

impl<'a> UnwindBounds<'a> {
    /// For all that the user left open in `program`.
    pub fn least(job: &'a Job, program: &Prepared) -> UnwindBounds<'a> {
        let sources = job.subject.sources();
        let recurses = possible_cuts(program).iter().any(|cut| cut.kind == CutKind::Recursion);
        let (mut open, mut constant) = (BTreeMap::new(), BTreeMap::new());
        program.walk(&mut |stmt| {
            let (StmtKind::Loop(repeat), Some(span)) = (&stmt.kind, stmt.span) else { return };
            match repeat.bound {
                _ if job.unwinding.loops.contains_key(&span) => {}
                LoopBound::Proven(trips) => {
                    let most = constant.entry(line_of(sources, span)).or_default();
                    *most = trips.max(*most);
                }
                LoopBound::Open | LoopBound::Cut(_) => _ = open.insert(line_of(sources, span), 1),
            }
        });
        constant.retain(|line, _| !open.contains_key(line));
        UnwindBounds { sources, open, constant, recursion: recurses.then_some(1) }
    }

    /// `given`, with these bounds too. Only `--unwind` bounds recursion; without any, it takes the commonest bound.
    pub fn added_to(&self, given: Bounds) -> Bounds {
        let mut counts: BTreeMap<u32, usize> = BTreeMap::new();
        self.open.values().for_each(|&depth| *counts.entry(depth).or_default() += 1);
        let commonest = counts.into_iter().max_by_key(|&(_, count)| count).map(|(depth, _)| depth);
        let unwind = self.recursion.or(commonest).unwrap_or(1);

        let open = self.open.iter().filter(|(_, depth)| **depth != unwind);
        let constant = self.constant.iter().filter(|(_, trips)| **trips > unwind);
        let exceptions: BTreeMap<&Line, &u32> = open.chain(constant).collect();
        let loops = exceptions.into_iter().map(|(&(file, line), &unwind)| LoopUnwind {
            file: file.to_owned(),
            line,
            unwind,
        });
        Bounds { unwind: Some(unwind), loops: loops.chain(given.loops).collect(), ..given }
    }

    /// Bounds the loops with a constant number of trips as well. Says whether there was any.
    pub fn bound_constant_loops(&mut self) -> bool {
        let (open, constant) = (self.open.len(), std::mem::take(&mut self.constant));
        self.open.extend(constant.into_keys().map(|line| (line, 1)));
        self.open.len() > open
    }

    /// Whether the bound that makes this cut is one of these, and can go higher.
    pub fn can_raise(&self, cut: &CutSite) -> bool {
        let depth = match cut.kind {
            CutKind::Loop => self.open.get(&line_of(self.sources, cut.span)).copied(),
            CutKind::Recursion => self.recursion,
            _ => None,
        };
        depth.is_some_and(|depth| depth < MAX_UNWIND)
    }

    /// Raises by half each bound that makes one of `cuts`. Says whether there was any.
    pub fn raise(&mut self, cuts: &[CutSite]) -> bool {
        let raised = |depth: u32| (depth + (depth / 2).max(1)).min(MAX_UNWIND);
        let (mut open, mut recursion) = (BTreeMap::new(), None);
        for cut in cuts.iter().filter(|cut| self.can_raise(cut)) {
            let line = line_of(self.sources, cut.span);
            match cut.kind {
                CutKind::Recursion => recursion = self.recursion.map(raised),
                _ => _ = open.insert(line, raised(self.open[&line])),
            }
        }
        let has_raised = !open.is_empty() || recursion.is_some();
        self.open.extend(open);
        self.recursion = recursion.or(self.recursion);
        has_raised
    }
}

fn line_of(sources: &Sources, span: Span) -> Line<'_> {
    (sources.file(span.file).name(), sources.line(span))
}
