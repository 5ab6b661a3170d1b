//! Makes a procedure of each function that is called or whose address is taken.

use lang_c::ast::FunctionDefinition;
use seqc_c_memory::Address;
use seqc_ir::{Expr, Label, Origin, Proc, ProcId, Span, StmtKind, Var};

use super::emit::Body;
use super::lvalues::Location;
use super::scopes::{Entity, Frame, Scope};
use super::symbols::SymbolId;
use super::values::Value;
use super::{Job, Lowerer, Operand};
use crate::failure::{Result, invalid};
use crate::finish::Draft;

use crate::types::CType;

/// Functions whose names start so run in one step.
const ATOMIC_PREFIX: &str = "__VERIFIER_atomic_";

/// What `return` does.
pub struct Returns {
    pub ty: CType,
    /// One for each leaf of the result.
    pub vars: Vec<Var>,
    /// Where an inlined model ends.
    pub end: Option<Label>,
    /// Of each `return` so far.
    pub values: Vec<Value>,
}

/// The variables through which a procedure is called.
#[derive(Default)]
pub struct Interface {
    pub params: Vec<Var>,
    pub results: Vec<Var>,
}

impl<'a> Lowerer<'a> {
    pub(super) fn procedure(&mut self, id: SymbolId) -> Result<ProcId> {
        if let Some(proc) = self.symbols[id].proc {
            return Ok(proc);
        }
        // Only a function whose values can be passed gets one.
        let signature = self.symbols[id].signature()?;
        for ty in signature.params.iter().flatten().chain([&signature.result]) {
            self.target.leaves(ty)?;
        }
        let Some(span) = self.symbols[id].defined_at().or(self.body.b.span) else {
            return invalid(format!("`{}` has no body", self.symbols[id].name));
        };
        let proc = self.procs.reserve();
        self.symbols[id].proc = Some(proc);
        self.jobs.push_back(Job::Function(id, proc, span));
        Ok(proc)
    }

    pub(super) fn function_address(&mut self, id: SymbolId) -> Result<Address> {
        if self.is_unevaluated() {
            return Ok(self.dummy_address());
        }
        if let Some(address) = &self.symbols[id].address {
            return Ok(address.clone().into());
        }
        let proc = self.procedure(id)?;
        self.procs.thread_exit.addressed.push(proc);
        let address = self.memory.function(self.symbols[id].name, proc);
        Ok(self.symbols[id].address.insert(address).clone().into())
    }

    pub(super) fn function_job(&mut self, id: SymbolId, proc: ProcId, span: Span) {
        let name = self.symbols[id].name;
        let mut interface = Interface::default();
        let (body, _) = self.in_new_body(Some(span), |this| {
            this.attempt(|this| match this.symbols[id].user_body() {
                Some((unit, function)) => {
                    let frame = this.function_frame(name, unit, function, None);
                    this.in_frame(frame, |this| this.user_function(id, function, &mut interface))
                }
                None => {
                    this.in_frame(this.library_frame(span), |this| this.forward(id, &mut interface))
                }
            })
        });
        let origin =
            if self.symbols[id].user_body().is_some() { Origin::Source } else { Origin::Generated };
        self.procs.define(proc, draft(name, origin, span, interface, body));
    }

