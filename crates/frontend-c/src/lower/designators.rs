//! Works out which part of an object each expression of an initialiser is for.

use std::collections::BTreeMap;

use lang_c::ast::{Designator, Expression, Initializer, InitializerListItem};
use lang_c::span::Node;
use rustc_hash::FxHashMap;
use seqc_c_syntax::Named;
use seqc_ir::checkpoint;

use super::{Lowerer, Operand};
use crate::failure::{Result, invalid, unmodelled};
use crate::layout::BitField;
use crate::literals::Text;
use crate::types::{CType, Kind, Length, RecordId};

/// Of the elements that the ranges of one designator name.
const MAX_RANGE: u64 = 1 << 16;

/// An object, or a member or element within it.
#[derive(Clone, Default)]
pub struct Part {
    pub ty: CType,
    pub offset: u64,
    pub bit_field: Option<BitField>,
    /// From the whole object: `.a[1]`.
    pub path: String,
    /// The offset of what directly holds it.
    pub holder: u64,
}

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Expression(Operand<'a>),
    Character(u32),
}

/// What an initialiser gives a value. Everything else is zero.
#[derive(Default)]
pub struct Plan<'a> {
    /// By the bit at which the part starts.
    pub entries: BTreeMap<u64, (Part, Source<'a>)>,
    /// Of the array of unknown length that the object is or ends in, and the offset of its end.
    pub open_length: u64,
    pub open_end: u64,
    /// The member that each union holds.
    chosen: FxHashMap<(u64, RecordId), u64>,
}

/// The aggregates that are being filled, outermost first, each with the index of its next part.
type Cursor = Vec<(Part, u64)>;

