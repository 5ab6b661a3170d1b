//! Constants, uninterpreted functions and axioms.
//!
//! A constant is an arbitrary global, and a function an arbitrary map. The set-up assumes the axioms that it can
//! state. Only those count that a chain of shared symbols ties to the program.

use indexmap::{IndexMap, IndexSet};
use seqc_ir::{
    BinOp, Block, Builder, Diagnostic, Expr, Mention, Origin, Scope, Span, Symbol, Type, Var,
};

use super::Lowerer;
use super::axioms::{builtin_name, mentioned, naked_variables};
use super::builtins::is_modelled;
use super::expr::Names;
use crate::Name;
use crate::boogie::ast::{self, Constant, ExprKind, Function, Variable};
use crate::errors::Fallible;

/// With more unique constants of one type, numbering them is shorter than comparing each pair.
const MAX_COMPARED: usize = 8;

/// Something that constrains symbols.
struct Fact<'a> {
    symbols: IndexSet<&'a str>,
    /// `None` if the IR cannot state it.
    claim: Option<&'a ast::Expr<'a>>,
    span: Span,
}

impl<'a> Lowerer<'a> {
    pub(super) fn constant(&mut self, variable: &'a Variable<'a>) -> Fallible<Var> {
        if let Some(var) = self.globals.get(variable.name.text) {
            return Ok(var.clone());
        }
        self.refuse_several_keys(&variable.ty)?;
        let var = self.variable(variable, Scope::Global)?;
        self.relevant.insert(variable.name.text);
        self.theory.symbols.insert(var.clone(), Symbol { name: variable.name.span, arity: None });
        Ok(self.make_arbitrary(variable.name.text.to_owned(), var))
    }

    pub(super) fn uninterpreted(&mut self, function: &'a Function, call: Span) -> Fallible<Var> {
        let (name, key) = (function.name.text, format!("{}(", function.name.text));
        if let Some(var) = self.globals.get(&key) {
            return Ok(var.clone());
        }
        self.refuse_several_keys(&function.result)?;
        let mut ty = self.ty(&function.result)?;
        for param in function.params.iter().rev() {
            let key = self.ty(&param.ty)?;
            if !key.is_scalar() {
                return Err(self.unsupported("a function without a body that takes a map", call));
            }
            ty = Type::map(key, ty);
        }
        let var = Var::new(name, ty, Scope::Global, Origin::Source);
        self.relevant.insert(name);
        let symbol = Symbol { name: function.name.span, arity: Some(function.params.len()) };
        self.theory.symbols.insert(var.clone(), symbol);
        Ok(self.make_arbitrary(key, var))
    }

    /// Completes the theory, and returns what the set-up assumes of it.
    pub(super) fn state_theory(&mut self) -> Fallible<Block> {
        self.names = Names::default();
        let (facts, mut b) = (self.facts(), Builder::default());
        let mut groups: Vec<IndexSet<&str>> =
            self.unique_groups().iter().map(|it| self.symbols_of(it)).collect();
        let mut by_symbol: IndexMap<&str, Vec<usize>> = IndexMap::new();
        for (position, fact) in facts.iter().enumerate() {
            fact.symbols.iter().for_each(|it| by_symbol.entry(it).or_default().push(position));
        }
        let is_about_nothing =
            |&at: &usize| facts[at].symbols.is_empty() && facts[at].claim.is_some();
        let mut tied: IndexSet<usize> = (0..facts.len()).filter(is_about_nothing).collect();
        let mut next = 0;
        while let Some(&symbol) = self.relevant.get_index(next) {
            for &position in by_symbol.get(symbol).into_iter().flatten() {
                if tied.insert(position) {
                    self.relevant.extend(&facts[position].symbols);
                }
            }
            self.relevant.extend(groups.extract_if(.., |group| group.contains(symbol)).flatten());
            next += 1;
            seqc_ir::checkpoint();
        }

        tied.sort_unstable();
        for Fact { claim, span, .. } in tied.into_iter().map(|position| &facts[position]) {
            b.span = Some(*span);
            match claim {
                Some(claim) => b.assume(self.condition(claim)?),
                None => self.theory.unstated.push(*span),
            }
        }
        self.assume_unique(&mut b)?;
        self.refuse_finite_types()?;
        self.cite_declarations();
        Ok(b.finish().0)
    }