    /// For code that stands for the library at `span`, and has no text.
    pub(super) fn library_frame(&self, span: Span) -> Frame<'a> {
        self.file_frame(self.units.library(), Some(span))
    }

    pub(super) fn function_frame(
        &mut self,
        name: &'a str,
        unit: usize,
        function: &'a FunctionDefinition,
        call_site: Option<Span>,
    ) -> Frame<'a> {
        let (uses, scopes) = (self.units.name_uses(unit, function), vec![Scope::default()]);
        Frame { function: name, uses, scopes, ..self.file_frame(unit, call_site) }
    }

    fn user_function(
        &mut self,
        id: SymbolId,
        function: &'a FunctionDefinition,
        interface: &mut Interface,
    ) -> Result<()> {
        let ty = self.symbols[id].signature()?.result.clone();
        interface.results = self.vars_for("result", &ty)?;
        for result in &interface.results {
            // Thread functions often lack their `return`, and an arbitrary pointer may point anywhere.
            self.body.start_as(result, ty.is_pointer().then(|| Expr::zero(result.ty())));
        }
        let vars = interface.results.clone();
        self.frame.returns = Some(Returns { ty, vars, end: None, values: Vec::new() });
        self.definition_parameters(function, &mut |this, name, ty| {
            if let Some(name) = name.filter(|name| this.fits_register(name, &ty)) {
                let var = this.named_var(name, this.word_type(&ty));
                interface.params.push(var.clone());
                this.bind(name, Entity::Local(ty, Location::Register(var)));
                return Ok(());
            }
            let vars = this.vars_for(name.unwrap_or("unused"), &ty)?;
            interface.params.extend(vars.clone());
            this.hold_parameter(name, &ty, Value::from_vars(&vars, &ty), function)
        })?;
        self.body.epilogue.span = Some(self.closing_brace(function));
        self.function_body(function);
        Ok(())
    }

    /// Copies an argument to a variable of its own.
    pub(super) fn hold_parameter(
        &mut self,
        name: Option<&'a str>,
        ty: &CType,
        value: Value,
        function: &'a FunctionDefinition,
    ) -> Result<()> {
        let Some(name) = name else { return Ok(()) };
        let variable = self.automatic(name, ty.clone(), function.declarator.span)?;
        self.write(&variable, value).map(drop)
    }

    pub(super) fn function_body(&mut self, function: &'a FunctionDefinition) {
        let suffix = self.frame.function.strip_prefix(ATOMIC_PREFIX);
        if suffix.is_none_or(|suffix| ["begin", "end"].contains(&suffix)) {
            self.statement(&function.statement);
        } else {
            let (step, ()) = self.nested(|this| this.statement(&function.statement));
            self.b().push(StmtKind::Atomic(step.block));
        }
        self.report_missing_labels();
    }

    pub(super) fn closing_brace(&self, function: &FunctionDefinition) -> Span {
        let body = self.span(function.statement.span);
        let last = self.sources.text(body).chars().next_back().map_or(0, char::len_utf8);
        Span { start: body.end - last as u32, ..body }
    }

    /// The body of a procedure that stands for a function which is otherwise inlined.
    fn forward(&mut self, id: SymbolId, interface: &mut Interface) -> Result<()> {
        let declared = self.symbols[id].ty.as_function().filter(|it| it.params.is_some()).cloned();
        let signature = declared.map_or_else(|| self.symbols[id].signature(), Ok)?;
        let mut args = Vec::new();
        for ty in signature.params.iter().flatten() {
            let vars = self.vars_for("argument", ty)?;
            args.push(Value::from_vars(&vars, ty));
            interface.params.extend(vars);
        }
        interface.results = self.vars_for("result", &signature.result)?;
        let result = self.call_symbol(id, args, &signature.result)?;
        self.assign_leaves(&interface.results, &result)
    }

    pub(super) fn return_statement(&mut self, value: Option<Operand<'a>>) -> Result<()> {
        let value = value.map(|value| self.value(value)).transpose()?;
        let Some(Returns { ty, vars, end, .. }) = &self.frame.returns else {
            return invalid("`return` is outside any function");
        };
        let (ty, vars, end) = (ty.clone(), vars.clone(), end.clone());
        let value = match value.filter(|value| !value.ty.is_void()) {
            Some(value) => self.convert(value, &ty)?,
            None => self.placeholder(&ty),
        };
        let value = self.checked(value);
        if !self.body.reachable {
            return Ok(());
        }
        self.assign_leaves(&vars, &value)?;
        match (end, &mut self.frame.returns) {
            (Some(end), Some(returns)) => {
                returns.values.push(value);
                self.body.goto(&end);
            }
            _ => {
                self.b().leave();
                self.body.reachable = false;
            }
        }
        Ok(())
    }
}

pub fn draft(name: &str, origin: Origin, span: Span, interface: Interface, body: Body) -> Draft {
    let Body { b, prologue, epilogue, first_values, callees, exits_thread, .. } = body;
    let (prologue, body, epilogue) = (prologue.finish(), b.finish(), epilogue.finish());
    let proc = Proc {
        name: name.to_owned(),
        origin,
        span: Some(span),
        params: interface.params,
        results: interface.results,
        locals: [prologue.1, body.1, epilogue.1].concat(),
        body: body.0,
    };
    let (prologue, epilogue) = (prologue.0, epilogue.0);
    Draft { proc, prologue, epilogue, first_values, callees, exits_thread, starts_thread: false }
}
