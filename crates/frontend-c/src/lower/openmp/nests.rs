//! The loops of a directive, in OpenMP's canonical form. Their iterations are numbered from 0 before any runs.

use lang_c::ast::{
    BinaryOperator, BlockItem, Expression, ForInitializer, ForStatement, Initializer, Statement,
    UnaryOperator,
};
use lang_c::span::Node;
use lang_c::visit::Visit;
use seqc_c_syntax::{Construct, Named};
use seqc_ir::{BinOp, Expr, Guard, Type, UnOp, fold};

use super::regions::Imports;
use crate::failure::{Result, invalid, unmodelled};
use crate::lower::operators::ir_operator;
use crate::lower::{Lowerer, Operand, Specifiers, Syntax, Value, identifier};
use crate::name_uses::{Mentions, as_name};
use crate::types::{CType, Int};

pub const COUNT: Type = Type::Bits { width: 64, signed: false };
const STEP: Int = Int::LONG_LONG;

#[derive(Clone)]
pub struct Level<'a> {
    pub name: &'a str,
    pub ty: CType,
    /// Whether the loop declares its variable.
    pub is_own: bool,
    start: Expr,
    step: Expr,
    pub count: Expr,
}

#[derive(Clone)]
pub struct Nest<'a> {
    /// Outermost first.
    pub levels: Vec<Level<'a>>,
    /// How many of them are shared out. The rest are those of `ordered(n)`, and lie in `body`.
    pub collapsed: usize,
    pub body: &'a Node<Statement>,
    /// The iterations that are left to share out: the first, and how many.
    pub first: Expr,
    pub count: Expr,
}

pub fn count(value: impl Into<i128>) -> Expr {
    fold::number(value, &COUNT)
}

pub fn product(levels: &[Level]) -> Expr {
    levels.iter().fold(count(1), |all, it| fold::binary(BinOp::Mul, &all, &it.count))
}

/// That of the outermost loop, if the construct has loops.
pub fn loop_variable<'a>(it: &Construct<'a>) -> Option<&'a str> {
    let has_loop =
        ["distribute", "for", "simd", "taskloop"].iter().any(|leaf| it.leaves.contains(leaf));
    Some(start_of(as_loop(it.body).filter(|_| has_loop)?)?.0)
}

fn as_loop(statement: &Node<Statement>) -> Option<&ForStatement> {
    match &statement.node {
        Statement::For(it) => Some(&it.node),
        Statement::Compound(items) => match &items[..] {
            [Node { node: BlockItem::Statement(only), .. }] => as_loop(only),
            _ => None,
        },
        _ => None,
    }
}

pub fn as_binary(expression: Operand<'_>) -> Option<(&BinaryOperator, Operand<'_>, Operand<'_>)> {
    let Expression::BinaryOperator(it) = &expression.node else { return None };
    Some((&it.node.operator.node, &it.node.lhs, &it.node.rhs))
}

fn start_of(it: &ForStatement) -> Option<(&str, Operand<'_>)> {
    match &it.initializer.node {
        ForInitializer::Expression(start) => match as_binary(start)? {
            (BinaryOperator::Assign, variable, value) => Some((as_name(variable)?, value)),
            _ => None,
        },
        ForInitializer::Declaration(start) => {
            let [Node { node: only, .. }] = &start.node.declarators[..] else { return None };
            let Initializer::Expression(value) = &only.initializer.as_ref()?.node else {
                return None;
            };
            Some((identifier(&only.declarator)?.name(), value))
        }
        _ => None,
    }
}

/// How the variable compares with the bound.
fn bound_of<'a>(it: &'a ForStatement, name: &str) -> Option<(BinOp, Operand<'a>)> {
    use BinOp::{Ge, Gt, Le, Lt, Ne};
    let (op, left, right) = as_binary(it.condition.as_ref()?)?;
    let op = ir_operator(op)?;
    let (_, mirrored) =
        [(Lt, Gt), (Le, Ge), (Gt, Lt), (Ge, Le), (Ne, Ne)].into_iter().find(|it| it.0 == op)?;
    match (as_name(left), as_name(right)) {
        (Some(left), _) if left == name => Some((op, right)),
        (_, Some(right)) if right == name => Some((mirrored, left)),
        _ => None,
    }
}

