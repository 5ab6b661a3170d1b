//! Runs every execution of a small sequential program, one by one.
//!
//! Maps with `int` or `u16` keys may be used only at [`WIDE_KEYS`]. One more cell stands for all others.

use std::collections::{BTreeMap, BTreeSet};

use seqc_ir::{BinOp, Expr, ExprKind, Label, ProcId, Program, Stmt, StmtKind, Type, Var};

pub const INT_BITS: u8 = 8;
pub const WIDE_KEYS: [i128; 2] = [0, 100];
const MAX_EXECUTIONS: usize = 500;

#[derive(Default)]
pub struct Executions {
    /// The tags and values recorded by each one that fails.
    pub failing: BTreeSet<Vec<(u32, i128)>>,
    /// Whether an `int` outgrew its bits in any.
    pub overflowed: bool,
}

/// `None` if there are too many.
pub fn all_executions(program: &Program) -> Option<Executions> {
    let mut executions = Executions::default();
    let mut choices = Vec::new();
    for _ in 0..MAX_EXECUTIONS {
        let mut run = Run { choices, ..Run::default() };
        match run.call(program, program.main, Vec::new()) {
            Err(Exit::Failed) => _ = executions.failing.insert(run.records),
            Err(Exit::Overflowed) => executions.overflowed = true,
            _ => {}
        }
        choices = run.choices;
        while choices.pop_if(|(value, last)| value == last).is_some() {}
        let Some((value, _)) = choices.last_mut() else { return Some(executions) };
        *value += 1;
    }
    None
}

#[derive(Clone)]
enum Value {
    Known(i128),
    /// Chosen when it is first read. The position in `Run::arbitrary`.
    Arbitrary(usize),
    Map(Vec<Value>),
}

enum Exit {
    Goto(Label),
    Returned,
    Failed,
    Discarded,
    Overflowed,
}

#[derive(Default)]
struct Run {
    /// Each choice's value, and the last value that it can take.
    choices: Vec<(i128, i128)>,
    chosen: usize,
    /// The range that each arbitrary value still has.
    arbitrary: Vec<(i128, i128)>,
    variables: BTreeMap<Var, Value>,
    records: Vec<(u32, i128)>,
}

fn keys(ty: &Type) -> Vec<i128> {
    match ty {
        Type::Bool | Type::Index(_) => ty.range().unwrap().collect(),
        _ => [&WIDE_KEYS[..], &[1]].concat(),
    }
}

impl Run {
    fn havoc(&mut self, ty: &Type, range: Option<(i128, i128)>) -> Value {
        if let Some((key, row)) = ty.as_map() {
            return Value::Map(keys(key).iter().map(|_| self.havoc(row, None)).collect());
        }
        self.arbitrary.push(range.unwrap_or_else(|| ty.range().unwrap().into_inner()));
        Value::Arbitrary(self.arbitrary.len() - 1)
    }

    fn force(&mut self, value: &Value) -> i128 {
        match *value {
            Value::Known(value) => value,
            Value::Arbitrary(id) => {
                if self.arbitrary[id].0 != self.arbitrary[id].1 {
                    if self.chosen == self.choices.len() {
                        self.choices.push(self.arbitrary[id]);
                    }
                    let (value, _) = self.choices[self.chosen];
                    self.arbitrary[id] = (value, value);
                    self.chosen += 1;
                }
                self.arbitrary[id].0
            }
            Value::Map(_) => panic!("a map is no scalar"),
        }
    }

    fn equal(&mut self, a: &Value, b: &Value) -> bool {
        match (a, b) {
            (Value::Map(a), Value::Map(b)) => a.iter().zip(b).all(|(a, b)| self.equal(a, b)),
            _ => self.force(a) == self.force(b),
        }
    }

    fn scalar(&mut self, expr: &Expr) -> Result<i128, Exit> {
        self.value(expr).map(|value| self.force(&value))
    }

    fn cells(&mut self, map: &Expr, key: &Expr) -> Result<(Vec<Value>, usize), Exit> {
        let Value::Map(cells) = self.value(map)? else { panic!("a scalar is no map") };
        let value = self.scalar(key)?;
        Ok((cells, keys(key.ty()).iter().position(|&key| key == value).unwrap()))
    }