/// A list in braces, or an expression.
#[derive(Clone, Copy)]
pub enum Contents<'a> {
    List(&'a [Node<InitializerListItem>]),
    Expression(Operand<'a>),
}

impl<'a> From<&'a Node<Initializer>> for Contents<'a> {
    fn from(initialiser: &'a Node<Initializer>) -> Contents<'a> {
        match &initialiser.node {
            Initializer::List(items) => Contents::List(items),
            Initializer::Expression(expression) => Contents::Expression(expression),
        }
    }
}

impl Part {
    fn first_bit(&self) -> u64 {
        self.offset * 8 + self.bit_field.as_ref().map_or(0, |field| field.start)
    }
}

impl<'a> Lowerer<'a> {
    pub fn plan(&mut self, ty: &CType, contents: Contents<'a>) -> Result<Plan<'a>> {
        let mut planner = Planner { lowerer: self, plan: Plan::default() };
        planner.whole(&Part { ty: ty.clone(), ..Part::default() }, contents)?;
        Ok(planner.plan)
    }
}

struct Planner<'l, 'a> {
    lowerer: &'l mut Lowerer<'a>,
    plan: Plan<'a>,
}

impl<'a> Planner<'_, 'a> {
    fn whole(&mut self, part: &Part, contents: Contents<'a>) -> Result<()> {
        self.forget(part);
        match (contents, &part.ty.kind) {
            (Contents::Expression(expression), Kind::Array(..)) => {
                let Some(text) = self.text_for(part, expression) else {
                    return invalid("an array needs a list or a string as its initialiser");
                };
                for (&unit, index) in text.units.iter().chain(&[0]).zip(0..) {
                    if let Some(element) = self.part_of(part, index)? {
                        self.give(element, Source::Character(unit));
                    }
                }
            }
            (Contents::Expression(it), _) => self.give(part.clone(), Source::Expression(it)),
            (Contents::List(_), Kind::Opaque(_, what)) => return unmodelled(*what),
            (Contents::List([]), _) => {}
            (Contents::List(items @ [first, ..]), _) => {
                let first = Contents::from(&*first.node.initializer);
                let is_text =
                    matches!(first, Contents::Expression(it) if self.text_for(part, it).is_some());
                if is_text || !part.ty.is_aggregate() {
                    return self.whole(part, first);
                }
                self.list(part, items)?;
            }
        }
        Ok(())
    }

    fn give(&mut self, part: Part, source: Source<'a>) {
        self.plan.entries.insert(part.first_bit(), (part, source));
    }

    fn list(&mut self, aggregate: &Part, items: &'a [Node<InitializerListItem>]) -> Result<()> {
        let mut cursor = vec![(aggregate.clone(), 0)];
        for Node { node: item, .. } in items {
            let contents = Contents::from(&*item.initializer);
            if item.designation.is_empty() {
                self.advance(&mut cursor, contents)?;
                continue;
            }
            for start in self.designated(aggregate, &item.designation)? {
                cursor = start;
                self.advance(&mut cursor, contents)?;
            }
        }
        Ok(())
    }

    /// Gives `contents` to the next part, or the first one within it that takes them. Like gcc, it drops an excess.
    fn advance(&mut self, cursor: &mut Cursor, contents: Contents<'a>) -> Result<()> {
        while let Some((aggregate, index)) = cursor.last_mut() {
            let Some(part) = self.part_of(aggregate, *index)? else {
                cursor.pop();
                continue;
            };
            *index = self.following(aggregate, *index)?;
            if self.takes(&part, contents)? {
                return self.whole(&part, contents);
            }
            if self.lowerer.target.size(&part.ty).is_ok_and(|size| size == 0) {
                break;
            }
            cursor.push((part, 0));
        }
        Ok(())
    }

    /// Whether `contents` are for the whole of `part`, and not the start of a list without its braces.
    fn takes(&mut self, part: &Part, contents: Contents<'a>) -> Result<bool> {
        Ok(match (contents, &part.ty.kind) {
            (Contents::Expression(it), Kind::Array(..)) => self.text_for(part, it).is_some(),
            (Contents::Expression(it), Kind::Record(_)) => {
                self.lowerer.type_of(it)?.is_compatible(&part.ty)
            }
            _ => true,
        })
    }

    /// A cursor for each part that the designators name.
    fn designated(&mut self, whole: &Part, list: &'a [Node<Designator>]) -> Result<Vec<Cursor>> {
        let mut ty = whole.ty.clone();
        let mut steps = Vec::new();
        for designator in list {
            ty = match (&designator.node, &ty.kind) {
                (Designator::Member(name), Kind::Record(id)) => {
                    let path = self.lowerer.target.member_path(*id, name.name())?;
                    steps.extend(path.iter().map(|(index, _)| *index as u64..*index as u64 + 1));
                    self.lowerer.target.member(&ty, name.name())?.ty
                }
                (Designator::Index(index), Kind::Array(element, _)) => {
                    steps.push(self.index(index).map(|index| index..index + 1)?);
                    (**element).clone()
                }
                (Designator::Range(range), Kind::Array(element, _)) => {
                    steps.push(self.index(&range.node.from)?..self.index(&range.node.to)? + 1);
                    (**element).clone()
                }
                _ => return invalid("this designator does not fit the type"),
            };
        }
        let lengths = steps.iter().map(|step| step.end.saturating_sub(step.start));
        if lengths.fold(1, u64::saturating_mul) > MAX_RANGE {
            return unmodelled(format!("a range of more than {MAX_RANGE} elements"));
        }
        let mut cursors: Vec<Cursor> = vec![Vec::new()];
        for step in steps {
            let mut deeper = Vec::new();
            for mut cursor in cursors {
                let inner = match cursor.last_mut() {
                    None => Some(whole.clone()),
                    Some((outer, index)) => {
                        let inner = self.part_of(outer, *index)?;
                        *index = self.following(outer, *index)?;
                        inner
                    }
                };
                let inner = inner.filter(|inner| {
                    !matches!(inner.ty.kind, Kind::Array(_, Length::Fixed(n)) if step.end > n)
                });
                let Some(inner) = inner else { return invalid("this index is outside the array") };
                deeper
                    .extend(step.clone().map(|at| [&cursor[..], &[(inner.clone(), at)]].concat()));
            }
            cursors = deeper;
        }
        Ok(cursors)
    }

    fn index(&mut self, index: Operand<'a>) -> Result<u64> {
        let index = u32::try_from(self.lowerer.constant(index)?);
        index.map_or_else(|_| invalid("this index is outside the array"), |index| Ok(index.into()))
    }

    /// The index after `index`. A union takes only one initialiser.
    fn following(&self, aggregate: &Part, index: u64) -> Result<u64> {
        let Kind::Record(id) = aggregate.ty.kind else { return Ok(index + 1) };
        Ok(if self.lowerer.target.layout(id)?.is_union { u64::MAX } else { index + 1 })
    }

    /// The member or element at `index`, which is about to be initialised.
    fn part_of(&mut self, aggregate: &Part, index: u64) -> Result<Option<Part>> {
        checkpoint();
        // As in gcc, to reach into a struct drops the value that it was given as a whole.
        if let Some((given, _)) = self.plan.entries.get(&aggregate.first_bit())
            && given.path == aggregate.path
            && given.ty.is_compatible(&aggregate.ty)
        {
            self.forget(aggregate);
        }
        let (ty, offset, bit_field, step) = match &aggregate.ty.kind {
            Kind::Array(_, Length::Fixed(length)) if index >= *length => return Ok(None),
            Kind::Array(element, length) => {
                let element = (**element).clone();
                let end =
                    self.lowerer.target.size(&element.clone().array(Length::Fixed(index + 1)))?;
                if matches!(length, Length::Unknown) {
                    self.plan.open_length = self.plan.open_length.max(index + 1);
                    self.plan.open_end = self.plan.open_end.max(aggregate.offset + end);
                }
                (element, end / (index + 1) * index, None, format!("[{index}]"))
            }
            Kind::Record(id) => {
                let layout = self.lowerer.target.layout(*id)?;
                let Some(member) = layout.members.get(index as usize) else { return Ok(None) };
                let key = (aggregate.offset, *id);
                let chosen = layout.is_union.then(|| self.plan.chosen.insert(key, index)).flatten();
                if chosen.is_some_and(|old| old != index) {
                    self.forget(aggregate);
                }
                let step = member.name.as_ref().map(|name| format!(".{name}")).unwrap_or_default();
                (member.ty.clone(), member.offset, member.bit_field.clone(), step)
            }
            _ => return Ok(None),
        };
        let (holder, path) = (aggregate.offset, format!("{}{step}", aggregate.path));
        Ok(Some(Part { ty, offset: holder + offset, bit_field, path, holder }))
    }

    /// A later initialiser replaces all earlier ones within its part.
    fn forget(&mut self, part: &Part) {
        if part.ty.is_aggregate() {
            let (first, size) = (part.first_bit(), self.lowerer.target.size(&part.ty).unwrap_or(0));
            self.plan.entries.extract_if(first..first + 8 * size, |_, _| true).for_each(drop);
        }
    }

    /// The string, if `expression` is one and `part` is an array of characters.
    fn text_for(&self, part: &Part, expression: Operand<'a>) -> Option<Text> {
        let Kind::Array(element, _) = &part.ty.kind else { return None };
        let Expression::StringLiteral(literal) = &expression.node else { return None };
        let bits = element.as_int()?.bits;
        let text = Text::parse(&literal.node, &self.lowerer.target);
        (text.element.bits == bits).then_some(text)
    }
}