    fn facts(&self) -> Vec<Fact<'a>> {
        let (file, index) = (self.file, self.index);
        let is_symbol = |name: &&str| {
            let is_open = |function: &&Function| !builtin_name(function).is_some_and(is_modelled);
            !index.definitions.contains_key(name)
                && (index.constants.contains_key(name)
                    || index.functions.get(name).is_some_and(is_open))
        };
        let defining: IndexSet<Span> = index.definitions.values().map(|it| it.span).collect();
        let mut facts = Vec::new();
        for axiom in file.axioms.iter().filter(|axiom| !defining.contains(&axiom.span)) {
            let names = mentioned(&axiom.claim, &index.definitions);
            let bodies =
                names.iter().filter_map(|name| index.definitions.get(name)).map(|it| it.body);
            let mut parts = bodies.chain([&axiom.claim]).flat_map(ast::Expr::parts);
            let mut functions = names.iter().filter_map(|name| index.functions.get(name));
            let is_plain = !parts.any(|part| matches!(part.kind, ExprKind::Binder(..)))
                && functions.all(|it| self.is_first_order(it));
            let symbols = names.into_iter().filter(is_symbol).collect();
            facts.push(Fact { symbols, claim: is_plain.then_some(&axiom.claim), span: axiom.span });
        }
        // What recurses, or is built into the solver alone.
        for function in file.functions.iter().filter(|it| is_symbol(&it.name.text)) {
            if function.body.is_some() || builtin_name(function).is_some() {
                let used =
                    function.body.iter().flat_map(|body| mentioned(body, &index.definitions));
                let symbols = used.filter(is_symbol).chain([function.name.text]).collect();
                facts.push(Fact { symbols, claim: None, span: function.span });
            }
        }
        facts
    }

    fn is_first_order(&self, function: &Function) -> bool {
        let is_scalar = |ty: &ast::Type| matches!(self.unaliased(ty), ast::Type::Named(..));
        !function.is_polymorphic && function.params.iter().all(|param| is_scalar(&param.ty))
    }

    fn assume_unique(&mut self, b: &mut Builder) -> Fallible<()> {
        for group in self.unique_groups() {
            if self.symbols_of(&group).is_disjoint(&self.relevant) {
                continue;
            }
            let values = group.iter().map(|&it| self.named(it)).collect::<Fallible<Vec<_>>>()?;
            let numbers = (values.len() > MAX_COMPARED && values[0].ty().is_scalar()).then(|| {
                let ty = Type::map(values[0].ty().clone(), Type::Index(values.len() as u32));
                let var = Var::new("unique", ty, Scope::Global, Origin::Generated);
                self.make_arbitrary(format!("unique {}", group[0].text), var)
            });
            for (position, value) in values.iter().enumerate() {
                b.span = Some(group[position].span);
                if let Some(numbers) = &numbers {
                    let number = numbers.get().at(value);
                    b.assume(number.equals(Expr::constant(position as u32, number.ty())));
                } else {
                    values[..position].iter().for_each(|it| b.assume(value.binary(BinOp::Ne, it)));
                }
            }
        }
        Ok(())
    }

    /// The unique constants of each type.
    fn unique_groups(&self) -> Vec<Vec<Name<'a>>> {
        let mut groups: IndexMap<String, Vec<Name>> = IndexMap::new();
        for Constant { variable, .. } in self.file.constants.iter().filter(|it| it.is_unique) {
            groups.entry(self.type_key(&variable.ty)).or_default().push(variable.name);
        }
        groups.into_values().filter(|group| group.len() > 1).collect()
    }

    /// The symbols that the values of these constants depend on.
    fn symbols_of(&self, constants: &[Name<'a>]) -> IndexSet<&'a str> {
        let definitions = &self.index.definitions;
        let symbols = |name: &Name<'a>| match definitions.get(name.text) {
            Some(definition) => mentioned(definition.body, definitions),
            None => IndexSet::from([name.text]),
        };
        constants.iter().flat_map(symbols).collect()
    }

    /// An uninterpreted type becomes `int`, which is exact only if it may be infinite.
    fn refuse_finite_types(&mut self) -> Fallible<()> {
        let (axioms, functions) = (self.file.axioms.iter(), self.file.functions.iter());
        let claims = axioms.map(|it| &it.claim).chain(functions.filter_map(|it| it.body.as_ref()));
        for variable in claims.flat_map(naked_variables) {
            if let ast::Type::Named(ty, _) = self.unaliased(&variable.ty)
                && self.modelled_types.contains(ty.text)
            {
                let message = format!("this may leave the type {ty} with finitely many values");
                let remark = "it is quantified, and compared as it is";
                let synonym = format!("type {} = int;", ty.text);
                let help =
                    format!("seqc takes the type to be infinite; if it is, write `{synonym}`");
                let error = Diagnostic::error(message).label(variable.name.span, remark);
                self.errors.report(error.help(help));
            }
        }
        self.errors.none()
    }

    fn cite_declarations(&mut self) {
        let (file, index, theory) = (self.file, self.index, &mut self.theory);
        theory.declarations.clone_from(&file.theory);
        let is_declared = |Name { text, .. }: &&Name| {
            index.types.contains_key(text)
                || index.constants.contains_key(text)
                || index.functions.contains_key(text)
        };
        let names = file.theory_names.iter().filter(is_declared);
        theory.mentions.extend(names.map(|name| (name.span, Mention::Name)));
        let sorts = self.modelled_types.iter().map(|name| index.types[name]);
        theory.mentions.extend(sorts.map(|it| (it.rest, Mention::IntSortParams(it.params.len()))));
    }
}
