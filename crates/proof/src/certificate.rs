//! A proof as it is stored, apart from any one run.

use std::collections::BTreeSet;
use std::rc::Rc;

use seqc_ir::{BinOp, Type};
use seqc_logic::{Op, Term};
use serde::{Deserialize, Serialize};

use crate::{Pace, Ranks, System};

/// All that [`check`](crate::check) needs beside the program. Its numbers are those of the program's [`System`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Certificate {
    /// For how many threads that is made.
    pub related: usize,
    /// The counters that the invariants speak of.
    pub counting: Counting,
    /// The order of the waits.
    pub ranks: Ranks,
    /// If there is one, the system is that of [`System::in_lockstep`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pace: Option<Pace>,
    /// Together they are inductive.
    pub invariants: Vec<Invariant>,
}

/// The arguments of [`System::count`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counting {
    /// The locations of each counter.
    pub groups: Vec<BTreeSet<u32>>,
    /// Whether they have 32 bits.
    pub wraps: bool,
}

/// One invariant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invariant {
    /// In terms of the source. Nothing rests on it.
    pub text: String,
    /// What is checked.
    pub formula: Formula,
}

/// A term as a tree. JSON cannot hold all numbers, so those are text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "each is the `Op` of its name")]
pub enum Formula {
    /// The value and its type.
    Const(String, String),
    /// Its position among the system's symbols, and its name.
    Variable(usize, String),
    Not(Box<Formula>),
    And(Vec<Formula>),
    Ite(Box<[Formula; 3]>),
    Among(Box<Formula>, BTreeSet<u32>),
    /// The operator is as the IR's `BinOp` names it.
    Binary(String, Box<[Formula; 2]>),
    /// To this type.
    Cast(String, Box<Formula>),
    Select(Box<[Formula; 2]>),
}

const OPERATORS: [BinOp; 11] = {
    use BinOp::*;
    [Eq, Le, Add, Mul, Div, Rem, BitAnd, BitOr, BitXor, Shl, Shr]
};

impl Counting {
    /// Gives whether it fits.
    pub fn apply_to(&self, system: &mut System) -> bool {
        system.count(&Vec::from_iter(self.groups.iter().cloned().map(Rc::new)), self.wraps)
    }
}

impl Formula {
    /// Of a scalar over the symbols of `system`.
    pub fn of(term: Term, system: &System) -> Formula {
        let node = term.node();
        let arg = |at: usize| Formula::of(node.args[at], system);
        let binary = |op: BinOp, a, b| Formula::Binary(format!("{op:?}"), Box::new([a, b]));
        let number = |value: i128| Formula::Const(value.to_string(), node.ty.to_string());
        match &node.op {
            Op::Const(value) => number(*value),
            Op::Symbol(_) => {
                let position =
                    system.variables.symbols.binary_search(&term).expect("it is of the system");
                Formula::Variable(position, system.variables[term].name.clone())
            }
            Op::Not => Formula::Not(arg(0).into()),
            Op::And => Formula::And((0..node.args.len()).map(arg).collect()),
            Op::Ite => Formula::Ite([0, 1, 2].map(arg).into()),
            Op::Equal => binary(BinOp::Eq, arg(0), arg(1)),
            Op::AtMost => binary(BinOp::Le, arg(0), arg(1)),
            Op::Among(values) => Formula::Among(arg(0).into(), (**values).clone()),
            Op::Sum(factors, offset) => {
                factors.iter().enumerate().fold(number(*offset), |sum, (at, &times)| {
                    binary(
                        BinOp::Add,
                        sum,
                        if times == 1 {
                            arg(at)
                        } else {
                            binary(BinOp::Mul, number(times), arg(at))
                        },
                    )
                })
            }
            Op::Binary(op) => binary(*op, arg(0), arg(1)),
            Op::Cast => Formula::Cast(node.ty.to_string(), arg(0).into()),
            Op::Select => Formula::Select([0, 1].map(arg).into()),
            Op::Store | Op::Fill => unreachable!("a scalar reads only maps that are symbols"),
        }
    }

    /// `None` if it is no formula over the symbols of `system`.
    pub fn as_term(&self, system: &System) -> Option<Term> {
        self.typed(system, |ty| *ty == Type::Bool)
    }

    fn typed(&self, system: &System, fits: impl Fn(&Type) -> bool) -> Option<Term> {
        self.of_any_type(system).filter(|it| fits(&it.ty()))
    }

    fn of_any_type(&self, system: &System) -> Option<Term> {
        let like = |formula: &Formula, other: Term| {
            formula.of_any_type(system).filter(|it| it.ty() == other.ty())
        };
        let is_wrapping = |ty: &Type| ty.width() > 0;
        Some(match self {
            Formula::Const(value, ty) => match scalar_type(ty)? {
                Type::Bool => (value != "0").into(),
                ty => Term::number(value.parse::<i128>().ok()?, &ty),
            },
            Formula::Variable(position, name) => *system
                .variables
                .symbols
                .get(*position)
                .filter(|&&it| system.variables[it].name == *name)?,
            Formula::Not(operand) => !operand.as_term(system)?,
            Formula::And(all) => {
                Term::all(all.iter().map(|it| it.as_term(system)).collect::<Option<Vec<_>>>()?)
            }
            Formula::Ite(parts) => {
                let then = parts[1].of_any_type(system)?;
                parts[0].as_term(system)?.ite(then, like(&parts[2], then)?)
            }
            Formula::Among(pc, values) => {
                let exist = values.iter().all(|&it| (it as usize) < system.locations.len());
                pc.typed(system, |ty| exist && *ty == system.threads[0].pc.ty())?
                    .among(&Rc::new(values.clone()))
            }
            Formula::Binary(name, parts) => {
                let position = OPERATORS.iter().position(|it| format!("{it:?}") == *name)?;
                let takes_int = OPERATORS[..position].iter().all(|&it| it != BinOp::Rem);
                let left = parts[0]
                    .typed(system, |ty| is_wrapping(ty) || takes_int && *ty == Type::Int)?;
                left.binary(OPERATORS[position], like(&parts[1], left)?)
            }
            Formula::Cast(ty, operand) => {
                operand.typed(system, is_wrapping)?.cast(&scalar_type(ty).filter(is_wrapping)?)
            }
            Formula::Select(parts) => {
                let map = parts[0].of_any_type(system)?;
                map.at(like(&parts[1], Term::zero(map.ty().as_map()?.0))?)
            }
        })
    }
}

fn scalar_type(name: &str) -> Option<Type> {
    let wrapping =
        (1..=64).flat_map(|width| [false, true].map(|signed| Type::Bits { width, signed }));
    wrapping.chain([Type::Bool, Type::Int]).find(|it| it.to_string() == name)
}
