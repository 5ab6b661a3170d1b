//! The values of expressions. Evaluation never changes the state.

use seqc_ir::{BinOp, Expr, ExprKind, Origin, Place, Span, TaskPath, Type, Var};

use crate::value::{Base, Entry, Location, Unchosen, Value};
use crate::{Divergence, Domain, Machine, Phase, Scalar, State, Storage, Unknown};

/// Why an expression has no value.
pub enum NoValue {
    /// It will have, or get further, once this is chosen.
    Needs(Box<Unknown>),
    /// It depends on infinitely many values.
    Undecidable,
    /// It outgrows `i128`.
    Overflow,
}

impl NoValue {
    /// Why an execution cannot pass `span`.
    pub fn at(&self, span: Option<Span>) -> Divergence {
        let reason = match self {
            NoValue::Overflow => "an integer outgrows 128 bits",
            _ => "a quantifier or a comparison of maps cannot be decided",
        };
        Divergence { reason: reason.to_owned(), span }
    }
}

pub type Evaluated<T = Value> = Result<T, NoValue>;

/// Evaluates expressions as one task sees them.
pub struct Eval<'a> {
    machine: &'a Machine<'a>,
    pub state: &'a State,
    pub task: usize,
    /// If set, collects what is read outside quantifiers.
    pub reads: Option<Vec<(Location, Value)>>,
    /// Whether to use the values that a witness will give, instead of asking for them.
    pub looks_ahead: bool,
    pub in_quantifier: bool,
    /// The quantified variables that have a value.
    pub bound: Vec<(Var, Scalar)>,
    /// How many values of quantified variables have been tried.
    pub instances: usize,
}

impl Machine<'_> {
    /// The value of a scalar expression, as an unfinished task sees it.
    pub fn evaluate(&self, state: &State, task: usize, expr: &Expr) -> Evaluated<Scalar> {
        Eval::new(self, state, task).scalar(expr)
    }

    /// What a variable or cell holds, as the current task sees it.
    pub fn load(&self, state: &State, location: &Location) -> Evaluated {
        Eval::new(self, state, state.current).load(&location.var, &location.keys)
    }
}

