//! Reductions among tasks. Integers that are only accumulated have one result in any order, so the tasks update a total, which
//! is no race. Any other result depends on how the work is shared out, and is taken to be arbitrary.

use seqc_c_syntax::Construct;
use seqc_ir::{BinOp, Expr, Origin, Scope, Type, Var, fold};

use super::super::reductions::{Operator, operator};
use super::super::regions::Imports;
use super::class::refuse;
use crate::failure::Result;
use crate::lower::intrinsics::running_task;
use crate::lower::{Lowerer, Lvalue, Operand, Value};
use crate::name_uses::as_name;

pub struct Accumulator<'a> {
    /// The operator as the clause has it, and the variable.
    item: (&'a str, Operand<'a>),
    original: Lvalue,
    /// Whether what a thread has gathered so far may change what else an iteration does.
    is_consulted: bool,
    /// If the result is exact: the operator, and a map from the task that waits to the total.
    total: Option<(BinOp, Var)>,
}

fn items<'a>(it: &Construct<'a>) -> Vec<(&'a str, Operand<'a>)> {
    let clauses = it.clauses.iter().filter(|it| it.name == "reduction");
    clauses.flat_map(|it| it.operands.iter().map(|item| (it.modifiers, item))).collect()
}

impl<'a> Lowerer<'a> {
    pub(super) fn accumulators(&mut self, it: &Construct<'a>) -> Result<Vec<Accumulator<'a>>> {
        items(it).into_iter().map(|item| self.accumulator(it, item)).collect()
    }

    fn accumulator(
        &mut self,
        it: &Construct<'a>,
        item @ (symbol, variable): (&'a str, Operand<'a>),
    ) -> Result<Accumulator<'a>> {
        let Some(name) = as_name(variable) else { return refuse("a reduction on an array") };
        let original = self.identifier(name, it.syntax)?;
        if original.ty.is_aggregate() {
            return refuse("a reduction on an array");
        }
        let is_only_accumulated =
            self.reduction_operator(it, name) == Some(&symbol.replace('-', "+"));
        let is_integer = original.ty.as_int().is_some() && !original.ty.is_bool();
        let total = match operator(symbol)? {
            operator @ Operator::Arithmetic(op) if is_only_accumulated && is_integer => {
                let identity = self.identity(operator, &original.ty, it.syntax)?;
                let identity = self.word_as(identity, original.ty.clone())?;
                let totals = self.add_totals(name, identity.ty());
                self.b().assign(totals.at(running_task()), identity);
                Some((op, totals))
            }
            _ => None,
        };
        let is_consulted = !is_only_accumulated && !self.is_only_extreme(it, name);
        Ok(Accumulator { item, original, is_consulted, total })
    }

    fn add_totals(&mut self, name: &str, ty: &Type) -> Var {
        let ty = Type::map(Type::Task, ty.clone());
        let totals = Var::new(format!("{name}.total"), ty, Scope::Global, Origin::Generated);
        self.startup.statics.clear(&totals);
        self.procs.columns.push(totals.clone());
        self.procs.structure.state.insert(totals.clone());
        totals
    }

    /// Runs `build` where the names stand for a task's copies.
    pub(super) fn accumulating(
        &mut self,
        it: &Construct<'a>,
        accumulators: &mut [Accumulator<'a>],
        imports: &mut Imports,
        build: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let mut copies = Vec::new();
        for Accumulator { item: (symbol, variable), is_consulted, .. } in &*accumulators {
            let copy =
                self.of_thread(|this| this.begin_reduction(symbol, variable, it.syntax))?.copy;
            if *is_consulted {
                let so_far = self.arbitrary(&copy.ty);
                self.write(&copy, so_far)?;
            }
            copies.push(copy);
        }
        let earlier = self.openmp.truncations;
        build(self)?;
        for (Accumulator { total, .. }, copy) in accumulators.iter_mut().zip(&copies) {
            // What is added may have been a fraction.
            total.take_if(|_| self.openmp.truncations > earlier);
            let Some((op, totals)) = total else { continue };
            self.at_end_of(it, |this| {
                let own: Expr = this.read(copy).and_then(|it| this.word(&it))?;
                let total = totals.at(imports.import(&running_task()));
                this.b().assign(total.clone(), fold::binary(*op, &total.get(), &own));
                Ok(())
            })?;
        }
        Ok(())
    }

    /// A thread that gets no work updates the originals too, and may race in that.
    pub(super) fn combine_nothing(&mut self, it: &Construct<'a>) -> Result<()> {
        items(it).into_iter().filter_map(|(_, item)| as_name(item)).try_for_each(|name| {
            let original = self.identifier(name, it.syntax)?;
            self.copy_whole(&original, &original)
        })
    }

    pub(super) fn store_result(&mut self, it: &Accumulator<'a>) -> Result<()> {
        let Accumulator { original, total, .. } = it;
        let result = match total {
            Some((op, totals)) => {
                let old = self.read(original).and_then(|it| self.word(&it))?;
                Value::word(fold::binary(*op, &old, &totals.at(running_task()).get()), &original.ty)
            }
            None => {
                let what = "the result of the reduction".to_owned();
                self.findings.leave_open(self.span(original.syntax), what);
                self.arbitrary(&original.ty)
            }
        };
        self.write(original, result).map(drop)
    }
}
