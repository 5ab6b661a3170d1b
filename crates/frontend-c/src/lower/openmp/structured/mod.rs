//! OpenMP as `finish` and tasks, for the scheme `depth-first`. Each iteration, section and `single` is a task with private
//! variables of its own, as if it had a thread to itself. So the program stands for teams of every size.
//!
//! What lies between two barriers is one `finish`. One more task in it does what a thread does that gets no work.

mod accumulators;
mod class;

use lang_c::ast::{BlockItem, Statement};
use lang_c::span::Node;
use seqc_c_syntax::Construct;
use seqc_ir::{Expr, Var};

use self::accumulators::Accumulator;
use self::class::refuse;
use super::nests::{COUNT, Nest, count, loop_variable};
use super::regions::{Imports, Region, Sharing};
use super::schedules::Schedule;
use super::worksharing::sections_of;
use crate::failure::Result;
use crate::lower::{Lowerer, Specifiers};

/// The construct that starts the threads.
#[derive(Clone, Copy)]
struct Team<'t, 'a> {
    it: &'t Construct<'a>,
    /// The declarations with which a region starts. `None` for a combined construct, which is its own only part.
    locals: Option<&'a [Node<BlockItem>]>,
}

fn as_construct(item: &Node<BlockItem>) -> Option<Construct<'_>> {
    let BlockItem::Statement(it) = &item.node else { return None };
    Construct::of(&it.node)
}

/// Whether it declares variables that hold nothing yet.
fn is_bare_declaration(item: &Node<BlockItem>) -> bool {
    let BlockItem::Declaration(Node { node: it, .. }) = &item.node else { return false };
    let Specifiers { is_static, is_extern, .. } = Specifiers::of_declaration(&it.specifiers);
    !is_static && !is_extern && it.declarators.iter().all(|it| it.node.initializer.is_none())
}

fn ends_with_barrier(part: &Construct) -> bool {
    !part.has("nowait") && !part.has("master")
}

impl<'a> Lowerer<'a> {
    /// The construct, from the first of `leaves` inward.
    pub(super) fn as_tasks(&mut self, it: &Construct<'a>, leaves: &[&str]) -> Result<()> {
        self.admit(it)?;
        match leaves {
            ["parallel"] => self.region_as_tasks(it),
            ["parallel", "for" | "sections", ..] | ["teams", "distribute", ..] | ["simd"] => {
                self.phase(Team { it, locals: None }, std::slice::from_ref(it))
            }
            _ => refuse(format!("`omp {}` here", leaves.join(" "))),
        }
    }

    fn region_as_tasks(&mut self, it: &Construct<'a>) -> Result<()> {
        let (locals, parts): (&[_], Option<Vec<Construct>>) = match &it.body.node {
            Statement::Compound(items) => {
                let (locals, rest) =
                    items.split_at(items.iter().take_while(|it| is_bare_declaration(it)).count());
                (locals, rest.iter().map(as_construct).collect())
            }
            only => (&[], Construct::of(only).map(|it| vec![it])),
        };
        let Some(parts) = parts else { return refuse("a region with code that every thread runs") };
        for part in &parts {
            self.admit_part(part).map_err(|failure| failure.at(self.span(part.syntax)))?;
        }
        self.in_block(it.body.span, |this| {
            // The header of a loop may name them.
            for name in it.listed(&["private"]) {
                let ty = this.unevaluated(|this| this.identifier(name, it.syntax))?.ty;
                this.uninitialised(name, ty, it.syntax)?;
            }
            locals.iter().for_each(|local| this.block_item(local));
            let team = Team { it, locals: Some(locals) };
            parts.split_inclusive(ends_with_barrier).try_for_each(|parts| this.phase(team, parts))
        })
    }