    fn value(&mut self, expr: &Expr) -> Result<Value, Exit> {
        let scalar = match expr.kind() {
            ExprKind::Var(var) => return Ok(self.variables[var].clone()),
            ExprKind::Select(map, key) => {
                return self.cells(map, key).map(|(mut cells, at)| cells.swap_remove(at));
            }
            ExprKind::Store(map, key, value) => {
                let (mut cells, at) = self.cells(map, key)?;
                cells[at] = self.value(value)?;
                return Ok(Value::Map(cells));
            }
            ExprKind::Fill(value) => {
                let size = keys(expr.ty().as_map().unwrap().0).len();
                return Ok(Value::Map(vec![self.value(value)?; size]));
            }
            ExprKind::Const(value) => *value,
            ExprKind::Unary(op, a) => op.apply(a.ty(), self.scalar(a)?).unwrap(),
            ExprKind::Binary(BinOp::Eq, a, b) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                self.equal(&a, &b).into()
            }
            ExprKind::Binary(op, a, b) => match (op, self.scalar(a)?) {
                (BinOp::And, 0) => 0,
                (BinOp::Or, 1) | (BinOp::Implies, 0) => 1,
                (_, left) => op.apply(a.ty(), left, self.scalar(b)?).unwrap(),
            },
            ExprKind::Ite(cond, a, b) => {
                let side = if self.scalar(cond)? == 1 { a } else { b };
                self.scalar(side)?
            }
            ExprKind::Cast(a) => expr.ty().wrap(self.scalar(a)?),
            other => panic!("not sequential: {other:?}"),
        };
        let fits = Type::Bits { width: INT_BITS, signed: true }.wrap(scalar) == scalar;
        if fits || *expr.ty() != Type::Int {
            Ok(Value::Known(scalar))
        } else {
            Err(Exit::Overflowed)
        }
    }

    fn call(
        &mut self,
        program: &Program,
        id: ProcId,
        args: Vec<Value>,
    ) -> Result<Vec<Value>, Exit> {
        let proc = &program[id];
        let outer: Vec<_> =
            proc.vars().filter_map(|var| self.variables.remove_entry(var)).collect();
        self.variables.extend(proc.params.iter().cloned().zip(args));
        match self.block(program, &proc.body) {
            Ok(()) | Err(Exit::Returned) => {}
            Err(exit) => return Err(exit),
        }
        let results = proc.results.iter().map(|var| self.variables[var].clone()).collect();
        self.variables.extend(outer);
        Ok(results)
    }

    fn block(&mut self, program: &Program, block: &[Stmt]) -> Result<(), Exit> {
        let mut flow = Ok(());
        for stmt in block {
            flow = match (flow, &stmt.kind) {
                (Ok(()), _) => self.stmt(program, stmt),
                (Err(Exit::Goto(target)), StmtKind::Label(label)) if target == *label => Ok(()),
                (exit, _) => exit,
            };
        }
        flow
    }

    fn stmt(&mut self, program: &Program, stmt: &Stmt) -> Result<(), Exit> {
        match &stmt.kind {
            StmtKind::Assign(place, value) => {
                let value = self.value(&place.updated(value.clone()))?;
                self.variables.insert(place.var.clone(), value);
            }
            StmtKind::Havoc(var, range) => {
                let value = self.havoc(var.ty(), *range);
                self.variables.insert(var.clone(), value);
            }
            StmtKind::Assume(cond) if self.scalar(cond)? == 0 => return Err(Exit::Discarded),
            StmtKind::Assert(cond, _) if self.scalar(cond)? == 0 => return Err(Exit::Failed),
            StmtKind::If(cond, then, otherwise) => {
                let side = if self.scalar(cond)? == 1 { then } else { otherwise };
                self.block(program, side)?;
            }
            StmtKind::Loop(repeat) => loop {
                self.block(program, &repeat.head)?;
                if self.scalar(&repeat.cond)? == 0 {
                    break;
                }
                self.block(program, &repeat.body)?;
            },
            StmtKind::Goto(label) => return Err(Exit::Goto(label.clone())),
            StmtKind::Return => return Err(Exit::Returned),
            StmtKind::Call { proc, args, results } => {
                let args = args.iter().map(|arg| self.value(arg)).collect::<Result<_, _>>()?;
                let values = self.call(program, *proc, args)?;
                self.variables.extend(results.iter().cloned().zip(values));
            }
            StmtKind::Record(tag, value) => {
                let value = self.scalar(value)?;
                self.records.push((tag.0, value));
            }
            _ => {}
        }
        Ok(())
    }
}
