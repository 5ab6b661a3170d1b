//! The writes of a range access: cell by cell where they are few, and a whole map at once where they are many.

use seqc_ir::fold::{self, cast, number, with};
use seqc_ir::{BinOp, Block, Builder, Expr, ExprKind, Loop, LoopBound, StmtKind, Type, UnOp};

use super::dispatch::{cell, of_instance};
use super::offset::Offset;
use super::ranges::Extent;
use super::{Emitter, require_within_limit, select};
use crate::analysis::Stretch;
use crate::interval::{Interval, OFFSET};
use crate::plan::Region;
use crate::ranges::repeated;

/// What a fill does to one region.
struct Fill<'a> {
    emitter: &'a Emitter<'a>,
    extent: &'a Extent,
    region: &'a Region,
    /// None if the bytes become arbitrary.
    byte: Option<&'a Expr>,
}

/// Writes between which no other task runs, unless they say so themselves.
struct Step {
    /// Steps run in the order of these offsets.
    at: i128,
    is_needed: Expr,
    is_seen: bool,
    writes: Block,
}

impl Emitter<'_> {
    /// Comes right after a switch point, if one is needed at all.
    pub fn fill(&self, b: &mut Builder, extent: &Extent, byte: Option<&Expr>) {
        let layout = &self.plan.layout;
        let regions = layout.regions_in(extent.stretch).map(|region| &layout.regions[region]);
        let mut steps: Vec<Step> = regions
            .filter(|region| region.var.is_some())
            .flat_map(|region| Fill { emitter: self, extent, region, byte }.steps(b))
            .collect();
        steps.sort_by_key(|step| step.at);
        let mut has_written = false;
        for Step { is_needed, is_seen, writes, .. } in steps {
            b.when(is_needed, |b| {
                self.switch_point(b, is_seen && has_written);
                b.keep_all(writes);
            });
            has_written |= is_seen;
        }
    }
}

