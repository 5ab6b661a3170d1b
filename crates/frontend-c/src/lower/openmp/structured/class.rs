//! What cannot be put as tasks, because it can tell which thread has run what. And what can, but then has executions that no
//! team has.

use itertools::Itertools;
use lang_c::ast::Statement;
use lang_c::span::Node;
use lang_c::visit::Visit;
use seqc_c_syntax::{Clause, Construct};
use seqc_ir::{BinOp, Span, fold};

use super::super::uses::is_plain_read;
use crate::failure::{Failure, Result};
use crate::library::POSIX;
use crate::lower::{Entity, Lowerer};
use crate::name_uses::{Mentions, NameUses};
use crate::types::Int;

const REFUSED: [&str; 4] = ["ordered", "linear", "copyin", "copyprivate"];

/// The routines that tell nothing of the team.
#[rustfmt::skip]
const ROUTINES: [&str; 6] = [
    "omp_get_wtime", "omp_get_wtick", "omp_get_num_procs", "omp_get_max_threads", "omp_set_num_threads", "omp_set_dynamic",
];

/// With these, not every two pieces of work may overlap.
const ORDERING: [&str; 8] =
    ["if", "num_threads", "num_teams", "thread_limit", "dist_schedule", "simd", "teams", "master"];

pub fn refuse<T>(what: impl AsRef<str>) -> Result<T> {
    Err(refusal(what.as_ref()))
}

fn refusal(what: &str) -> Failure {
    Failure::invalid(format!("the scheme `depth-first` does not take {what}; use `--scheme lazy`"))
}

impl<'a> Lowerer<'a> {
    pub(super) fn admit(&mut self, it: &Construct<'a>) -> Result<()> {
        let sets_size = self.used.contains("omp_set_num_threads");
        let tells_of_team = |name: &&&str| {
            name.starts_with("omp_") && POSIX.function(name).is_some() && !ROUTINES.contains(name)
                || sets_size && **name == "omp_get_max_threads"
        };
        if let Some(name) = self.used.iter().filter(tells_of_team).sorted().next() {
            return refuse(format!("OpenMP in a program that calls `{name}`"));
        } else if self.has_threadprivate() {
            return refuse("threadprivate variables");
        } else if let Some(name) = REFUSED.iter().find(|name| it.has(name)) {
            return refuse(format!("`{name}`"));
        }
        let default = it.clause("default").map(|it| it.modifiers);
        let is_region = it.leaves.last() == Some(&"parallel");
        if default == Some("firstprivate") || is_region && default == Some("private") {
            return refuse("this `default`");
        } else if is_region && it.has("reduction") {
            return refuse("a reduction on a whole region");
        } else if let Some(name) = self.changing_copy(it) {
            return refuse(format!("a `firstprivate` copy of `{name}` that may change"));
        }

        let is_chunked = |it: Clause| it.modifiers.ends_with("static") || !it.operands.is_empty();
        let ordering = ORDERING.into_iter().find(|name| it.has(name));
        let ordering =
            ordering.or(it.clause("schedule").is_some_and(is_chunked).then_some("schedule"));
        let ordering = ordering.or((is_region && it.has("firstprivate")).then_some("firstprivate"));
        let ordering = ordering.or(sets_size.then_some("omp_set_num_threads"));
        if let Some(what) = ordering.or(self.options.threads.map(|_| "--threads")) {
            self.findings.leave_open(self.span(it.syntax), format!("`{what}`"));
        }
        Ok(())
    }

    /// Makes the reads and checks of these clauses, whose values tasks have no use for.
    pub(super) fn evaluate_clauses(&mut self, it: &Construct<'a>, names: &[&str]) -> Result<()> {
        for clause in it.clauses.iter().filter(|it| names.contains(&it.name)) {
            for operand in clause.operands {
                if !is_plain_read(operand) {
                    return refuse(format!("a call or a side effect in `{}`", clause.name));
                } else if clause.name == "if" {
                    self.condition(operand).map(|it| self.force_checks(it))?;
                } else {
                    let size = self.operand_as(operand, Int::INT)?;
                    let is_empty = fold::with(BinOp::Lt, &self.force_checks(size), 1);
                    self.when(is_empty, |this| {
                        this.cut(&format!("`{}` with less than 1", clause.name))
                    });
                }
            }
        }
        Ok(())
    }

    /// One of the constructs of which a region consists.
    pub(super) fn admit_part(&mut self, it: &Construct<'a>) -> Result<()> {
        match it.leaves[..] {
            ["single" | "master"] if it.has("reduction") => refuse("this reduction"),
            ["for", ..] | ["sections" | "single" | "master" | "barrier"] => {
                self.require_known_clauses(it).and_then(|()| self.admit(it))
            }
            _ => refuse(format!("`omp {}` here", it.leaves.join(" "))),
        }
    }

    /// A variable that may carry a value from one iteration of a thread to its next.
    fn changing_copy(&self, it: &Construct<'a>) -> Option<&'a str> {
        let (uses, last) = (NameUses::of(it.body), it.listed(&["lastprivate"]));
        it.listed(&["firstprivate"]).into_iter().find(|name| {
            uses.assigned.contains(name)
                || uses.addressed.contains(name)
                || last.contains(name)
                || matches!(self.lookup(name), Some(Entity::Local(ty, _) | Entity::Symbol(ty, _)) if ty.is_aggregate())
        })
    }

    /// The size of a problem often comes from the command line, and a run without one says little of the others. The parameters
    /// of `main` must be the innermost scope.
    pub fn note_unvaried_arguments(&mut self, body: &'a Node<Statement>) -> Result<()> {
        let mut mentions = Mentions::default();
        mentions.visit_statement(&body.node, &body.span);
        let mut parameters = self.frame.scopes.last().into_iter().flat_map(|it| it.names.keys());
        if self.options.arguments.is_empty() && parameters.any(|it| mentions.0.contains(it)) {
            self.may_pass_limit("the arguments of `main` are not varied; --arg gives them")?;
        }
        Ok(())
    }

    /// Each task would have a new one. No one can tell that of an `errno` which the program never names.
    pub fn admit_thread_local(&mut self, name: &str, span: Span) {
        let is_seen = name != "__seqc_errno" || self.used.contains("__errno_location");
        if self.options.openmp_as_tasks && self.used.contains("__seqc_omp") && is_seen {
            self.report(
                refusal("OpenMP together with thread-local state, such as `errno`").at(span),
            );
        }
    }
}
