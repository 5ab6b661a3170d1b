//! The clauses that give a thread its own copy of a variable.

use indexmap::IndexSet;
use itertools::Itertools;
use seqc_c_syntax::{Construct, variable_of};
use seqc_ir::{BinOp, Expr, fold};

use super::nests::{COUNT, count};
use super::reductions::Reduction;
use crate::failure::{Result, unmodelled};
use crate::lower::{Entity, Location, Lowerer, Lvalue, Syntax, Value};
use crate::name_uses::free_names;
use crate::types::{CType, Int, Kind};

/// The copies of one construct.
#[derive(Default)]
pub struct Privates {
    names: Vec<String>,
    /// Each that the last iteration or section hands to its original, with that.
    last: Vec<(Lvalue, Lvalue)>,
    /// Each with its first value and its step.
    linear: Vec<(Lvalue, Value, Expr)>,
    /// Whether an original is both read at the start and written at the end.
    is_read_and_written: bool,
}

impl Privates {
    pub fn has(&self, name: &str) -> bool {
        self.names.iter().any(|it| it == name)
    }

    pub fn has_last(&self) -> bool {
        !self.last.is_empty()
    }

    /// Whether all threads must have started before any ends.
    pub fn needs_barrier(&self) -> bool {
        self.is_read_and_written
    }
}

impl<'a> Lowerer<'a> {
    /// Runs `build` where the names stand for the copies, and then combines those of the reductions.
    pub(super) fn with_privates(
        &mut self,
        it: &Construct<'a>,
        build: impl FnOnce(&mut Self, &Privates) -> Result<()>,
    ) -> Result<()> {
        self.in_block(it.body.span, |this| {
            this.note_advice(it)?;
            let privates = this.of_thread(|this| this.privatise(it))?;
            let mut reductions = Vec::<Reduction>::new();
            // Tasks have accumulators instead.
            let is_shared_out = !this.options.openmp_as_tasks;
            for clause in it.clauses.iter().filter(|it| it.name == "reduction" && is_shared_out) {
                for item in clause.operands {
                    reductions.push(this.begin_reduction(clause.modifiers, item, it.syntax)?);
                }
            }
            build(this, &privates)?;
            this.at_end_of(it, |this| this.end_reductions(it, &reductions))
        })
    }

    /// Runs `declare`, whose variables are a thread's. If each iteration has its own, their addresses must not show that.
    pub(super) fn of_thread<T>(&mut self, declare: impl FnOnce(&mut Self) -> T) -> T {
        let earlier = self.memory.object_count();
        let result = declare(self);
        if self.options.openmp_as_tasks {
            self.memory.keep_in_task(earlier);
        }
        result
    }

    fn privatise(&mut self, it: &Construct<'a>) -> Result<Privates> {
        if it.clauses.iter().any(|it| it.name == "lastprivate" && !it.modifiers.is_empty()) {
            return unmodelled("a conditional `lastprivate`");
        }
        let [mut private, mut first, last, linear] =
            ["private", "firstprivate", "lastprivate", "linear"].map(|name| it.listed(&[name]));
        match it.clause("default").map(|it| it.modifiers) {
            Some("private") => private.extend(self.unlisted_variables(it)),
            Some("firstprivate") => first.extend(self.unlisted_variables(it)),
            _ => {}
        }
        // A task has made these as it was created.
        first.retain(|_| it.leaves != ["task"]);
        let mut privates = Privates::default();
        for name in IndexSet::<&str>::from_iter([&private[..], &first, &last, &linear].concat()) {
            let [is_first, is_last, is_linear] =
                [&first, &last, &linear].map(|it| it.contains(&name));
            let original = self.identifier(name, it.syntax)?;
            let start = is_linear.then(|| self.linear_start(it, name, &original)).transpose()?;
            let copy = self.uninitialised(name, original.ty.clone(), it.syntax)?;
            if is_first {
                self.copy_whole(&original, &copy)?;
            }
            // Each task has a new copy, so none may change it.
            if is_first && self.options.openmp_as_tasks {
                let value = Location::Value(Box::new(self.read(&copy)?));
                self.bind(name, Entity::Local(copy.ty.clone(), value));
            }
            privates.is_read_and_written |= is_first && is_last || is_linear;
            privates.names.push(name.to_owned());
            privates.linear.extend(start.map(|(start, step)| (copy.clone(), start, step)));
            privates.last.extend((is_last || is_linear).then_some((copy, original)));
        }
        Ok(privates)
    }

