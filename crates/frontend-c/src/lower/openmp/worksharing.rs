//! How a team shares out the iterations of a loop, sections, and a block that one thread runs.

use std::rc::Rc;

use lang_c::ast::{BlockItem, CallExpression, Statement};
use lang_c::span::{Node, Span};
use lang_c::visit::{self, Visit};
use seqc_c_memory::Storage;
use seqc_c_syntax::Construct;
use seqc_ir::{BinOp, Expr, Fact, Label, Property, Stmt, Var, fold, preorder};

use super::int;
use super::nests::{Nest, count, product};
use super::schedules::Schedule;
use super::sharing::Privates;
use super::teams::Crew;
use crate::failure::{Result, invalid, unmodelled};
use crate::lower::{Entity, Location, Lowerer, Lvalue, Operand};
use crate::types::Int;

/// Whether its accesses happen in the order of its text.
fn is_straight(body: &Node<Statement>) -> bool {
    struct Straightness(bool);
    impl Visit<'_> for Straightness {
        fn visit_call_expression(&mut self, _: &CallExpression, _: &Span) {
            self.0 = false;
        }

        fn visit_statement(&mut self, it: &Statement, span: &Span) {
            use Statement::{DoWhile, For, Goto, While};
            self.0 &= !matches!(it, For(_) | While(_) | DoWhile(_) | Goto(_));
            visit::visit_statement(self, it, span);
        }
    }
    let mut straightness = Straightness(true);
    straightness.visit_statement(&body.node, &body.span);
    straightness.0
}

fn as_section(item: &Node<BlockItem>) -> Option<Construct<'_>> {
    let BlockItem::Statement(it) = &item.node else { return None };
    Construct::of(&it.node).filter(|it| it.leaves == ["section"])
}

pub fn sections_of<'a>(it: &Construct<'a>) -> Result<Vec<&'a [Node<BlockItem>]>> {
    let Statement::Compound(items) = &it.body.node else {
        return invalid("`sections` needs a block");
    };
    Ok(items.chunk_by(|_, next| as_section(next).is_none()).collect())
}

impl<'a> Lowerer<'a> {
    pub(super) fn worksharing_loop(
        &mut self,
        it: &Construct<'a>,
        leaf: &str,
        nest: Nest<'a>,
    ) -> Result<()> {
        let clause = it.clause(match leaf {
            "for" => "schedule",
            "distribute" => "dist_schedule",
            _ => "grainsize",
        });
        let chunk = clause
            .and_then(|it| it.operands.first())
            .map(|it| self.iteration_count(it))
            .transpose()?;
        let schedule = self.schedule(it, &nest, clause.map(|it| it.modifiers), chunk)?;
        if it.leaves.contains(&"simd") && self.checks_races() {
            self.may_pass_limit("the iterations of one thread do not run side by side")?;
        }
        if it.has("ordered") && it.has("nowait") {
            self.may_pass_limit("`ordered` regions wait for those of earlier loops")?;
        }
        self.share_out(it, nest, schedule)?;
        self.implicit_barrier(it, leaf == "for")
    }

    fn iteration_count(&mut self, operand: Operand<'a>) -> Result<Expr> {
        let amount = self.operand_as(operand, Int::LONG_LONG.with_sign(false))?;
        Ok(self.snapshot("amount", amount))
    }

    fn checks_races(&self) -> bool {
        self.options.properties.contains(&Property::Race)
    }

    /// Without a race, the lanes compute what the plain loop does.
    pub(super) fn simd_loop(&mut self, it: &Construct<'a>, nest: Nest<'a>) -> Result<()> {
        if !self.checks_races() {
            return self.share_out(it, nest, Schedule::Alone);
        }
        if self.has_threadprivate() {
            self.may_pass_limit("with threadprivate variables, a `simd` loop has one lane")?;
            return self.share_out(it, nest, Schedule::Alone);
        }
        if !is_straight(nest.body) {
            self.may_pass_limit("a `simd` loop with a call or another loop in it has one lane")?;
            return self.share_out(it, nest, Schedule::Alone);
        }
        self.fork(Crew::Lanes, it, &[], Some(nest))
    }

    pub(super) fn lanes_loop(&mut self, it: &Construct<'a>, nest: Nest<'a>) -> Result<()> {
        let distance = it.operand("safelen").map_or(Ok(count(0)), |it| self.iteration_count(it))?;
        self.share_out(it, nest, Schedule::Lanes(distance))
    }

    /// Comes before each access to memory.
    pub fn keep_lane_order(&mut self) {
        if let Some(position) = &mut self.frame.openmp.lane_position {
            *position += 1;
            let position = int(*position);
            self.attempt(|this| this.tell("__seqc_omp_reach", [&position]));
        }
    }

