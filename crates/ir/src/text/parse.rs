//! Reads declarations and statements.

use std::mem;

use rustc_hash::FxHashMap;

use super::parse_expr::{Variables, bindings, declaration, origin};
use super::syntax::{self, CLAIMS, Pair, ParseError, Parsed, Parts, Rule, meaning, number, string};
use crate::{
    Access, Block, Claim, CutKind, Expr, Label, Loop, LoopBound, Phrase, Proc, ProcId, Program,
    Scope, Show, Stmt, StmtKind, Tag, Var,
};

/// The program that `text` spells, with spans in `FileId(0)`. It is not validated.
pub fn parse(text: &str) -> Result<Program, ParseError> {
    let mut reader = Reader {
        program: Program::new(Vec::new(), Vec::new(), ProcId(0)),
        main: None,
        procs: FxHashMap::default(),
        variables: Variables::default(),
        labels: FxHashMap::default(),
        locals: Vec::new(),
    };
    let mut bodies = Vec::new();
    for item in Parts::of_program(text)? {
        match item.as_rule() {
            Rule::max_active => {
                reader.program.max_active = Some(number(&Parts::of(&item).required())?);
            }
            Rule::depth => {
                let depth = reader.variables.var(&Parts::of(&item).required())?;
                reader.program.atomic_depth = Some(depth);
            }
            Rule::address => {
                let mut parts = Parts::of(&item);
                let name = string(&parts.required());
                let mut next = || number(&parts.required());
                reader.program.addresses.add(name, next()?, next()?, next()?);
            }
            Rule::variables => {
                let globals = declaration(&item, Scope::Global)?;
                reader.variables.declare(&globals, &item)?;
                reader.program.globals.extend(globals);
            }
            Rule::proc => bodies.push(reader.signature(&item)?),
            _ => {}
        }
    }
    for (id, body) in reader.program.proc_ids().zip(&bodies) {
        reader.body(id, body)?;
    }
    let main = reader.main.or(reader.procs.get("main").copied());
    let main = main.ok_or_else(|| ParseError::new("there is no main procedure"))?;
    Ok(Program { main, ..reader.program })
}

struct Reader<'t> {
    program: Program,
    main: Option<ProcId>,
    procs: FxHashMap<&'t str, ProcId>,
    variables: Variables,
    labels: FxHashMap<&'t str, Label>,
    locals: Vec<Var>,
}