impl Fill<'_> {
    fn steps(&self, b: &mut Builder) -> Vec<Step> {
        let (stretch, cells) = (self.extent.stretch, self.region.slice);
        let (Some(reached), most) = (stretch.may_reach(cells), stretch.most_cells(cells)) else {
            return Vec::new();
        };
        let is_seen = self.region.class.is_some();
        let step = |at, is_needed, writes| Step { at, is_needed, is_seen, writes };
        let is_one_map = most > 1 && !self.emitter.plan[stretch.object].life.is_numbered;
        let is_unseen_map = is_one_map && !is_seen && stretch.covers(cells) == Some(cells.starts);
        if is_unseen_map || stretch.is_long_in(cells) {
            return vec![step(reached.low, true.into(), b.block(|b| self.write_many(b)))];
        }
        // Constant keys are worth some more tests.
        if reached.count() <= Stretch::MAX_CELLS.min(4 * most) {
            let one = |at| {
                let writes = b.block(|b| self.write_one(b, &Offset::constant(at)));
                step(at, self.reaches(at), writes)
            };
            return reached.members().map(one).collect();
        }
        let (first, end) = self.positions(b);
        let nth = |n| {
            let position = with(BinOp::Add, &first, n);
            let writes = b.block(|b| self.write_one(b, &Offset::nth(cells.starts, &position)));
            step(
                reached.low + n * cells.starts.step,
                fold::binary(BinOp::Lt, &position, &end),
                writes,
            )
        };
        (0..most).map(nth).collect()
    }

    /// Whether it reaches some byte of the cell at this offset.
    fn reaches(&self, at: i128) -> Expr {
        let Extent { stretch, low, high, .. } = self.extent;
        let end = at + self.region.slice.width;
        let starts_before = (stretch.starts.high >= end).then(|| with(BinOp::Lt, low, end));
        let ends_after = (stretch.ends.low <= at).then(|| with(BinOp::Gt, high, at));
        fold::all(starts_before.into_iter().chain(ends_after))
    }

    /// Within the region, that of the first cell that it reaches, and that after the last.
    fn positions(&self, b: &mut Builder) -> (Expr, Expr) {
        let (starts, width) = (self.region.slice.starts, self.region.slice.width);
        let count_before = |offset: Expr| {
            let distance = with(BinOp::Add, &offset, starts.step - 1 - starts.low);
            let count = match starts.step.count_ones() {
                1 => with(BinOp::Shr, &distance, starts.step.ilog2()),
                _ => with(BinOp::Div, &distance, starts.step),
            };
            let count = select(&with(BinOp::Le, &offset, starts.low), number(0, &OFFSET), count);
            select(&with(BinOp::Gt, &offset, starts.high), number(starts.count(), &OFFSET), count)
        };
        let first = count_before(with(BinOp::Sub, &self.extent.low, width - 1));
        let end = count_before(self.extent.high.clone());
        (self.emitter.operand(b, &first), self.emitter.operand(b, &end))
    }

    fn write_one(&self, b: &mut Builder, at: &Offset) {
        let (placed, pointer) =
            (&self.emitter.plan[self.extent.stretch.object], &self.extent.pointer);
        let Some(place) = cell(placed, self.region, pointer, at) else { return };
        let new = self.new_value(b, &place.ty());
        let value = self.merged(at, place.get(), new);
        if let Some(touched) = &self.region.touched {
            b.assign(of_instance(placed, touched, pointer), true);
        }
        if self.region.class.is_some() && self.emitter.is_weak() {
            b.push(StmtKind::Store(place, value));
        } else {
            b.assign(place, value);
        }
    }

    /// Of a cell, or of a map of them.
    fn new_value(&self, b: &mut Builder, ty: &Type) -> Expr {
        let Some(byte) = self.byte else { return b.choose("contents", ty.clone()).get() };
        let pattern = with(BinOp::Mul, &cast(byte, ty.cell()), repeated(ty.cell()));
        if ty.is_scalar() { pattern } else { Expr::new(ExprKind::Fill(pattern), ty.clone()) }
    }

    /// What a cell that it reaches holds afterwards: the bytes of `new` within the range, and of `old` outside.
    fn merged(&self, at: &Offset, old: Expr, new: Expr) -> Expr {
        let (Extent { stretch, low, high, .. }, ty) = (self.extent, new.ty());
        if !stretch.may_split(self.region.slice) {
            return new;
        }
        let mask = (0..self.region.slice.width).fold(number(0, ty), |mask, byte| {
            let at = at.plus(byte).as_type(&OFFSET);
            let is_within =
                fold::all([fold::binary(BinOp::Le, low, &at), fold::binary(BinOp::Lt, &at, high)]);
            let bits = select(&is_within, number(0xff_i128 << (8 * byte), ty), number(0, ty));
            fold::binary(BinOp::BitOr, &mask, &bits)
        });
        let kept = fold::binary(BinOp::BitAnd, &old, &fold::unary(UnOp::BitNot, mask.clone()));
        fold::binary(BinOp::BitOr, &kept, &fold::binary(BinOp::BitAnd, &new, &mask))
    }

    /// Only a range that may leave out many cells of the region needs a loop.
    fn write_many(&self, b: &mut Builder) {
        let (Extent { stretch, pointer, low, high }, cells) = (self.extent, self.region.slice);
        let all = cells.starts;
        if let Some(covered) = stretch.covers(cells)
            && all.count() - covered.count() <= Stretch::MAX_CELLS
        {
            return self.write_at_once(b, covered);
        }
        let size = cast(&self.emitter.instance_size(stretch.object, pointer), &OFFSET);
        let reaches_end =
            [with(BinOp::Ge, high, all.high + cells.width), fold::binary(BinOp::Ge, high, &size)];
        let covers_all = fold::all([with(BinOp::Le, low, all.low), fold::any(reaches_end)]);
        b.branch(covers_all, |b| self.write_at_once(b, all), |b| self.write_in_loop(b));
    }

    /// Replaces the map, and puts back what the cells outside `covered` keep.
    fn write_at_once(&self, b: &mut Builder, covered: Interval) {
        let (placed, pointer) =
            (&self.emitter.plan[self.extent.stretch.object], &self.extent.pointer);
        let Some(var) = &self.region.var else { return };
        if self.region.class.is_some() {
            self.watch_for_others(b, covered.low);
            self.emitter.bypass_store_buffer(b);
        }
        let (map, all) = (of_instance(placed, var, pointer), self.region.slice.starts);
        let outside = [all.clip(all.low, covered.low - 1), all.clip(covered.high + 1, all.high)];
        let mut edges = Vec::new();
        for start in outside.into_iter().flatten().flat_map(Interval::members) {
            let at = Offset::constant(start);
            let Some(place) = cell(placed, self.region, pointer, &at) else { continue };
            let new = self.new_value(b, &place.ty());
            let value =
                select(&self.reaches(start), self.merged(&at, place.get(), new), place.get());
            edges.push((place, b.save("edge", value)));
        }
        let new = self.new_value(b, &map.ty());
        b.assign(map, new);
        edges.into_iter().for_each(|(place, value)| b.assign(place, &value));
    }

    /// Writing many cells in one step is exact unless another task uses one of them meanwhile. So this writes the
    /// first alone and lets the others run. They may see that half-done state, and if they look, the execution is cut.
    fn watch_for_others(&self, b: &mut Builder, first: i128) {
        let Some(touched) = &self.region.touched else { return };
        let (plan, id) = (self.emitter.plan, self.extent.stretch.object);
        let touched = of_instance(&plan[id], touched, &self.extent.pointer);
        self.write_one(b, &Offset::constant(first));
        b.assign(touched.clone(), false);
        self.emitter.switch_point(b, true);
        let name = &plan.facts.memory.objects[id].name;
        let what = format_args!("another thread uses `{name}` during so long a write of it");
        require_within_limit(b, !touched.get(), what);
        b.assign(touched, true);
    }

    fn write_in_loop(&self, b: &mut Builder) {
        let (first, end) = self.positions(b);
        let position = b.save("position", first);
        let body = b.block(|b| {
            self.emitter.switch_point(b, self.region.class.is_some());
            self.write_one(b, &Offset::nth(self.region.slice.starts, &position.get()));
            b.increment(&position);
        });
        let (head, cond) = (Vec::new(), position.get().below(end));
        b.push(StmtKind::Loop(Box::new(Loop { head, cond, body, bound: LoopBound::Open })));
    }
}
