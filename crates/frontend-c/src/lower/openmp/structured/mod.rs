//! OpenMP as `finish` and tasks, for the scheme `depth-first`. Each iteration, section and `single` is a task with private
//! variables of its own, as if it had a thread to itself. So the program stands for teams of every size.
//!
//! What lies between two barriers is one `finish`. For each construct, one more task does what a thread does that gets none
//! of its work.

mod accumulators;
mod class;

use itertools::Itertools;
use lang_c::ast::{BlockItem, Statement};
use lang_c::span::Node;
use seqc_c_syntax::Construct;
use seqc_ir::{Expr, Var};

use self::accumulators::Accumulator;
use self::class::refuse;
use super::nests::{COUNT, Nest, count};
use super::regions::{Imports, Region, Sharing};
use super::schedules::Schedule;
use super::worksharing::sections_of;
use crate::failure::Result;
use crate::lower::{Entity, Lowerer, Specifiers};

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

fn has_loop(it: &Construct) -> bool {
    ["distribute", "for", "simd"].iter().any(|leaf| it.leaves.contains(leaf))
}

fn ends_with_barrier(part: &Construct) -> bool {
    !part.has("nowait") && !part.has("master")
}

impl<'a> Lowerer<'a> {
    /// The construct, from the first of `leaves` inward.
    pub(super) fn as_tasks(&mut self, it: &Construct<'a>, leaves: &[&str]) -> Result<()> {
        self.admit(it)?;
        self.evaluate_clauses(it, &["if", "num_threads", "num_teams", "thread_limit"])?;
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
            this.declare_locals(locals)?;
            let team = Team { it, locals: Some(locals) };
            parts.split_inclusive(ends_with_barrier).try_for_each(|parts| this.phase(team, parts))
        })
    }

    /// Each task declares them anew, so that must run no code.
    fn declare_locals(&mut self, locals: &'a [Node<BlockItem>]) -> Result<()> {
        let with_code = |this: &Self| {
            let entities = this.frame.scopes.last().into_iter().flat_map(|it| it.names.values());
            let is_sized_late = |it: &&Entity| matches!(it, Entity::Local(ty, _) | Entity::Typedef(ty) if ty.is_variably_modified());
            entities.filter(is_sized_late).count() + this.frame.cleanups.len()
        };
        let earlier = with_code(self);
        locals.iter().for_each(|local| self.block_item(local));
        if with_code(self) > earlier {
            refuse("a region that declares a variable length or a `cleanup`")
        } else {
            Ok(())
        }
    }

    fn phase(&mut self, team: Team<'_, 'a>, parts: &[Construct<'a>]) -> Result<()> {
        if let Some(name) =
            parts.iter().flat_map(|it| it.listed(&["reduction"])).duplicates().next()
        {
            return refuse(format!("two reductions of `{name}` with no barrier between them"));
        }
        // Before the threads start.
        let mut nest =
            (team.locals.is_none() && has_loop(team.it)).then(|| self.nest(team.it)).transpose()?;
        let Lowerer { procs, body, .. } = self;
        let close =
            procs.structure.open(&mut body.b, seqc_ir::Construct::Finish, &mut procs.columns);
        let mut accumulators = Vec::new();
        for part in parts.iter().filter(|it| !it.has("barrier")) {
            let posted =
                self.at(self.span(part.syntax), |this| this.post_part(team, part, nest.take()));
            accumulators.extend(posted?);
        }
        self.b().keep(close);
        accumulators.iter().try_for_each(|it| self.store_result(it))
    }

    /// `nest` is its loop, if that has been evaluated.
    fn post_part(
        &mut self,
        team: Team<'_, 'a>,
        it: &Construct<'a>,
        nest: Option<Nest<'a>>,
    ) -> Result<Vec<Accumulator<'a>>> {
        let has_header = has_loop(it) && nest.is_none();
        let idle = self.work(team, "thread", &[], |this, _| {
            if team.locals.is_some() {
                this.evaluate_clauses(it, &["if"])?;
            }
            has_header.then(|| this.nest(it)).transpose()?;
            this.evaluate_clauses(it, &["schedule", "dist_schedule"])?;
            if it.has("single") {
                Ok(())
            } else {
                this.with_privates(it, |this, _| this.combine_nothing(it))
            }
        })?;
        self.post_region(&idle, Vec::new());
        let mut accumulators = self.accumulators(it)?;
        match nest.or(has_header.then(|| self.nest(it)).transpose()?) {
            Some(nest) => self.post_iterations(team, it, nest, &mut accumulators)?,
            None if it.has("sections") => self.post_sections(team, it, &mut accumulators)?,
            None => {
                let task = self.work(team, it.leaves[0], &[], |this, _| {
                    this.with_privates(it, |this, _| this.structured_block(it))
                })?;
                self.post_region(&task, Vec::new());
            }
        }
        Ok(accumulators)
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
                    let originals =
                        this.of_thread(|this| this.privatise_loop_variables(it, &nest, privates))?;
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

    fn post_sections(
        &mut self,
        team: Team<'_, 'a>,
        it: &Construct<'a>,
        accumulators: &mut [Accumulator<'a>],
    ) -> Result<()> {
        let sections = sections_of(it)?;
        for (position, section) in sections.iter().enumerate() {
            let is_last = position + 1 == sections.len();
            let task = self.work(team, "section", &[], |this, imports| {
                this.with_privates(it, |this, privates| {
                    this.accumulating(it, accumulators, imports, |this| {
                        this.section(it, section, is_last, privates)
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
                this.of_thread(|this| this.declare_locals(locals))?;
                build(this, imports)
            }),
        })?;
        Ok(self.as_thread(name, &region, own))
    }
}