/// Whether it adds or subtracts, and how much if not 1.
fn step_of<'a>(it: &'a ForStatement, name: &str) -> Option<(bool, Option<Operand<'a>>)> {
    use BinaryOperator::{Assign, AssignMinus, AssignPlus, Minus, Plus};
    let (step, is_variable) = (it.step.as_ref()?, |it| as_name(it) == Some(name));
    if let Expression::UnaryOperator(step) = &step.node {
        let adds = match step.node.operator.node {
            UnaryOperator::PreIncrement | UnaryOperator::PostIncrement => true,
            UnaryOperator::PreDecrement | UnaryOperator::PostDecrement => false,
            _ => return None,
        };
        return is_variable(&step.node.operand).then_some((adds, None));
    }
    let (op, _, value) = as_binary(step).filter(|it| is_variable(it.1))?;
    match (op, as_binary(value)) {
        (AssignPlus | AssignMinus, _) => Some((*op == AssignPlus, Some(value))),
        (Assign, Some((op @ (Plus | Minus), left, right))) if is_variable(left) => {
            Some((*op == Plus, Some(right)))
        }
        (Assign, Some((Plus, left, right))) if is_variable(right) => Some((true, Some(left))),
        _ => None,
    }
}

/// Whether the header of a loop names a variable of these.
fn depends_on(it: &ForStatement, levels: &[Level]) -> bool {
    let mut mentions = Mentions::default();
    let parts = [start_of(it).map(|it| it.1), it.condition.as_deref(), it.step.as_deref()];
    parts.into_iter().flatten().for_each(|it| mentions.visit_expression(&it.node, &it.span));
    levels.iter().any(|level| mentions.0.contains(level.name))
}