    fn share_out(&mut self, it: &Construct<'a>, nest: Nest<'a>, schedule: Schedule) -> Result<()> {
        self.with_privates(it, |this, privates| {
            if !matches!(schedule, Schedule::Alone) {
                this.await_copies(it, privates)?;
            }
            let originals = this.privatise_loop_variables(it, &nest, privates)?;
            let [next, end] = ["next", "end"].map(|name| this.b().save(name, count(0)));
            let chunks = this.b().save("chunks", count(0));
            let (head, taken) = this.nested(|this| {
                this.when(next.get().equals(&end), |this| {
                    this.take_chunk(&schedule, &nest.count, [&next, &end, &chunks])
                })
            });
            let mut ran = taken;
            let body = this.iteration(|this| {
                let iteration =
                    this.snapshot("iteration", fold::binary(BinOp::Add, &nest.first, &next.get()));
                this.b().assign(&next, fold::with(BinOp::Add, &next.get(), 1));
                ran = ran.clone().and_then(|()| {
                    this.one_iteration(it, &nest, &iteration, &schedule, privates, &originals)
                });
            });
            this.emit_loop(head.block, fold::binary(BinOp::Lt, &next.get(), &end.get()), body);
            ran?;
            this.b().note(Fact::Iterates, "", Vec::new());
            match it.clause("ordered") {
                Some(clause) if clause.operands.is_empty() => {
                    this.tell("__seqc_omp_end_turns", [&nest.count])
                }
                Some(_) => this.tell("__seqc_omp_end_signals", [&product(&nest.levels)]),
                None => Ok(()),
            }
        })
    }

    /// Gives the variables outside that get their last values.
    pub(super) fn privatise_loop_variables(
        &mut self,
        it: &Construct<'a>,
        nest: &Nest<'a>,
        privates: &Privates,
    ) -> Result<Vec<(&'a str, Lvalue)>> {
        let mut originals = Vec::new();
        for level in nest.levels.iter().filter(|it| it.is_own || !privates.has(it.name)) {
            if it.leaves.contains(&"simd") && !level.is_own {
                originals.push((level.name, self.identifier(level.name, it.syntax)?));
            }
            self.uninitialised(level.name, level.ty.clone(), it.syntax)?;
        }
        Ok(originals)
    }