    fn unlisted_variables(&self, it: &Construct<'a>) -> Vec<&'a str> {
        let listed =
            it.listed(&["shared", "private", "firstprivate", "lastprivate", "linear", "reduction"]);
        let is_variable = |name: &&str| match self.lookup(name) {
            Some(Entity::Local(ty, _) | Entity::Symbol(ty, _)) => {
                ty.as_function().is_none() && !ty.is_constant()
            }
            _ => false,
        };
        free_names(it)
            .into_iter()
            .filter(|it| !listed.contains(it))
            .filter(is_variable)
            .sorted()
            .collect()
    }

    fn linear_start(
        &mut self,
        it: &Construct<'a>,
        name: &str,
        original: &Lvalue,
    ) -> Result<(Value, Expr)> {
        let lists = |clause: &&seqc_c_syntax::Clause<'a>| {
            clause.name == "linear" && clause.list().iter().any(|it| variable_of(it) == Some(name))
        };
        let step = it
            .clauses
            .iter()
            .find(lists)
            .filter(|it| it.modifiers == ":")
            .and_then(|it| it.operands.last());
        let step = step.map_or(Ok(fold::number(1, &Int::LONG_LONG.ir())), |it| {
            self.operand_as(it, Int::LONG_LONG)
        })?;
        let start = self.read(original).and_then(|it| self.word(&it))?;
        Ok((Value::word(self.snapshot("start", start), &original.ty), self.snapshot("step", step)))
    }

    pub(super) fn set_linear(
        &mut self,
        privates: &Privates,
        iteration: &Expr,
        syntax: Syntax,
    ) -> Result<()> {
        for (copy, start, step) in &privates.linear {
            let value = self.after_trips(start.clone(), step, iteration, syntax)?;
            self.write(copy, value)?;
        }
        Ok(())
    }

    pub(super) fn copy_out(&mut self, privates: &Privates) -> Result<()> {
        privates.last.iter().try_for_each(|(copy, original)| self.copy_whole(copy, original))
    }

    pub(super) fn copy_whole(&mut self, from: &Lvalue, to: &Lvalue) -> Result<()> {
        self.each_element([from, to], |this, [from, to]| {
            this.read(from).and_then(|value| this.write(to, value)).map(drop)
        })
    }

    /// Runs `build` on two lvalues of one type, or if they are arrays on each pair of their innermost elements.
    pub(super) fn each_element(
        &mut self,
        pair: [&Lvalue; 2],
        build: impl FnOnce(&mut Self, [&Lvalue; 2]) -> Result<()>,
    ) -> Result<()> {
        let mut element: &CType = &pair[0].ty;
        while let Kind::Array(inner, _) = &element.kind {
            element = inner;
        }
        if !matches!(pair[0].ty.kind, Kind::Array(..)) {
            return build(self, pair);
        }
        let size = fold::cast(&self.size_of(&pair[0].ty)?, &COUNT);
        let length = fold::with(BinOp::Div, &size, self.target.size(element)?.max(1));
        let (length, mut result) = (self.snapshot("length", length), Ok(()));
        self.count(count(0), &length, |this, index| {
            let [one, other] = pair.map(|array| {
                let first =
                    Value { ty: element.clone().pointer(), name: None, ..this.address_of(array)? };
                let pointer = this.advance(
                    first,
                    Value::int(index.clone(), Int::LONG_LONG.with_sign(false)),
                    None,
                )?;
                this.pointee(pointer, array.syntax)
            });
            result = one.and_then(|one| build(this, [&one, &other?]));
        });
        result
    }
}
