//! Values and places in words.

use seqc_ir::{TaskPath, Type};

use crate::Scalar;
use crate::eval::Unknown;
use crate::value::{Location, Rest, Value};

/// How many cells of a map are shown.
const CELLS_SHOWN: usize = 4;

/// Puts things in words, given a way to name tasks.
pub trait Describe {
    fn task(&self, path: &TaskPath) -> String;

    fn scalar(&self, scalar: &Scalar, ty: &Type) -> String {
        match scalar {
            Scalar::Number(bit @ (0 | 1)) if *ty == Type::Bool => (*bit == 1).to_string(),
            Scalar::Number(number) => number.to_string(),
            Scalar::Task(Some(path)) => self.task(path),
            Scalar::Task(None) => "none".to_owned(),
        }
    }

    fn value(&self, value: &Value, ty: &Type) -> String {
        match (value, ty.as_map()) {
            (Value::Scalar(scalar), _) => self.scalar(scalar, ty),
            (Value::Map(map), Some((key_type, row_type))) => {
                let cell = |(key, row)| {
                    format!("{}: {}", self.scalar(key, key_type), self.value(row, row_type))
                };
                let mut parts: Vec<_> = map.written.iter().take(CELLS_SHOWN).map(cell).collect();
                let label = if parts.is_empty() { "all" } else { "else" };
                parts.push(match &map.rest {
                    _ if map.written.len() > CELLS_SHOWN => "..".to_owned(),
                    Rest::Fill(filling) => format!("{label}: {}", self.value(filling, row_type)),
                    Rest::Arbitrary(_) => format!("{label}: *"),
                });
                format!("[{}]", parts.join(", "))
            }
            _ => "*".to_owned(),
        }
    }

    /// The name of a location, and the type of what it holds.
    fn location<'a>(&self, location: &'a Location) -> (String, &'a Type) {
        let (mut name, mut ty) = (location.var.name().to_owned(), location.var.ty());
        for key in &location.keys {
            let (key_type, row_type) = ty.as_map().expect("only a map has keys");
            name += &format!("[{}]", self.scalar(key, key_type));
            ty = row_type;
        }
        (name, ty)
    }

    fn binding(&self, location: &Location, value: &Value) -> (String, String) {
        let (name, ty) = self.location(location);
        (name, self.value(value, ty))
    }

    fn unknown(&self, unknown: &Unknown) -> String {
        unknown.name.as_ref().map_or("*".to_owned(), |name| self.location(name).0)
    }
}

/// Names tasks in a way that does not depend on the schedule: `main.2.1` is the first task that the
/// second task of `main` posts.
pub struct ByPath;

impl Describe for ByPath {
    fn task(&self, path: &TaskPath) -> String {
        let children = path.0.iter().map(|&earlier| format!(".{}", u64::from(earlier) + 1));
        ["main".to_owned()].into_iter().chain(children).collect()
    }
}