    pub(super) fn one_iteration(
        &mut self,
        it: &Construct<'a>,
        nest: &Nest<'a>,
        iteration: &Expr,
        schedule: &Schedule,
        privates: &Privates,
        originals: &[(&'a str, Lvalue)],
    ) -> Result<()> {
        let takes_turns = it.clause("ordered").is_some_and(|it| it.operands.is_empty());
        self.when(takes_turns.into(), |this| this.tell("__seqc_omp_begin_turn", [iteration]))?;
        self.set_linear(privates, iteration, it.syntax)?;
        self.set_variables(nest, iteration, it.syntax)?;
        self.note_iteration(it, nest)?;

        let context = &mut self.frame.openmp;
        let outer = (context.ordered_nest.clone(), context.lane_position);
        context.lane_position = matches!(schedule, Schedule::Lanes(_)).then_some(0).or(outer.1);
        context.ordered_nest =
            it.operand("ordered").map(|_| Rc::new(nest.clone())).or(outer.0.clone());
        let end = Label::new("break");
        let (code, ()) = self.nested(|this| this.loop_body(nest.body, &end));
        let is_counter = |var: &Var| {
            let mut counters = nest.levels[..nest.collapsed].iter().map(|it| self.lookup(it.name));
            counters.any(
                |it| matches!(it, Some(Entity::Local(_, Location::Register(own))) if own == var),
            )
        };
        let changes_counter = preorder(&code.block).flat_map(Stmt::written).any(is_counter);
        self.body.splice(code);
        (self.frame.openmp.ordered_nest, self.frame.openmp.lane_position) = outer;
        if self.body.jumps_to(&end) {
            return invalid("no `break` may leave the loop of this directive");
        } else if changes_counter {
            return unmodelled("a parallel loop that changes its own variable");
        }

        self.at_end_of(it, |this| {
            this.when(takes_turns.into(), |this| this.tell("__seqc_omp_pass_turn", []))?;
            let levels = &nest.levels[..nest.collapsed];
            let is_last = fold::with(BinOp::Add, iteration, 1).equals(product(levels));
            this.when(is_last.and(privates.has_last() || !originals.is_empty()), |this| {
                levels
                    .iter()
                    .try_for_each(|level| this.set_variable(level, &level.count, it.syntax))?;
                for (name, original) in originals {
                    this.identifier(name, it.syntax)
                        .and_then(|copy| this.copy_whole(&copy, original))?;
                }
                this.copy_out(privates)
            })
        })
    }

    /// No thread may write an original before the others have copied it.
    fn await_copies(&mut self, it: &Construct<'a>, privates: &Privates) -> Result<()> {
        if !privates.needs_barrier() {
            return Ok(());
        }
        if ["for", "sections"].contains(&it.leaves[0]) {
            self.may_pass_limit(
                "threads wait for each other before they take a `linear` or last value",
            )?;
        }
        self.tell("__seqc_omp_synchronise", [])
    }

    /// That of a combined construct is the end of its region.
    fn implicit_barrier(&mut self, it: &Construct<'a>, has_one: bool) -> Result<()> {
        if !has_one || it.has("nowait") || it.leaves.contains(&"parallel") {
            return Ok(());
        }
        self.at_end_of(it, |this| this.tell("__seqc_omp_synchronise", []))
    }

    pub(super) fn sections(&mut self, it: &Construct<'a>) -> Result<()> {
        let sections = sections_of(it)?;
        self.with_privates(it, |this, privates| {
            this.await_copies(it, privates)?;
            this.tell("__seqc_omp_keep_order", [&count(sections.len() as u64), &count(1)])?;
            for (position, section) in sections.iter().enumerate() {
                let is_taken = fold::truth(&this.ask("__seqc_omp_takes_block", [])?);
                let is_last = position + 1 == sections.len();
                this.when(is_taken, |this| this.section(it, section, is_last, privates))?;
            }
            Ok(())
        })?;
        self.implicit_barrier(it, true)
    }

    pub(super) fn section(
        &mut self,
        it: &Construct<'a>,
        items: &'a [Node<BlockItem>],
        is_last: bool,
        privates: &Privates,
    ) -> Result<()> {
        self.in_block(it.body.span, |this| {
            items.iter().for_each(|item| match as_section(item) {
                Some(first) => this.statement(first.body),
                None => this.block_item(item),
            })
        });
        self.when((is_last && self.body.reachable).into(), |this| this.copy_out(privates))
    }

    /// What `copyprivate` lists goes to the others by way of a static copy.
    pub(super) fn single(&mut self, it: &Construct<'a>) -> Result<()> {
        let mut broadcasts = Vec::new();
        for name in it.listed(&["copyprivate"]) {
            let own = self.identifier(name, it.syntax)?;
            let size = self.target.size(&own.ty)?;
            let address =
                self.static_object(name, Storage::Static, Some(size), self.span(it.syntax));
            let carrier =
                Lvalue::new(own.ty.clone(), Location::Memory(address.into()), None, it.syntax);
            broadcasts.push((own, carrier));
        }
        let has_takers = match broadcasts.is_empty() {
            true => false.into(),
            false => fold::truth(&self.ask("__seqc_omp_broadcasts", [])?),
        };
        let is_taken = fold::truth(&self.ask("__seqc_omp_takes_block", [])?);
        self.when(is_taken, |this| {
            this.with_privates(it, |this, _| this.structured_block(it))?;
            this.at_end_of(it, |this| {
                this.when(has_takers.clone(), |this| {
                    broadcasts.iter().try_for_each(|(own, carrier)| this.copy_whole(own, carrier))
                })
            })
        })?;
        self.when(has_takers, |this| {
            this.tell("__seqc_omp_synchronise", [])?;
            broadcasts.iter().try_for_each(|(own, carrier)| this.copy_whole(carrier, own))
        })?;
        self.implicit_barrier(it, true)
    }

    pub(super) fn ordered(&mut self, it: &Construct<'a>) -> Result<()> {
        if it.clauses.iter().all(|it| ["ordered", "threads"].contains(&it.name)) {
            self.tell("__seqc_omp_await_turn", [])?;
            self.substatement(it.body);
            return self.at_end_of(it, |this| this.tell("__seqc_omp_pass_turn", []));
        }
        let Some(nest) = self.frame.openmp.ordered_nest.clone() else {
            return invalid("this needs a loop with `ordered(n)` around it");
        };
        for clause in &it.clauses[1..] {
            let is_source = clause.modifiers.starts_with("source");
            let values: Result<Vec<_>> = if is_source {
                let names = nest.levels.iter().map(|level| level.name);
                names
                    .map(|name| self.identifier(name, it.syntax).and_then(|it| self.read(&it)))
                    .collect()
            } else {
                clause.operands.iter().map(|it| self.value(it)).collect()
            };
            let (iteration, exists) = self.iteration_of(&nest, values?, it.syntax)?;
            let model = if is_source { "__seqc_omp_signal" } else { "__seqc_omp_await_signal" };
            self.when(exists, |this| this.tell(model, [&iteration]))?;
        }
        Ok(())
    }
}
