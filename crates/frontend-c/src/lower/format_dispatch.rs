//! Finds the text of a format.
//!
//! One that is not written in the call is most often a literal all the same, which a logger has passed on. So the
//! call goes to a procedure with a case for each literal of the program, of which the analysis of memory keeps those
//! that get there. Only a format that the program computes is left to a model that loops over it.

use itertools::Itertools;
use seqc_c_memory::Addresses;
use seqc_ir::{Expr, Label, Origin, ProcId, Span, StmtKind, Var};

use super::formatting::{Output, int};
use super::{Lowerer, RawCall, Repr, Value};
use crate::failure::Result;
use crate::formats;
use crate::types::{CType, Int};

/// With more cases that write text, a loop over the format is the smaller program.
const MAX_CASES: usize = 100;

/// What is done with a format. Each is an intrinsic.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    Read,
    Print,
    PrintTime,
    Scan,
}

impl Task {
    /// The models for a format that is computed, and for a literal without a case.
    fn models(self) -> (&'static str, &'static str) {
        match self {
            Task::Read => ("__seqc_read_computed_format", "__seqc_read_plain_format"),
            Task::Print => ("__seqc_put_computed_format", "__seqc_put_plain_format"),
            Task::PrintTime => ("__seqc_put_computed_time", "__seqc_put_plain_format"),
            Task::Scan => ("__seqc_scan_computed_format", "__seqc_scan_computed_format"),
        }
    }
}

/// The buffer, its size, the length so far, the format, and the arguments or the time. Not all tasks use all.
type Operands = [Value; 5];

/// A procedure that gets its body once all literals are known.
pub struct Dispatcher {
    proc: ProcId,
    task: Task,
    params: Vec<Var>,
    operands: Operands,
    span: Span,
}

impl<'a> Lowerer<'a> {
    pub fn format_intrinsic(&mut self, task: Task, call: RawCall<'a>) -> Result<Value> {
        let (pointer, size) = (CType::void().pointer(), CType::from(self.target.size_t()));
        let mut operands: Operands = std::array::from_fn(|_| int(0));
        for (at, ty) in [&pointer, &size, &size, &pointer, &pointer].into_iter().enumerate() {
            operands[at] = self.value(call.operand(at)?).and_then(|it| self.convert(it, ty))?;
        }
        match &operands[3].repr {
            Repr::Text(format) => self.expand(task, &formats::bytes(format), &operands),
            _ => self.call_dispatcher(task, operands, self.span(call.syntax)),
        }
    }

    fn expand(&mut self, task: Task, format: &[u8], operands: &Operands) -> Result<Value> {
        let [buffer, size, length, _, rest] = operands.clone();
        match task {
            Task::Read => self.read_strings(format, &rest).map(|()| length),
            Task::Print => self.format_text(Output { buffer, size, length }, format, &rest),
            Task::PrintTime => self.format_time(Output { buffer, size, length }, format, &rest),
            Task::Scan => self.scan(&buffer, format, &rest),
        }
    }

    fn call_dispatcher(&mut self, task: Task, mut operands: Operands, span: Span) -> Result<Value> {
        let (mut params, mut args) = (Vec::new(), Vec::new());
        for operand in operands.iter_mut().filter(|it| it.as_const().is_none()) {
            let param = Var::local("operand", self.word_type(&operand.ty));
            args.push(self.word(operand)?);
            *operand = Value::word(param.get(), &operand.ty);
            params.push(param);
        }
        // Until then it does nothing, which is all that the search for a thread's exits has to know.
        let empty = self.body_of(span, |_| Ok(()));
        let proc = self.procs.add(empty.into_draft("format", Origin::Generated));
        self.dispatchers.push(Dispatcher { proc, task, params, operands, span });
        let result = self.b().local("formatted", Int::INT.ir());
        self.b().push(StmtKind::Call { proc, args, results: vec![result.clone()] });
        self.after_call(Some(proc));
        Ok(Value::int(result.get(), Int::INT))
    }

    /// It must come after all of the user's code.
    pub fn define_dispatchers(&mut self) {
        let mut formats = std::mem::take(&mut self.objects.literals);
        formats.retain(|(_, text)| text.contains(&b'%'));
        for it in std::mem::take(&mut self.dispatchers) {
            let mut body =
                self.body_of(it.span, |this| this.as_library(|this| this.dispatch(&it, &formats)));
            body.params = it.params;
            self.procs.define(it.proc, body.into_draft("format", Origin::Generated));
        }
    }

    fn dispatch(&mut self, it: &Dispatcher, formats: &[(Expr, Vec<u8>)]) -> Result<()> {
        let (result, end) = (Var::local("formatted", Int::INT.ir()), Label::new("formatted"));
        self.body.results.push(result.clone());
        let format = self.word(&it.operands[3])?;
        let case = |this: &mut Self, cond, run: &dyn Fn(&mut Self) -> Result<Value>| {
            this.when(cond, |this| {
                let value =
                    this.attempt(|this| run(this).and_then(|it| this.word_as(it, Int::INT)));
                value.into_iter().for_each(|value| this.b().assign(&result, value));
                this.body.goto(&end);
            })
        };
        let (computed, plain) = it.task.models();
        let call = |model| move |this: &mut Self| this.call_named(model, it.operands.to_vec());
        let has_effect = |text: &[u8]| text.iter().any(|byte| b"sSn".contains(byte));
        let formats = formats.iter().filter(|(_, text)| it.task != Task::Read || has_effect(text));
        let formats = formats.collect_vec();
        if formats.len() > MAX_CASES && matches!(it.task, Task::Print | Task::PrintTime) {
            case(self, true.into(), &call(computed));
        } else {
            let is_computed = self.memory.points_to(format.clone(), Addresses::NoLiteral);
            case(self, is_computed, &call(computed));
            for (address, text) in formats {
                let is_here = self.memory.points_to(format.clone(), self.memory.start_of(address));
                case(self, is_here, &|this| this.expand(it.task, text, &it.operands));
            }
            case(self, true.into(), &call(plain));
        }
        self.body.place_if_used(&end);
        Ok(())
    }
}
