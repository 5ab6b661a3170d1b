//! CBMC's `__CPROVER_ASYNC_n:`, whose statement runs in a new thread, with copies of the locals.

use itertools::Itertools;
use lang_c::ast::Statement;
use lang_c::span::Node;
use lang_c::visit::Visit;
use seqc_c_memory::Address;
use seqc_ir::{Origin, Var};

use super::functions::Returns;
use super::lvalues::displaced;
use super::scopes::{Frame, Scope};
use super::{Entity, Location, Lowerer, Lvalue, Value};
use crate::failure::{Result, unmodelled};
use crate::name_uses::Mentions;
use crate::types::{CType, Kind};

const THREAD_NAME: &str = "async";
/// Of each copy, in the block of memory that carries them to the thread.
const ALIGNMENT: u64 = 16;

/// A local that the statement mentions.
struct Capture<'a> {
    name: &'a str,
    original: Lvalue,
    offset: u64,
}

impl Capture<'_> {
    fn within(&self, carrier: &Address) -> Lvalue {
        Lvalue {
            location: Location::Memory(displaced(carrier, self.offset)),
            ..self.original.clone()
        }
    }
}

impl<'a> Lowerer<'a> {
    pub fn run_asynchronously(&mut self, statement: &'a Node<Statement>) -> Result<()> {
        let (captures, size) = self.captures(statement)?;
        let size = Value::number(size, self.target.size_t());
        let carrier = self.call_named("__seqc_async_carrier", vec![size])?;
        let address = self.address(&carrier)?;
        for capture in &captures {
            self.copy_variable(&capture.original, &capture.within(&address))?;
        }

        let (frame, span) = (self.thread_frame(), self.span(statement.span));
        let body = self.body_of(span, |this| {
            this.in_frame(frame, |this| this.thread_of(statement, &captures))
        });
        let proc = self.procs.add(body.into_draft(THREAD_NAME, Origin::Source));
        self.procs.unwinding.addressed.push(proc);
        let start = Value::word(self.memory.function(THREAD_NAME, proc), &CType::void().pointer());
        self.call_named("__seqc_async_start", vec![start, carrier]).map(drop)
    }

    /// With the bytes that they take in all.
    fn captures(&mut self, statement: &'a Node<Statement>) -> Result<(Vec<Capture<'a>>, u64)> {
        let mut mentions = Mentions::default();
        mentions.visit_statement(&statement.node, &statement.span);
        let (mut captures, mut size) = (Vec::new(), 0);
        for name in mentions.0.into_iter().sorted() {
            let mut scopes = self.frame.scopes.iter().rev();
            let Some(Entity::Local(ty, location @ (Location::Register(_) | Location::Memory(_)))) =
                scopes.find_map(|scope| scope.names.get(name)).cloned()
            else {
                continue;
            };
            if ty.is_variably_modified() {
                return unmodelled("an array of variable length in an asynchronous statement");
            }
            let offset = size;
            size += self.target.size(&ty)?.next_multiple_of(ALIGNMENT);
            let original = Lvalue::new(ty, location, None, statement.span);
            captures.push(Capture { name, original, offset });
        }
        Ok((captures, size))
    }

    /// It sees the same names, but no jump leaves it.
    fn thread_frame(&self) -> Frame<'a> {
        let Frame { unit, function, uses, scopes, .. } = &self.frame;
        let scopes = scopes.iter().cloned().chain([Scope::default()]).collect();
        let (uses, returns) = (uses.clone(), Some(Returns::default()));
        Frame { unit: *unit, function, uses, scopes, returns, ..Frame::default() }
    }

    fn thread_of(
        &mut self,
        statement: &'a Node<Statement>,
        captures: &[Capture<'a>],
    ) -> Result<()> {
        let param = Var::local("carrier", self.memory.pointer_type());
        let (carrier, syntax) = (param.get(), statement.span);
        self.body.params.push(param);
        for capture in captures {
            let copy = self.automatic(capture.name, capture.original.ty.clone(), syntax)?;
            self.copy_variable(&capture.within(&carrier.clone().into()), &copy)?;
        }
        self.call_named(
            "__seqc_async_begin",
            vec![Value::word(carrier, &CType::void().pointer())],
        )?;
        self.substatement(statement);
        self.report_missing_labels();
        Ok(())
    }

    fn copy_variable(&mut self, from: &Lvalue, to: &Lvalue) -> Result<()> {
        if !matches!(from.ty.kind, Kind::Array(..)) {
            return self.read(from).and_then(|value| self.write(to, value)).map(drop);
        }
        let leaves = self.target.leaves(&from.ty)?;
        self.load(from, &leaves).and_then(|words| self.store(to, &leaves, words))
    }
}
