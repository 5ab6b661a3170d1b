//! Declarations. A global one is defined when it is first needed, so they may come in any order.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use seqc_ir::{Diagnostic, Expr, Origin, Scope, Span, StmtKind, Var};

use super::frame::{Frame, havoc};
use super::names::Kind;
use super::{Binding, Lowerer, Value};
use crate::cp::ast::{self, Decl, Name};
use crate::cp::types::{Part, Ty};
use crate::errors::{Fallible, Reported, quote};

/// The global names of one kind, each with its declaration `D` and, in time, its meaning `T`.
pub struct Table<'a, D, T>(IndexMap<&'a str, Definition<'a, D, T>, FxBuildHasher>);

struct Definition<'a, D, T> {
    name: Name<'a>,
    decl: &'a D,
    state: State<T>,
}

enum State<T> {
    Waiting,
    InProgress,
    Done(Fallible<T>),
}

impl<D, T> Default for Table<'_, D, T> {
    fn default() -> Self {
        Table(IndexMap::default())
    }
}

impl<'a, D, T> Table<'a, D, T> {
    /// Gives the place of an earlier declaration of the name, if there is one.
    fn declare(&mut self, name: Name<'a>, decl: &'a D) -> Option<Span> {
        let first = self.0.get(name.text).map(|first| first.name.span);
        self.0.entry(name.text).or_insert(Definition { name, decl, state: State::Waiting });
        first
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// The declaration of a name, and how many come before it.
    pub fn get(&self, name: &str) -> Option<(&'a D, usize)> {
        self.0.get_full(name).map(|(rank, _, definition)| (definition.decl, rank))
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.0.keys().copied()
    }
}

/// A variable of the source, as one for each part of its type.
pub fn variables(name: &str, ty: &Ty, scope: Scope) -> Vec<Var> {
    // Cut, because an absurdly long name would be repeated for every part.
    let name = &name[..name.len().min(1000)];
    let var = |part: Part| Var::new([name, &part.suffix].concat(), part.ty, scope, Origin::Source);
    ty.parts().into_iter().map(var).collect()
}

impl<'a> Lowerer<'a> {
    pub fn declare_globals(&mut self, decls: &'a [Decl<'a>]) {
        let mut clashes = Vec::new();
        for decl in decls {
            match decl {
                Decl::Variables(group) => {
                    let declare = |&name| (name, self.values.declare(name, group));
                    clashes.extend(group.names.iter().map(declare));
                }
                Decl::Type(name, ty) => clashes.push((*name, self.types.declare(*name, ty))),
                Decl::Func(func) => clashes.push((func.name, self.funcs.declare(func.name, func))),
                Decl::Proc(proc) => clashes.push((proc.name, self.procs.declare(proc.name, proc))),
                Decl::Invariant(_) => {}
            }
            for (name, first) in clashes.drain(..) {
                if let Some(first) = first {
                    self.duplicate(name, first);
                }
            }
        }
    }

