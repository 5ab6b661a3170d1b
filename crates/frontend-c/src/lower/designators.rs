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
#[derive(Clone)]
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
    pub(super) fn plan(&mut self, ty: &CType, contents: Contents<'a>) -> Result<Plan<'a>> {
        let whole =
            Part { ty: ty.clone(), offset: 0, bit_field: None, path: String::new(), holder: 0 };
        let mut plan = Plan::default();
        self.plan_whole(&mut plan, &whole, contents)?;
        Ok(plan)
    }

    fn plan_whole(
        &mut self,
        plan: &mut Plan<'a>,
        part: &Part,
        contents: Contents<'a>,
    ) -> Result<()> {
        self.forget(plan, part);
        match (contents, &part.ty.kind) {
            (Contents::Expression(expression), Kind::Array(..)) => {
                let Some(text) = self.text_for(part, expression) else {
                    return invalid("an array needs a list or a string as its initialiser");
                };
                for (&unit, index) in text.units.iter().chain(&[0]).zip(0..) {
                    if let Some(element) = self.part_of(plan, part, index)? {
                        plan.entries
                            .insert(element.first_bit(), (element, Source::Character(unit)));
                    }
                }
            }
            (Contents::Expression(expression), _) => {
                plan.entries
                    .insert(part.first_bit(), (part.clone(), Source::Expression(expression)));
            }
            (Contents::List(_), Kind::Opaque(_, what)) => return unmodelled(*what),
            (Contents::List([]), _) => {}
            (Contents::List(items @ [first, ..]), _) => {
                let first = Contents::from(&*first.node.initializer);
                let is_text =
                    matches!(first, Contents::Expression(it) if self.text_for(part, it).is_some());
                if is_text || !part.ty.is_aggregate() {
                    return self.plan_whole(plan, part, first);
                }
                self.plan_list(plan, part, items)?;
            }
        }
        Ok(())
    }

    fn plan_list(
        &mut self,
        plan: &mut Plan<'a>,
        aggregate: &Part,
        items: &'a [Node<InitializerListItem>],
    ) -> Result<()> {
        let mut cursor = vec![(aggregate.clone(), 0)];
        for Node { node: item, .. } in items {
            let contents = Contents::from(&*item.initializer);
            if item.designation.is_empty() {
                self.plan_next(plan, &mut cursor, contents)?;
                continue;
            }
            for start in self.designated(plan, aggregate, &item.designation)? {
                cursor = start;
                self.plan_next(plan, &mut cursor, contents)?;
            }
        }
        Ok(())
    }

    /// Gives `contents` to the next part, or the first one within it that takes them. Like gcc, it drops an excess.
    fn plan_next(
        &mut self,
        plan: &mut Plan<'a>,
        cursor: &mut Cursor,
        contents: Contents<'a>,
    ) -> Result<()> {
        while let Some((aggregate, index)) = cursor.last_mut() {
            let Some(part) = self.part_of(plan, aggregate, *index)? else {
                cursor.pop();
                continue;
            };
            *index = self.following(aggregate, *index)?;
            if self.takes(&part, contents)? {
                return self.plan_whole(plan, &part, contents);
            }
            if self.target.size(&part.ty).is_ok_and(|size| size == 0) {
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
                self.type_of(it)?.is_compatible(&part.ty)
            }
            _ => true,
        })
    }

    /// A cursor for each part that the designators name.
    fn designated(
        &mut self,
        plan: &mut Plan<'a>,
        aggregate: &Part,
        designators: &'a [Node<Designator>],
    ) -> Result<Vec<Cursor>> {
        let mut ty = aggregate.ty.clone();
        let mut steps = Vec::new();
        for designator in designators {
            ty = match (&designator.node, &ty.kind) {
                (Designator::Member(name), Kind::Record(id)) => {
                    let path = self.target.member_path(*id, name.name())?;
                    steps.extend(path.iter().map(|(index, _)| *index as u64..*index as u64 + 1));
                    self.target.member(&ty, name.name())?.ty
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
                    None => Some(aggregate.clone()),
                    Some((outer, index)) => {
                        let inner = self.part_of(plan, outer, *index)?;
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
        let index = u32::try_from(self.constant(index)?);
        index.map_or_else(|_| invalid("this index is outside the array"), |index| Ok(index.into()))
    }

    /// The index after `index`. A union takes only one initialiser.
    fn following(&self, aggregate: &Part, index: u64) -> Result<u64> {
        let is_union =
            matches!(aggregate.ty.kind, Kind::Record(id) if self.target.layout(id)?.is_union);
        Ok(if is_union { u64::MAX } else { index + 1 })
    }

    /// The member or element at `index`, which is about to be initialised.
    fn part_of(&self, plan: &mut Plan<'a>, aggregate: &Part, index: u64) -> Result<Option<Part>> {
        checkpoint();
        let (ty, offset, bit_field, step) = match &aggregate.ty.kind {
            Kind::Array(_, Length::Fixed(length)) if index >= *length => return Ok(None),
            Kind::Array(element, length) => {
                let element = (**element).clone();
                let end = self.target.size(&element.clone().array(Length::Fixed(index + 1)))?;
                if matches!(length, Length::Unknown) {
                    plan.open_length = plan.open_length.max(index + 1);
                    plan.open_end = plan.open_end.max(aggregate.offset + end);
                }
                (element, end / (index + 1) * index, None, format!("[{index}]"))
            }
            Kind::Record(id) => {
                let layout = self.target.layout(*id)?;
                let Some(member) = layout.members.get(index as usize) else { return Ok(None) };
                let key = (aggregate.offset, *id);
                if layout.is_union && plan.chosen.insert(key, index).is_some_and(|old| old != index)
                {
                    self.forget(plan, aggregate);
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
    fn forget(&self, plan: &mut Plan<'a>, part: &Part) {
        if part.ty.is_aggregate() {
            let bits =
                part.first_bit()..part.first_bit() + 8 * self.target.size(&part.ty).unwrap_or(0);
            plan.entries.extract_if(bits, |_, _| true).for_each(drop);
        }
    }

    /// The string, if `expression` is one and `part` is an array of characters.
    fn text_for(&self, part: &Part, expression: Operand<'a>) -> Option<Text> {
        let (Kind::Array(element, _), Expression::StringLiteral(literal)) =
            (&part.ty.kind, &expression.node)
        else {
            return None;
        };
        let bits = element.as_int()?.bits;
        Some(Text::parse(&literal.node, &self.target)).filter(|text| text.element.bits == bits)
    }
}
