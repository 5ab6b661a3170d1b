//! Writes a model out at a call of it.

use lang_c::ast::FunctionDefinition;
use seqc_ir::{Label, Stmt, StmtKind};

use super::Lowerer;
use super::conversions::is_flag;
use super::emit::Branch;
use super::functions::Returns;
use super::lvalues::Location;
use super::scopes::Entity;
use super::symbols::SymbolId;
use super::values::{Repr, Value};
use crate::failure::Result;
use crate::types::CType;

impl<'a> Lowerer<'a> {
    pub(super) fn inline(
        &mut self,
        id: SymbolId,

        model: &'a FunctionDefinition,
        args: Vec<Value>,
    ) -> Result<Value> {
        let ty = self.symbols[id].signature()?.result.clone();
        let (name, library) = (self.symbols[id].name, self.units.library());
        let frame = self.function_frame(name, library, model, self.body.b.span);
        self.in_frame(frame, |this| {
            let mut args = args.into_iter();
            this.definition_parameters(model, &mut |this, name, ty| {
                let arg = this.argument(args.next(), &ty)?;
                this.bind_argument(name, ty, arg, model)
            })?;
            let (vars, end) = (this.vars_for("result", &ty)?, Label::new("return"));
            this.frame.returns =
                Some(Returns { ty, vars, end: Some(end.clone()), values: Vec::new() });
            let (code, ()) = this.nested(|this| this.function_body(model));
            match this.frame.returns.take() {
                Some(returns) => this.finish_inlining(code, returns, &end),
                None => Ok(Value::void()),
            }
        })
    }

    /// A parameter that never changes stands for its argument, so that all that is known of that folds.
    fn bind_argument(
        &mut self,
        name: Option<&'a str>,
        ty: CType,
        mut arg: Value,
        model: &'a FunctionDefinition,
    ) -> Result<()> {
        let is_fixed =
            |name: &&str| self.fits_register(name, &ty) && !self.frame.uses.assigned.contains(name);
        let Some(name) = name.filter(is_fixed) else {
            return self.hold_parameter(name, &ty, arg, model);
        };
        if let (false, Repr::Int(int)) = (is_flag(&arg), &mut arg.repr) {
            *int = self.materialize(name, int.clone());
        }
        self.bind(name, Entity::Local(ty, Location::Value(Box::new(arg))));
        Ok(())
    }

    fn finish_inlining(
        &mut self,
        mut code: Branch,
        mut returns: Returns,
        end: &Label,
    ) -> Result<Value> {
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
        Ok(if returns.values.iter().all(is_same) {
            first.clone()
        } else {
            Value::from_vars(&returns.vars, &returns.ty)
        })
    }
}