    /// Defines even what nothing uses, so that it is checked.
    pub fn define_globals(&mut self, decls: &'a [Decl<'a>]) {
        for decl in decls {
            match decl {
                Decl::Variables(group) => {
                    group.names.iter().for_each(|&name| _ = self.lookup(name));
                    _ = self.guard(group);
                }
                Decl::Type(name, _) => _ = self.named_type(*name),
                Decl::Func(func) => _ = self.func(func.name),
                Decl::Proc(_) | Decl::Invariant(_) => {}
            }
        }
    }

    /// The meaning of a global name, if it is in the table. `define` gives it the first time, and
    /// what that emits goes to the set-up.
    pub fn resolve<D, T: Clone>(
        &mut self,
        name: Name<'a>,
        table: for<'s> fn(&'s mut Self) -> &'s mut Table<'a, D, T>,
        define: fn(&mut Self, Name<'a>, &'a D) -> Fallible<T>,
    ) -> Option<Fallible<T>> {
        let definition = table(self).0.get_mut(name.text)?;
        let (declared, decl) = (definition.name, definition.decl);
        match &definition.state {
            State::Done(meaning) => return Some(meaning.clone()),
            State::InProgress => return Some(Err(self.cycle(name, declared.span))),
            State::Waiting => definition.state = State::InProgress,
        }
        let (meaning, (block, locals)) = self.in_frame(Frame::default(), |this| {
            this.nested(name.span, |this| {
                this.step(declared.span, |this| define(this, declared, decl))
            })
        });
        self.setup.0.extend(block);
        self.setup.1.extend(locals);
        table(self).0.get_mut(name.text)?.state = State::Done(meaning.clone());
        Some(meaning)
    }

    fn cycle(&mut self, name: Name, declared: Span) -> Reported {
        let message = format!("{} is defined in terms of itself", quote(name.text));
        let error = Diagnostic::error(message).at(name.span).label(declared, "declared here");
        let is_func = self.funcs.get(name.text).is_some_and(|(func, _)| func.name.span == declared);
        self.report(if is_func {
            error.help("a `func` cannot recurse, but a `proc` can")
        } else {
            error
        })
    }

    pub fn named_type(&mut self, name: Name<'a>) -> Fallible<Ty> {
        let define = |this: &mut Self, name: Name, definition: &'a Option<_>| match definition {
            Some(ty) => this.ty(ty),
            None => Ok(Ty::Uninterpreted(name.text.into())),
        };
        let declared = self.resolve(name, |this| &mut this.types, define);
        declared
            .or_else(|| Ty::builtin(name.text).map(Ok))
            .unwrap_or_else(|| Err(self.undeclared(Kind::Type, name)))
    }

    /// The variable, constant or parameter with this name.
    pub fn lookup(&mut self, name: Name<'a>) -> Fallible<Binding> {
        if let Some((_, local)) = self.frame.scope.get(name.text) {
            return local.clone();
        }
        self.resolve(name, |this| &mut this.values, Self::define_global)
            .unwrap_or_else(|| Err(self.undeclared(Kind::Variable, name)))
    }

    fn define_global(
        &mut self,
        name: Name<'a>,
        group: &'a ast::Variables<'a>,
    ) -> Fallible<Binding> {
        let (binding, havocs) = self.define_variable(name, group, Scope::Global)?;
        self.frame.block.extend(havocs);
        Ok(binding)
    }

    /// Declares a variable or constant and emits its initialisation. If it starts arbitrary, the
    /// `Havoc`s are returned instead.
    pub fn define_variable(
        &mut self,
        name: Name<'a>,
        group: &'a ast::Variables<'a>,
        scope: Scope,
    ) -> Fallible<(Binding, seqc_ir::Block)> {
        let ty = if group.mutable { self.ty(&group.ty)? } else { self.value_type(&group.ty)? };
        let Some(value) = &group.value else {
            return Ok(self.uninitialised(name, &ty, group.mutable, scope));
        };
        if ty.has_mutex() {
            return Err(self.error("a mutex starts free, and takes no initial value", value.span));
        }
        self.step(group.span, |this| {
            let parts = this.check(value, &ty)?;
            if !group.mutable && parts.iter().all(|part| part.as_const().is_some()) {
                let value = Value { ty, parts };
                return Ok((Binding { value, mutable: false, span: name.span }, Vec::new()));
            }
            let vars = this.declare(name, &ty, scope);
            this.assign(vars.iter().map(Into::into).collect(), parts);
            Ok((Binding::new(name, &ty, &vars, group.mutable), Vec::new()))
        })
    }

    /// Declares a variable whose mutexes start free. The `Havoc`s for its other parts are returned.
    pub fn uninitialised(
        &mut self,
        name: Name,
        ty: &Ty,
        mutable: bool,
        scope: Scope,
    ) -> (Binding, seqc_ir::Block) {
        let (vars, mut havocs) = (self.declare(name, ty, scope), Vec::new());
        for (var, part) in vars.iter().zip(ty.parts()) {
            if part.is_mutex {
                self.emit_at(name.span, StmtKind::Assign(var.into(), Expr::zero(var.ty())));
            } else {
                havocs.push(havoc(var, &part, name.span));
            }
        }
        (Binding::new(name, ty, &vars, mutable), havocs)
    }

    fn declare(&mut self, name: Name, ty: &Ty, scope: Scope) -> Vec<Var> {
        let vars = variables(name.text, ty, scope);
        match scope {
            Scope::Global | Scope::Task => self.globals.extend_from_slice(&vars),
            Scope::Local => self.frame.locals.extend_from_slice(&vars),
        }
        vars
    }

    /// Brings a name into the local scope, which must not have it yet.
    pub fn bind(&mut self, name: Name<'a>, binding: Fallible<Binding>) {
        if let Some((first, _)) = self.frame.scope.insert(name.text, (name.span, binding)) {
            let unclear = Err(self.duplicate(name, first));
            self.frame.scope.insert(name.text, (first, unclear));
        }
    }
}