    fn phase(&mut self, team: Team<'_, 'a>, parts: &[Construct<'a>]) -> Result<()> {
        let has_loop = |part: &Construct| loop_variable(part).is_some() || part.has("for");
        let is_combined = team.locals.is_none();
        let mut nest =
            (is_combined && !team.it.has("sections")).then(|| self.nest(team.it)).transpose()?;
        let Lowerer { procs, body, .. } = self;
        let close =
            procs.structure.open(&mut body.b, seqc_ir::Construct::Finish, &mut procs.columns);

        let idle = self.work(team, "thread", &[], |this, _| {
            parts.iter().filter(|it| !it.has("single") && !it.has("barrier")).try_for_each(|part| {
                if !is_combined && has_loop(part) {
                    this.nest(part)?;
                }
                this.with_privates(part, |this, _| this.combine_nothing(part))
            })
        })?;
        self.post_region(&idle, Vec::new());
        let mut accumulators = Vec::new();
        for part in parts.iter().filter(|it| !it.has("barrier")) {
            let mut own = self.at(self.span(part.syntax), |this| this.accumulators(part))?;
            self.at(self.span(part.syntax), |this| match nest.take() {
                Some(nest) => this.post_iterations(team, part, nest, &mut own),
                None if has_loop(part) => this
                    .nest(part)
                    .and_then(|nest| this.post_iterations(team, part, nest, &mut own)),
                None => this.post_blocks(team, part, &mut own),
            })?;
            accumulators.append(&mut own);
        }
        self.b().keep(close);
        accumulators.iter().try_for_each(|it| self.store_result(it))
    }

    fn post_iterations(
        &mut self,
        team: Team<'_, 'a>,
        it: &Construct<'a>,
        nest: Nest<'a>,
        accumulators: &mut [Accumulator<'a>],
    ) -> Result<()> {
        let (own, all) = ([Var::local("iteration", COUNT)], nest.count.clone());
        let task = self.work(team, "iteration", &own, |this, imports| {
            let nest = nest.imported(imports);
            this.with_privates(it, |this, privates| {
                this.accumulating(it, accumulators, imports, |this| {
                    let originals = this.privatise_loop_variables(it, &nest, privates)?;
                    this.one_iteration(
                        it,
                        &nest,
                        &own[0].get(),
                        &Schedule::Alone,
                        privates,
                        &originals,
                    )
                })
            })
        })?;
        self.count(count(0), &all, |this, number: &Expr| {
            this.post_region(&task, vec![number.clone()])
        });
        Ok(())
    }

    /// The sections of `it`, or else its statement.
    fn post_blocks(
        &mut self,
        team: Team<'_, 'a>,
        it: &Construct<'a>,
        accumulators: &mut [Accumulator<'a>],
    ) -> Result<()> {
        let sections = if it.has("sections") { sections_of(it)? } else { vec![&[][..]] };
        let name = if it.has("sections") { "section" } else { it.leaves[0] };
        for (position, section) in sections.iter().enumerate() {
            let task = self.work(team, name, &[], |this, imports| {
                this.with_privates(it, |this, privates| {
                    this.accumulating(it, accumulators, imports, |this| match section {
                        [] => this.structured_block(it),
                        _ => this.section(it, section, position + 1 == sections.len(), privates),
                    })
                })
            })?;
            self.post_region(&task, Vec::new());
        }
        Ok(())
    }

    /// A task of this name, which has the private variables of a thread of the team.
    fn work(
        &mut self,
        Team { it, locals }: Team<'_, 'a>,
        name: &str,
        own: &[Var],
        build: impl FnOnce(&mut Self, &mut Imports) -> Result<()>,
    ) -> Result<Region> {
        let region = self.outline(it, Sharing::Team, own, |this, imports| match locals {
            None => build(this, imports),
            Some(locals) => this.with_privates(it, |this, _| {
                locals.iter().for_each(|local| this.block_item(local));
                build(this, imports)
            }),
        })?;
        Ok(self.as_thread(name, &region, own))
    }
}