impl<'a> Eval<'a> {
    pub fn new(machine: &'a Machine<'a>, state: &'a State, task: usize) -> Eval<'a> {
        let (reads, looks_ahead, in_quantifier, bound, instances) = Default::default();
        Eval { machine, state, task, reads, looks_ahead, in_quantifier, bound, instances }
    }

    /// A chosen scalar, or a map.
    pub fn value(&mut self, expr: &Expr) -> Evaluated {
        let ty = expr.ty();
        Ok(match expr.kind() {
            ExprKind::Const(value) => Value::Scalar(Scalar::constant(*value, ty)),
            ExprKind::Var(_) | ExprKind::Select(..) => self.read(expr)?,
            ExprKind::SelfTask => Value::Scalar(self.own_task()),
            ExprKind::Unary(op, a) => {
                Value::number(op.apply(ty, self.number(a)?).ok_or(NoValue::Overflow)?)
            }
            ExprKind::Binary(op, a, b) => Value::number(self.binary(*op, a, b)?),
            ExprKind::Ite(cond, a, b) => {
                let side = if self.holds(cond)? { a } else { b };
                self.value(side)?
            }
            ExprKind::Cast(a) => Value::number(ty.wrap(self.number(a)?)),
            ExprKind::Store(map, key, value) => {
                let mut map = self.value(map)?;
                map.store(ty, &[self.scalar(key)?], self.value(value)?);
                map
            }
            ExprKind::Fill(value) => Value::map(Base::Fill(self.value(value)?)),
            ExprKind::Forall(vars, body) => Value::number(self.forall(vars, body)?),
            ExprKind::Checked(..) => unreachable!("a prepared program has no checked expressions"),
        })
    }

    pub fn values(&mut self, exprs: &[Expr]) -> Evaluated<Vec<Value>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    pub fn scalar(&mut self, expr: &Expr) -> Evaluated<Scalar> {
        let Value::Scalar(scalar) = self.value(expr)? else { unreachable!("it is well typed") };
        Ok(scalar)
    }

    pub fn number(&mut self, expr: &Expr) -> Evaluated<i128> {
        let Scalar::Number(number) = self.scalar(expr)? else { unreachable!("it is well typed") };
        Ok(number)
    }

    pub fn holds(&mut self, cond: &Expr) -> Evaluated<bool> {
        Ok(self.number(cond)? != 0)
    }

    pub fn own_task(&self) -> Scalar {
        Scalar::Task(Some(self.state.tasks[self.task].path.clone()))
    }

    pub fn locate(&mut self, place: &Place) -> Evaluated<Location> {
        let keys = place.keys.iter().map(|key| self.scalar(key)).collect::<Evaluated<_>>()?;
        Ok(Location { var: place.var.clone(), keys })
    }

    pub fn holder(&self, mutex: &Location) -> Evaluated<Option<TaskPath>> {
        let Value::Scalar(Scalar::Task(holder)) = self.load(&mutex.var, &mutex.keys)? else {
            unreachable!("a mutex holds a task")
        };
        Ok(holder)
    }

    fn binary(&mut self, op: BinOp, a: &Expr, b: &Expr) -> Evaluated<i128> {
        match op {
            BinOp::And => Ok(self.either((a, false), (b, false)).map(|found| !found)?.into()),
            BinOp::Or => Ok(self.either((a, true), (b, true))?.into()),
            BinOp::Implies => Ok(self.either((a, false), (b, true))?.into()),
            BinOp::Eq | BinOp::Ne => {
                let (left, right) = (self.value(a)?, self.value(b)?);
                Ok((self.equal(&left, &right, a.ty())? == (op == BinOp::Eq)).into())
            }
            _ => op.apply(a.ty(), self.number(a)?, self.number(b)?).ok_or(NoValue::Overflow),
        }
    }

    /// Whether one of two conditions has its given value. The second may settle what the first cannot.
    fn either(&mut self, a: (&Expr, bool), b: (&Expr, bool)) -> Evaluated<bool> {
        match self.holds(a.0) {
            Ok(value) => Ok(value == a.1 || self.holds(b.0)? == b.1),
            Err(NoValue::Undecidable) if self.holds(b.0)? == b.1 => Ok(true),
            Err(reason) => Err(reason),
        }
    }

    /// Reads a variable, or a whole chain of selections at once.
    fn read(&mut self, expr: &Expr) -> Evaluated {
        let mut keys = Vec::new();
        let root = self.split(expr, &mut keys)?;
        let Some(var) = root.as_var() else {
            let map = self.value(root)?;
            return self.select(map, root.ty(), &keys, None);
        };
        let value = self.load(var, &keys)?;
        if let Some(reads) = &mut self.reads
            && !self.in_quantifier
        {
            reads.push((Location { var: var.clone(), keys }, value.clone()));
        }
        Ok(value)
    }

    /// The `m` of `m[i][j]`, with the values of `i` and `j` added to `keys`.
    fn split<'e>(&mut self, expr: &'e Expr, keys: &mut Vec<Scalar>) -> Evaluated<&'e Expr> {
        let ExprKind::Select(map, key) = expr.kind() else { return Ok(expr) };
        let root = self.split(map, keys)?;
        keys.push(self.scalar(key)?);
        Ok(root)
    }

    /// What `var` holds, or `None` if it is quantified and has no value yet.
    pub fn contents(&self, var: &Var) -> Option<Value> {
        if let Some((_, scalar)) = self.bound.iter().rfind(|(bound, _)| bound == var) {
            return Some(Value::Scalar(scalar.clone()));
        }
        let held = self.machine.get(self.state, self.task, var)?.clone();
        // Invariants are about memory.
        let sees_buffer = self.state.phase != Phase::Monitor;
        Some(if sees_buffer { self.state.tasks[self.task].buffer.over(var, held) } else { held })
    }

    fn load(&self, var: &Var, keys: &[Scalar]) -> Evaluated {
        match self.contents(var).ok_or(NoValue::Undecidable)? {
            Value::Unchosen(open) => {
                let at = (var.origin() == Origin::Source).then(|| var.into());
                self.ask(&open, var.ty(), at, Storage::Var(self.task, var.clone()))
            }
            value => self.select(value, var.ty(), keys, Some(var)),
        }
    }

    fn select(&self, map: Value, mut ty: &Type, keys: &[Scalar], var: Option<&Var>) -> Evaluated {
        let mut value = map;
        for key in keys {
            ty = ty.as_map().expect("only a map has keys").1;
            value = match value.as_map().get(key, ty) {
                Entry::Value(value) => value,
                Entry::Cell(cell) => match self.state.arbitrary.get(&cell) {
                    // No witness records what a quantifier reads, so a choice here would be a guess.
                    Value::Unchosen(_) if self.in_quantifier => Err(NoValue::Undecidable)?,
                    Value::Unchosen(open) => {
                        let at = var.map(|var| Location { var: var.clone(), keys: keys.into() });
                        self.ask(&open, ty, at, Storage::Cell(cell))?
                    }
                    chosen => chosen,
                },
            };
        }
        Ok(value)
    }

    fn ask(
        &self,
        open: &Unchosen,
        ty: &Type,
        location: Option<Location>,
        home: Storage,
    ) -> Evaluated {
        let range = open.range.map(|(low, high)| low..=high).or(ty.range());
        let (domain, recorded) = (Domain { ty: ty.clone(), range }, open.recorded.clone());
        match (&recorded, &home) {
            (Some(value), _) if self.looks_ahead => Ok(Value::Scalar(value.clone())),
            (None, Storage::Var(..)) if self.looks_ahead => Ok(Value::Scalar(domain.default())),
            _ => Err(NoValue::Needs(Box::new(Unknown { location, home, domain, recorded }))),
        }
    }
}
