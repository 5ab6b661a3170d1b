//! Values. An arbitrary one stays open until something reads it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use seqc_ir::{Type, Var};

use crate::{Scalar, Shared};

impl Scalar {
    /// The constant `value` of a scalar type. The only constant task is none.
    pub(crate) fn constant(value: i128, ty: &Type) -> Scalar {
        if *ty == Type::Task { Scalar::Task(None) } else { Scalar::Number(value) }
    }
}

/// What a variable holds.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Value {
    /// A scalar that is known.
    Scalar(Scalar),
    /// An arbitrary scalar that nothing has read. Copying one reads it, so it has a single home.
    Unchosen(Rc<Unchosen>),
    /// A map: the rows that were written, over a [`Base`].
    Map(Shared<Map>),
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Unchosen {
    pub range: Option<(i128, i128)>,
    /// What a witness says that it will turn out to be.
    pub recorded: Option<Scalar>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Map {
    pub written: BTreeMap<Scalar, Value>,
    pub base: Base,
}

/// What a map gives for the keys that were never written.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Base {
    /// This value, at each of them.
    Fill(Value),
    /// Values that are chosen as they are read.
    Arbitrary(Part),
}

/// One of the [`ArbitraryMaps`], or a row or cell of it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Part {
    pub map: usize,
    keys: Vec<Scalar>,
}

/// What a map has at one key.
#[derive(PartialEq)]
pub enum Entry {
    Value(Value),
    /// A scalar that is kept in [`ArbitraryMaps`].
    Cell(Part),
}

/// A variable, or a row or cell of one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Location {
    /// The variable.
    pub var: Var,
    /// The keys, outermost first.
    pub keys: Vec<Scalar>,
}

impl From<&Var> for Location {
    fn from(var: &Var) -> Location {
        Location { var: var.clone(), keys: Vec::new() }
    }
}

impl Value {
    pub(crate) fn number(value: impl Into<i128>) -> Value {
        Value::Scalar(Scalar::Number(value.into()))
    }

    pub(crate) fn map(base: Base) -> Value {
        Value::Map(Shared::new(Map { written: BTreeMap::new(), base }))
    }

    pub(crate) fn zero(ty: &Type) -> Value {
        match ty.as_map() {
            Some((_, cell)) => Value::map(Base::Fill(Value::zero(cell))),
            None => Value::Scalar(Scalar::constant(0, ty)),
        }
    }

    pub(crate) fn as_map(&self) -> &Map {
        let Value::Map(map) = self else { unreachable!("only a map has keys") };
        map
    }

    /// Stores `value` under `keys` in this value of type `ty`.
    pub(crate) fn store(&mut self, ty: &Type, keys: &[Scalar], value: Value) {
        let (Some((key, inner)), Value::Map(map), Some((_, row_type))) =
            (keys.split_first(), &mut *self, ty.as_map())
        else {
            *self = value;
            return;
        };
        let map = map.edit();
        // Taken out, a row has one owner and changes in place.
        let old = map.written.remove(key).map_or_else(|| map.get(key, row_type), Entry::Value);
        let new = match old {
            Entry::Value(mut row) => {
                row.store(row_type, inner, value);
                row
            }
            Entry::Cell(_) => value,
        };
        // Writing back the filling restores the earlier state exactly.
        if !matches!(&map.base, Base::Fill(filling) if *filling == new) {
            map.written.insert(key.clone(), new);
        }
    }

    /// How many values it holds, but for those that it shares with a stored state.
    pub(crate) fn new_size(&self) -> usize {
        let Value::Map(map) = self else { return 1 };
        1 + map.new_size(|map| map.written.values().map(Value::new_size).sum())
    }

    /// Adds the [`ArbitraryMaps`] that it draws on.
    fn collect_arbitrary(&self, used: &mut BTreeSet<usize>) {
        let Value::Map(map) = self else { return };
        let rows = map.written.values().take_while(|row| matches!(row, Value::Map(_)));
        rows.for_each(|row| row.collect_arbitrary(used));
        match &map.base {
            Base::Fill(filling) => filling.collect_arbitrary(used),
            Base::Arbitrary(part) => _ = used.insert(part.map),
        }
    }
}

impl Map {
    /// The entry at `key`, which is of type `ty`.
    pub fn get(&self, key: &Scalar, ty: &Type) -> Entry {
        match (self.written.get(key), &self.base) {
            (Some(value), _) | (None, Base::Fill(value)) => Entry::Value(value.clone()),
            (None, Base::Arbitrary(whole)) => {
                let keys = whole.keys.iter().chain([key]).cloned().collect();
                match (Part { map: whole.map, keys }) {
                    cell if ty.is_scalar() => Entry::Cell(cell),
                    row => Entry::Value(Value::map(Base::Arbitrary(row))),
                }
            }
        }
    }
}

/// The cells chosen so far in each map that a `Havoc` made. All copies of such a map look here.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct ArbitraryMaps(Shared<BTreeMap<usize, Shared<Cells>>>);

type Cells = BTreeMap<Vec<Scalar>, Value>;

impl ArbitraryMaps {
    /// A new arbitrary map. Numbers are reused, so that states can repeat.
    pub fn add(&mut self) -> Value {
        let maps = self.0.edit();
        let mut map = maps.len();
        while maps.contains_key(&map) {
            map -= 1;
        }
        maps.insert(map, Shared::default());
        Value::map(Base::Arbitrary(Part { map, keys: Vec::new() }))
    }

    pub fn get(&self, cell: &Part) -> Value {
        let known = self.0[&cell.map].get(&cell.keys).cloned();
        known.unwrap_or_else(|| Value::Unchosen(Rc::default()))
    }

    pub fn replace(&mut self, cell: &Part, value: Value) -> Value {
        let cells = self.0.edit().entry(cell.map).or_default().edit();
        cells.insert(cell.keys.clone(), value).unwrap_or_else(|| Value::Unchosen(Rc::default()))
    }

    /// The keys at which `map` has been written, or has chosen cells.
    pub fn known_keys(&self, map: &Map) -> BTreeSet<Scalar> {
        let mut keys: BTreeSet<Scalar> = map.written.keys().cloned().collect();
        if let Base::Arbitrary(part) = &map.base {
            let cells = self.0[&part.map].range(part.keys.clone()..);
            let below = cells.map_while(|(path, _)| path.strip_prefix(&part.keys[..])?.first());
            keys.extend(below.cloned());
        }
        keys
    }

    /// How many maps and cells there are, but for those that are shared with a stored state.
    pub fn new_size(&self) -> usize {
        self.0.new_size(|maps| maps.values().map(|cells| 1 + cells.new_size(Cells::len)).sum())
    }

    /// Keeps those that `values` draw on.
    pub fn retain<'v>(&mut self, values: impl Iterator<Item = &'v Value>) {
        let mut used = BTreeSet::new();
        values.take_while(|_| !self.0.is_empty()).for_each(|it| it.collect_arbitrary(&mut used));
        if used.len() < self.0.len() {
            self.0.edit().retain(|map, _| used.contains(map));
        }
    }
}