impl<'a> Nest<'a> {
    pub fn imported(mut self, imports: &mut Imports) -> Nest<'a> {
        for level in &mut self.levels {
            level.ty = imports.import_type(&level.ty);
            for value in [&mut level.start, &mut level.step, &mut level.count] {
                *value = imports.import(value);
            }
        }
        Nest { first: imports.import(&self.first), count: imports.import(&self.count), ..self }
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn nest(&mut self, it: &Construct<'a>) -> Result<Nest<'a>> {
        let mut depth_of = |clause| it.operand(clause).map_or(Ok(1), |it| self.constant(it));
        let [collapsed, ordered] = [depth_of("collapse")?, depth_of("ordered")?];
        if collapsed < 1 || ordered < 1 {
            return invalid("the number of loops must be positive");
        }
        let (mut levels, mut bodies) = (Vec::new(), vec![it.body]);
        while (levels.len() as i128) < collapsed.max(ordered) {
            match as_loop(bodies[levels.len()]).filter(|it| !depends_on(it, &levels)) {
                Some(header) => {
                    levels.push(self.level(header, it.syntax)?);
                    bodies.push(&header.statement);
                }
                None if levels.is_empty() => return invalid("this directive needs a `for` loop"),
                None => return unmodelled("a nest of loops that is not perfect and rectangular"),
            }
        }
        let collapsed = collapsed as usize;
        let all = self.snapshot("iterations", product(&levels[..collapsed]));
        Ok(Nest { levels, collapsed, body: bodies[collapsed], first: count(0), count: all })
    }

    fn level(&mut self, it: &'a ForStatement, syntax: Syntax) -> Result<Level<'a>> {
        let parts = start_of(it)
            .and_then(|(name, start)| Some((name, start, bound_of(it, name)?, step_of(it, name)?)));
        let Some((name, start, (op, bound), (adds, step))) = parts else {
            return invalid("the loop of this directive is not in OpenMP's canonical form");
        };
        let (ty, is_own) = match &it.initializer.node {
            ForInitializer::Declaration(it) => {
                let specifiers = Specifiers::of_declaration(&it.node.specifiers);
                let (base, declarator) =
                    (self.base_type(&specifiers)?, &it.node.declarators[0].node.declarator);
                (self.declarator(&specifiers, base, Some(declarator))?.ty, true)
            }
            _ => (self.unevaluated(|this| this.identifier(name, syntax))?.ty.decayed(), false),
        };
        let start = self.operand_as(start, ty.clone()).map(|it| self.snapshot("start", it))?;
        let bound = self.value(bound).map(|it| self.checked(it))?;
        let step = step.map_or(Ok(fold::number(1, &STEP.ir())), |it| self.operand_as(it, STEP))?;
        let step = self.snapshot("step", if adds { step } else { fold::unary(UnOp::Neg, step) });
        let op = match op {
            BinOp::Ne if step.as_const().is_some_and(|step| step < 0) => BinOp::Gt,
            BinOp::Ne => BinOp::Lt,
            op => op,
        };
        let first = Value::word(start.clone(), &ty);
        let is_entered = self.operate(op, first.clone(), bound.clone(), syntax)?;
        let is_entered = self.truth(&is_entered)?;
        let [distance, stride] = [self.offset(&first, bound, syntax)?, step.clone()].map(|it| {
            let rises = matches!(op, BinOp::Lt | BinOp::Le);
            fold::cast(&if rises { it } else { fold::unary(UnOp::Neg, it) }, &COUNT)
        });
        let distance = fold::with(BinOp::Sub, &distance, matches!(op, BinOp::Lt | BinOp::Gt));
        let trips =
            fold::with(BinOp::Add, &self.quotient(BinOp::Div, &distance, stride, syntax), 1);
        let count = self.snapshot("trips", fold::ite(&is_entered, trips, count(0)));
        Ok(Level { name, ty, is_own, start, step, count })
    }

    /// `to - from`, which does not overflow in the type of either.
    fn offset(&mut self, from: &Value, to: Value, syntax: Syntax) -> Result<Expr> {
        if from.ty.is_pointer() {
            return self
                .operate(BinOp::Sub, to, from.clone(), syntax)
                .and_then(|it| self.word_as(it, STEP));
        }
        Ok(fold::binary(BinOp::Sub, &self.word_as(to, STEP)?, &self.word_as(from.clone(), STEP)?))
    }

    pub(super) fn quotient(&self, op: BinOp, value: &Expr, divisor: Expr, syntax: Syntax) -> Expr {
        fold::binary(op, value, &fold::checked(divisor, Guard::NonZero, self.span(syntax)))
    }

    /// `start + trips * step`.
    pub(super) fn after_trips(
        &mut self,
        start: Value,
        step: &Expr,
        trips: &Expr,
        syntax: Syntax,
    ) -> Result<Value> {
        let offset = fold::binary(BinOp::Mul, &fold::cast(trips, &STEP.ir()), step);
        self.operate(BinOp::Add, start, Value::int(offset, STEP), syntax)
    }

    /// Sets the variable of a loop, as it is after so many trips.
    pub(super) fn set_variable(
        &mut self,
        level: &Level<'a>,
        trips: &Expr,
        syntax: Syntax,
    ) -> Result<()> {
        let start = Value::word(level.start.clone(), &level.ty);
        let value = self.after_trips(start, &level.step, trips, syntax)?;
        self.identifier(level.name, syntax).and_then(|it| self.write(&it, value)).map(drop)
    }

    pub(super) fn set_variables(
        &mut self,
        nest: &Nest<'a>,
        iteration: &Expr,
        syntax: Syntax,
    ) -> Result<()> {
        let levels = &nest.levels[..nest.collapsed];
        for (depth, level) in levels.iter().enumerate() {
            let mut trips =
                self.quotient(BinOp::Div, iteration, product(&levels[depth + 1..]), syntax);
            if depth > 0 {
                trips = self.quotient(BinOp::Rem, &trips, level.count.clone(), syntax);
            }
            self.set_variable(level, &trips, syntax)?;
        }
        Ok(())
    }

    /// The number of the iteration of all levels in which the variables have these values, and whether there is one.
    pub(super) fn iteration_of(
        &mut self,
        nest: &Nest<'a>,
        values: Vec<Value>,
        syntax: Syntax,
    ) -> Result<(Expr, Expr)> {
        let (mut number, mut exists) = (count(0), Expr::from(true));
        for (level, value) in nest.levels.iter().zip(values) {
            let offset =
                self.offset(&Value::word(level.start.clone(), &level.ty), value, syntax)?;
            let trips = self.quotient(BinOp::Div, &offset, level.step.clone(), syntax);
            let trips = self.snapshot("trips", fold::cast(&trips, &COUNT));
            let rest = self.quotient(BinOp::Rem, &offset, level.step.clone(), syntax);
            exists = exists.and(fold::not(fold::truth(&rest)));
            exists = exists.and(fold::binary(BinOp::Lt, &trips, &level.count));
            number =
                fold::binary(BinOp::Add, &fold::binary(BinOp::Mul, &number, &level.count), &trips);
        }
        Ok((number, exists))
    }

    /// A loop from `first` up to `end`.
    pub(super) fn count(&mut self, first: Expr, end: &Expr, body: impl FnOnce(&mut Self, &Expr)) {
        let index = self.b().save("index", first);
        let body = self.iteration(|this| {
            body(this, &index.get());
            this.b().assign(&index, fold::with(BinOp::Add, &index.get(), 1));
        });
        self.emit_loop(Vec::new(), fold::binary(BinOp::Lt, &index.get(), end), body);
    }
}
