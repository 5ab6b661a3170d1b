//! Writes a model out at a call of it.

use lang_c::ast::FunctionDefinition;
use seqc_ir::{Label, Stmt, StmtKind};

use super::conversions::is_flag;
use super::declarators::Declared;
use super::emit::Branch;
use super::functions::Returns;
use super::{Entity, Location, Lowerer, Repr, SymbolId, Syntax, Value};
use crate::failure::Result;

/// Of code that has no text. [`Lowerer::as_library`] gives it the span of the call.
pub const NO_SYNTAX: Syntax = Syntax { start: 0, end: 0 };

impl<'a> Lowerer<'a> {
    /// Runs `build` as if it were a model that is called here.
    pub fn as_library<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        self.in_frame(self.file_frame(self.units.library(), self.body.b.span), build)
    }

    pub fn inline(
        &mut self,
        id: SymbolId,
        model: &'a FunctionDefinition,
        args: Vec<Value>,
    ) -> Result<Value> {
        let ty = self.symbols[id].signature()?.result.clone();
        let mut args = args.into_iter();
        self.definition_parameters(model, &mut |this, param| {
            let arg = this.argument(args.next(), &param.ty)?;
            this.bind_argument(param, arg, model.declarator.span)
        })?;
        let (vars, end) = (self.vars_for("result", &ty)?, Label::new("return"));
        self.frame.returns = Some(Returns { ty, vars, end: Some(end.clone()), values: Vec::new() });
        let (code, ()) = self.nested(|this| this.function_body(model));
        self.finish_inlining(code, &end)
    }

    /// A parameter that never changes stands for its argument, so that all that is known of that folds.
    fn bind_argument(&mut self, param: Declared<'a>, mut arg: Value, at: Syntax) -> Result<()> {
        let is_fixed = |name: &&str| {
            self.fits_register(name, &param.ty) && !self.frame.uses.assigned.contains(name)
        };
        let Some(name) = param.name.filter(is_fixed) else {
            return self.hold_parameter(param, arg, at);
        };
        if let (false, Repr::Int(int)) = (is_flag(&arg), &mut arg.repr) {
            *int = self.materialize(name, int.clone());
        }
        self.bind(name, Entity::Local(param.ty, Location::Value(Box::new(arg))));
        Ok(())
    }

    fn finish_inlining(&mut self, mut code: Branch, end: &Label) -> Result<Value> {
        let mut returns = self.frame.returns.take().unwrap_or_default();
        let is_return = |last: &mut Stmt| matches!(&last.kind, StmtKind::Goto(to) if to == end);
        let ends_in_return = code.block.pop_if(is_return).is_some();
        code.reachable |= ends_in_return;
        if ends_in_return && returns.values.len() == 1 {
            code.block.truncate(code.block.len() - returns.vars.len());
            self.body.splice(code);
            return Ok(returns.values.remove(0));
        }
        self.body.splice(code);
        self.body.place_if_used(end);
        let Some(first) = returns.values.first() else { return Ok(self.placeholder(&returns.ty)) };
        returns.vars.iter().for_each(|var| _ = self.b().declare(var.clone()));
        let is_same =
            |other: &Value| other.as_const().is_some() && other.as_const() == first.as_const();
        let same = returns.values.iter().all(is_same).then(|| first.clone());
        Ok(same.unwrap_or_else(|| Value::from_vars(&returns.vars, &returns.ty)))
    }
}