impl<'t> Reader<'t> {
    /// Declares a procedure, and leaves its body for when all are known.
    fn signature(&mut self, pair: &Pair<'t>) -> Parsed<Pair<'t>> {
        let mut parts = Parts::of(pair);
        let (id, origin) = (ProcId(self.program.procs.len()), origin(&mut parts));
        while let Some(role) = parts.optional(Rule::role) {
            match role.as_str() {
                "setup" => self.program.setup = Some(id),
                "monitor" => self.program.monitor = Some(id),
                _ => self.main = Some(id),
            }
        }
        let name = parts.required();
        if self.procs.insert(name.as_str(), id).is_some() {
            return Err(ParseError::at(&name, "this procedure is declared twice"));
        }
        self.program.add_proc(Proc {
            name: name.as_str().to_owned(),
            origin,
            span: Some(syntax::span(&name)),
            params: bindings(&parts.required())?,
            results: parts
                .optional(Rule::bindings)
                .map_or(Ok(Vec::new()), |list| bindings(&list))?,
            locals: Vec::new(),
            body: Block::new(),
        });
        Ok(parts.required())
    }

    fn body(&mut self, id: ProcId, pair: &Pair<'t>) -> Parsed<()> {
        self.labels.clear();
        self.variables.locals.clear();
        self.variables.declare(&self.program[id].params, pair)?;
        self.variables.declare(&self.program[id].results, pair)?;
        self.program[id].body = self.block(pair)?;
        self.program[id].locals = mem::take(&mut self.locals);
        Ok(())
    }

    fn block(&mut self, pair: &Pair<'t>) -> Parsed<Block> {
        let mut block = Block::new();
        for item in Parts::of(pair) {
            if item.as_rule() == Rule::variables {
                let locals = declaration(&item, Scope::Local)?;
                self.variables.declare(&locals, &item)?;
                self.locals.extend(locals);
            } else {
                block.push(self.stmt(&item)?);
            }
        }
        Ok(block)
    }

    fn stmt(&mut self, pair: &Pair<'t>) -> Parsed<Stmt> {
        let mut parts = Parts::of(pair);
        let mut span = syntax::span(pair);
        let variables = &mut self.variables;
        let kind = match pair.as_rule() {
            Rule::assign => {
                let place = variables.place(&parts.required())?;
                let value = variables.expr_of(&place.ty(), &parts.required())?;
                StmtKind::Assign(place, value)
            }
            Rule::havoc => {
                let var = variables.var(&parts.required())?;
                StmtKind::Havoc(var, parts.next().map(|range| syntax::range(&range)).transpose()?)
            }
            Rule::assume => StmtKind::Assume(variables.expr(&parts.required())?),
            Rule::assert => {
                StmtKind::Assert(variables.expr(&parts.required())?, claim(parts.next())?)
            }
            Rule::branch => {
                let cond = parts.required();
                span = span.to(syntax::span(&cond));
                let (cond, then) = (variables.expr(&cond)?, self.block(&parts.required())?);
                let otherwise = match parts.optional(Rule::branch) {
                    Some(branch) => vec![self.stmt(&branch)?],
                    None => self.optional_block(&mut parts)?,
                };
                StmtKind::If(cond, then, otherwise)
            }
            Rule::repeat => {
                let (head, cond) = (self.optional_block(&mut parts)?, parts.required());
                span = span.to(syntax::span(&cond));
                let (cond, bound) = (self.variables.expr(&cond)?, loop_bound(&mut parts)?);
                let body = self.block(&parts.required())?;
                StmtKind::Loop(Box::new(Loop { head, cond, body, bound }))
            }
            Rule::label => StmtKind::Label(self.label(&parts.required())),
            Rule::goto => StmtKind::Goto(self.label(&parts.required())),
            Rule::leave => StmtKind::Return,
            Rule::call => {
                let (results, proc, args) = self.invocation(parts)?;
                StmtKind::Call { proc, args, results }
            }
            Rule::record => StmtKind::Record(
                Tag(number(&parts.required())?),
                variables.expr(&parts.required())?,
            ),
            Rule::post => {
                let (mut handles, proc, args) = self.invocation(parts)?;
                if handles.len() > 1 {
                    return Err(ParseError::at(pair, "a post gives only one task"));
                }
                StmtKind::Post { proc, args, handle: handles.pop() }
            }
            Rule::switch_point => StmtKind::Yield,
            Rule::store => {
                let place = variables.place(&parts.required())?;
                let value = variables.expr_of(&place.ty(), &parts.required())?;
                StmtKind::Store(place, value)
            }
            Rule::fence => StmtKind::Fence,
            Rule::barrier => StmtKind::StoreBarrier,
            Rule::wait => StmtKind::Await(variables.expr(&parts.required())?),
            Rule::lock => StmtKind::Lock(variables.place(&parts.required())?),
            Rule::unlock => StmtKind::Unlock(variables.place(&parts.required())?),
            Rule::join => StmtKind::Join(variables.expr(&parts.required())?),
            Rule::atomic => StmtKind::Atomic(self.block(&parts.required())?),
            Rule::access => StmtKind::Access(Box::new(access(variables, parts)?)),
            Rule::show => StmtKind::Show(Box::new(show(variables, parts)?)),
            other => unreachable!("{other:?} is not a statement"),
        };
        Ok(Stmt { kind, span: Some(span) })
    }

    fn optional_block(&mut self, parts: &mut Parts<'t>) -> Parsed<Block> {
        parts.optional(Rule::block).map_or(Ok(Block::new()), |block| self.block(&block))
    }

    fn label(&mut self, name: &Pair<'t>) -> Label {
        self.labels.entry(name.as_str()).or_insert_with(|| Label::new(name.as_str())).clone()
    }

    /// `targets = name(arguments)`.
    fn invocation(&mut self, mut parts: Parts) -> Parsed<(Vec<Var>, ProcId, Vec<Expr>)> {
        let targets = Parts::of(&parts.required()).map(|name| self.variables.var(&name));
        let targets = targets.collect::<Parsed<_>>()?;
        let name = parts.required();
        let proc = self.procs.get(name.as_str());
        let proc = *proc.ok_or_else(|| ParseError::at(&name, "there is no such procedure"))?;
        let mut params = self.program[proc].params.iter();
        let args = Parts::of(&parts.required()).map(|arg| match params.next() {
            Some(param) => self.variables.expr_of(param.ty(), &arg),
            None => self.variables.expr(&arg),
        });
        Ok((targets, proc, args.collect::<Parsed<_>>()?))
    }
}

fn access(variables: &mut Variables, mut parts: Parts) -> Parsed<Access> {
    let extent = |pair: Pair| number(&Parts::of(&pair).required());
    Ok(Access {
        atomic: parts.optional(Rule::is_atomic).is_some(),
        writes: parts.required().as_str() == "write",
        object: number(&parts.required())?,
        keys: variables.exprs(&parts.required())?,
        extent: parts.optional(Rule::extent).map_or(Ok(1), extent)?,
        name: string(&parts.required()).into(),
        happens: parts.next().map_or(Ok(true.into()), |cond| variables.expr(&cond))?,
    })
}

fn show(variables: &mut Variables, mut parts: Parts) -> Parsed<Show> {
    let written = parts.required().as_str() == "write";
    let is_pointer = parts.optional(Rule::is_pointer).is_some();
    let text = string(&parts.required());
    let values =
        parts.optional(Rule::arguments).map_or(Ok(Vec::new()), |it| variables.exprs(&it))?;
    let is_indirect = parts.optional(Rule::is_indirect).is_some();
    let access = parts.optional(Rule::string).map_or(text.clone(), |it| string(&it)).into();
    let value = variables.expr(&parts.required())?;
    Ok(Show {
        name: Phrase { text: text.into(), values, access, is_indirect },
        value,
        is_pointer,
        written,
    })
}

fn claim(name: Option<Pair>) -> Parsed<Claim> {
    let Some(name) = name else { return Ok(Claim::Assertion) };
    if name.as_rule() == Rule::string {
        return Ok(Claim::Uncut(CutKind::unmodelled(&string(&name))));
    }
    meaning(&CLAIMS, name.as_str()).ok_or_else(|| ParseError::at(&name, "there is no such claim"))
}

fn loop_bound(parts: &mut Parts) -> Parsed<LoopBound> {
    let limit = |bound: Pair| number(&Parts::of(&bound).required());
    match (parts.optional(Rule::cut), parts.optional(Rule::proven)) {
        (Some(cut), _) => limit(cut).map(LoopBound::Cut),
        (_, Some(proven)) => limit(proven).map(LoopBound::Proven),
        _ => Ok(LoopBound::Open),
    }
}
