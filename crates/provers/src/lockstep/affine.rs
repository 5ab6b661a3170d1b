//! The affine equations that some points satisfy (Karr, 1976), modulo a power of two (Müller-Olm and Seidl, ESOP 2005).

use itertools::Itertools;
use seqc_ir::Type;
use seqc_logic::{Term, Valuation};

const MAX_DENOMINATOR: u64 = 9;

/// Equations between numbers that wrap alike.
pub struct Hull {
    /// For `int`s the coefficients are found modulo 2^64, and then read as they are.
    ty: Type,
    variables: Vec<Term>,
    /// Each has a coefficient for each variable, and then a constant. The sum is zero.
    equations: Vec<Vec<u64>>,
}

/// The type in which the equations about a scalar are.
pub fn ring_of(variable: Term) -> Type {
    match variable.ty() {
        Type::Int => Type::Int,
        ty => Type::unsigned(ty.width().next_multiple_of(32).max(32)),
    }
}

impl Hull {
    /// That of no point. All `variables` are of the ring `ty`.
    pub fn new(ty: Type, mut variables: Vec<Term>) -> Hull {
        // Equations are solved for the first.
        variables.sort_by_key(|&it| std::cmp::Reverse((it.ty().width(), it)));
        let size = variables.len() + 1;
        let mut hull = Hull { ty, variables, equations: Vec::new() };
        let unit =
            |row: usize| (0..size).map(|it| u64::from(it == row) << hull.padding()).collect();
        hull.equations = (0..size).map(unit).collect();
        hull
    }

    /// Gives whether some equation did not hold there.
    pub fn add(&mut self, point: &Valuation) -> bool {
        let point =
            Vec::from_iter(self.variables.iter().map(|&it| point.number(it) as u64).chain([1]));
        let residue = |row: &[u64]| {
            row.iter().zip(&point).fold(0u64, |sum, (a, b)| sum.wrapping_add(a.wrapping_mul(*b)))
        };
        eliminate(&mut self.equations, residue).is_some()
    }

    /// In Howell's normal form, which has the small coefficients that the program has.
    pub fn equations(&self) -> Vec<Term> {
        let (mut open, mut done) = (self.equations.clone(), Vec::<Vec<u64>>::new());
        for column in 0..self.variables.len() {
            let Some(row) = eliminate(&mut open, |it| it[column]) else { continue };
            for other in &mut done {
                let times = other[column].wrapping_add(row[column] / 2) / row[column];
                subtract(other, times, &row);
            }
            done.push(row);
        }
        done.iter().filter_map(|it| self.equation(it)).collect()
    }

    /// One whose coefficients are all even is about the low bits, which an `int` does not have.
    fn equation(&self, row: &[u64]) -> Option<Term> {
        let twos = row.iter().map(|it| it.trailing_zeros()).min()?;
        let multiples = (1..=MAX_DENOMINATOR).step_by(2).map(|times| {
            Vec::from_iter(row.iter().map(|it| i128::from(it.wrapping_mul(times) as i64 >> twos)))
        });
        let row = multiples
            .min_by_key(|it| it[..self.variables.len()].iter().map(|it| it.abs()).sum::<i128>())?;
        let parts = Vec::from_iter(
            row.iter().copied().zip(self.variables.iter().copied()).filter(|it| it.0 != 0),
        );
        let ty = match parts.iter().map(|it| it.1.ty()).all_equal_value() {
            Ok(common) if twos == self.padding() && common.is_numeric() => common,
            _ if twos == self.padding() => self.ty.clone(),
            _ if self.ty != Type::Int => Type::unsigned(64 - twos),
            _ => return None,
        };
        let number = |it: Term| match it.ty() {
            Type::Bool => it.ite(Term::number(1, &ty), Term::zero(&ty)),
            _ => it.cast(&ty),
        };
        Some(
            Term::sum(parts.into_iter().map(|(times, it)| (times, number(it))), *row.last()?, &ty)
                .is(0),
        )
    }

    /// An equation modulo a lesser power of two is kept as a multiple that holds modulo 2^64.
    fn padding(&self) -> u32 {
        if self.ty.width() == 32 { 32 } else { 0 }
    }
}

/// Leaves the combinations of `rows` of which the linear function `value` is zero. Gives a row that it has taken out, if any.
/// Its value is a power of two, and divides that of any combination.
fn eliminate(rows: &mut Vec<Vec<u64>>, value: impl Fn(&[u64]) -> u64) -> Option<Vec<u64>> {
    let values = Vec::from_iter(rows.iter().map(|it| value(it)));
    let (position, least) =
        values.iter().enumerate().filter(|it| *it.1 != 0).min_by_key(|it| it.1.trailing_zeros())?;
    let twos = least.trailing_zeros();
    let pivot = scaled(&rows[position], inverse(least >> twos));
    rows.iter_mut().zip(&values).for_each(|(row, value)| subtract(row, value >> twos, &pivot));
    rows.push(scaled(&pivot, 1u64.unbounded_shl(64 - twos)));
    rows.retain(|row| row.iter().any(|&it| it != 0));
    Some(pivot)
}

fn scaled(row: &[u64], times: u64) -> Vec<u64> {
    row.iter().map(|it| it.wrapping_mul(times)).collect()
}

fn subtract(row: &mut [u64], times: u64, other: &[u64]) {
    row.iter_mut()
        .zip(other)
        .for_each(|(it, other)| *it = it.wrapping_sub(other.wrapping_mul(times)));
}

/// Of an odd number, modulo 2^64. Each of Newton's steps doubles the bits that are right.
fn inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |it, _| it.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(it))))
}
