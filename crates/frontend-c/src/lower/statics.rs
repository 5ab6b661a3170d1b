//! Variables of static and thread-local storage, and string literals. Each exists from its first use on.

use lang_c::ast::Initializer;
use rustc_hash::FxHashMap;
use seqc_c_memory::{AccessInfo, Address, Storage};
use seqc_ir::{Expr, Span, fold};

use super::locals::Item;
use super::names::{Name, abridged};
use super::symbols::{Content, Definition, SymbolId};
use super::{Entity, Job, Location, Lowerer, Lvalue, Mode, Syntax, Value};
use crate::failure::{Result, invalid, unmodelled};
use crate::finish::append;
use crate::formats;
use crate::literals::Text;
use crate::types::{CType, Kind, Length};

/// What is known of the objects in memory.
#[derive(Default)]
pub struct Objects {
    /// The addresses of string literals, by their width and contents.
    strings: FxHashMap<(u8, Vec<u32>), Expr>,
    /// The same, in the order of their first use.
    pub literals: Vec<(Expr, Vec<u8>)>,
    /// The size of each variable, by its address.
    pub sizes: FxHashMap<Expr, u64>,
}

impl<'a> Lowerer<'a> {
    /// The type of a variable that is `declared` so here, with the length that its definition gives it.
    pub fn variable_type(&mut self, id: SymbolId, declared: CType) -> Result<CType> {
        if !declared.is_unsized_array() {
            return Ok(declared);
        }
        let defined = self.completed_definition(id)?.map(|definition| definition.ty.kind);
        Ok(match (&declared.kind, defined) {
            (Kind::Array(element, _), Some(Kind::Array(_, length))) => {
                Kind::Array(element.clone(), length).into()
            }
            _ => declared,
        })
    }

    fn completed_definition(&mut self, id: SymbolId) -> Result<Option<Definition<'a>>> {
        let Some(mut definition) = self.symbols[id].resolve()? else { return Ok(None) };
        if let (Kind::Array(element, Length::Unknown), Content::Variable(initialiser)) =
            (&definition.ty.kind, definition.content)
        {
            definition.ty = match initialiser {
                None => Kind::Array(element.clone(), Length::Fixed(1)).into(),
                Some(initialiser) => {
                    // The initialiser may mention the variable.
                    self.symbols[id].definition = None;
                    let frame = self.file_frame(definition.unit, self.body.b.span);
                    let sized =
                        self.in_frame(frame, |this| this.sized(&definition.ty, initialiser));
                    self.symbols[id].fault = sized.as_ref().err().cloned();
                    sized?.0
                }
            };
            self.symbols[id].definition = Some(definition.clone());
        }
        Ok(Some(definition))
    }

    pub fn variable_address(&mut self, id: SymbolId, used_at: Syntax) -> Result<Address> {
        if self.is_unevaluated() {
            return Ok(self.dummy_address());
        }
        if let Some(address) = &self.symbols[id].address {
            return Ok(address.clone().into());
        }
        let span = self.symbols[id].defined_at().unwrap_or_else(|| self.span(used_at));
        let size = match self.completed_definition(id)? {
            // An arbitrary value for each rank would need a set-up for each.
            None if self.options.ranks.is_some() => {
                let name = self.symbols[id].name;
                return unmodelled(format!("`{name}`, which no file of this MPI program defines"));
            }
            None => self.target.size(&self.symbols[id].ty).ok(),
            Some(Definition { content: Content::Variable(initialiser), ty, unit, .. }) => {
                let Some(initialiser) = initialiser else {
                    return Ok(self.place_symbol(id, Some(self.target.size(&ty)?), span).into());
                };
                let frame = self.file_frame(unit, Some(span));
                let (_, size) = self.in_frame(frame, |this| this.sized(&ty, initialiser))?;
                let address = self.place_symbol(id, Some(size), span);
                if self.mode == Mode::Static && ty.is_constant() {
                    // gcc lets an initialiser read a constant, which must then come first.
                    self.initialiser_job(id, span);
                } else {
                    self.jobs.push_back(Job::Initialiser(id, span));
                }
                return Ok(address.into());
            }
            Some(_) => return invalid(format!("`{}` is a function", self.symbols[id].name)),
        };
        Ok(self.place_symbol(id, size, span).into())
    }

    fn storage_of(&self, id: SymbolId) -> Storage {
        match (&self.symbols[id].definition, self.symbols[id].is_thread_local) {
            (None, _) => Storage::External,
            (Some(_), true) => Storage::ThreadLocal,
            (Some(it), false) => self.static_storage(&it.ty),
        }
    }

    fn place_symbol(&mut self, id: SymbolId, size: Option<u64>, span: Span) -> Expr {
        let (symbol, storage) = (&self.symbols[id], self.storage_of(id));
        let types = symbol.definition.iter().map(|it| &it.ty).chain([&symbol.ty]);
        let alignment = types.filter_map(|ty| self.target.align(ty).ok()).max();
        let is_users = symbol.definition.as_ref().is_none_or(|it| it.user_span.is_some());
        let ty = symbol.definition.as_ref().map_or(&symbol.ty, |it| &it.ty).clone();
        let name = symbol.name;
        if storage == Storage::ThreadLocal {
            self.admit_thread_local(name, span);
        }
        let address = self.static_object(name, storage, size, span);
        if let Some(object) = self.memory.object_at(&address) {
            alignment.into_iter().for_each(|bytes| self.memory.align(object, bytes));
            if is_users {
                self.describe(object, &ty);
            }
        }
        self.symbols[id].address.insert(address).clone()
    }

    pub fn static_object(
        &mut self,
        name: &str,
        storage: Storage,
        size: Option<u64>,
        span: Span,
    ) -> Expr {
        let object = self.memory.declare(name, storage, size, span);
        let address = self.memory.address(object);
        self.objects.sizes.extend(size.map(|size| (address.clone(), size)));
        address
    }

    /// Initialises a variable at file scope.
    pub fn initialiser_job(&mut self, id: SymbolId, span: Span) {
        if let Some(definition) = &self.symbols[id].definition {
            let frame = self.file_frame(definition.unit, Some(span));
            self.in_frame(frame, |this| this.initialise_symbol(id, span));
        }
    }

    fn initialise_symbol(&mut self, id: SymbolId, span: Span) {
        let symbol = &self.symbols[id];
        let Some(definition) = &symbol.definition else { return };
        let Some(address) = &symbol.address else { return };
        let Content::Variable(Some(initialiser)) = definition.content else { return };
        let (location, name) = (Location::Memory(address.clone().into()), Name::of(symbol.name));
        let variable = Lvalue::new(definition.ty.clone(), location, Some(name), definition.syntax);
        let storage = self.storage_of(id);
        // A failure is reported in this mode too.
        let body = self.in_mode(Mode::Static, |this| {
            this.body_of(span, |this| this.initialise(&variable, initialiser))
        });
        let setup = self.startup.of(storage);
        append(setup, body.prologue);
        append(setup, body.b);
    }

    /// Declares a `static` within a function. It is initialised now, while its scope is at hand.
    pub fn declare_static_local(&mut self, item: Item<'_, 'a>) -> Result<()> {
        let Item { name, syntax, specifiers, ty, initialiser, .. } = item;
        let unit = self.frame.unit;
        if let Some(&id) = self.symbols.static_locals.get(&(unit, syntax.start)) {
            self.bind(name, Entity::Symbol(self.symbols[id].ty.clone(), id));
            return Ok(());
        }
        self.bind(name, Entity::Local(ty.clone(), Location::Memory(self.dummy_address())));
        let (ty, size) = match initialiser {
            Some(initialiser) => self.sized(&ty, initialiser)?,
            None => self.target.size(&ty).map(|size| (ty, size))?,
        };
        let id = self.symbols.add(name, ty.clone());
        self.bind(name, Entity::Symbol(ty.clone(), id));
        self.define(id, Item { ty, ..item }, Content::Variable(initialiser));
        self.symbols[id].is_thread_local =
            specifiers.is_thread_local || self.is_threadprivate(name, self.span(syntax));
        self.note_constant(id);
        if !self.is_unevaluated() {
            self.symbols.static_locals.insert((unit, syntax.start), id);
            let span = self.span(syntax);
            self.place_symbol(id, Some(size), span);
            self.initialise_symbol(id, span);
        }
        Ok(())
    }

    /// Lets reads of a `const` integer fold, if the current scope has just defined it.
    pub fn note_constant(&mut self, id: SymbolId) {
        let Some(Definition { ty, content: Content::Variable(initialiser), unit, .. }) =
            self.symbols[id].definition.clone()
        else {
            return;
        };
        if unit == self.frame.unit {
            let is_fixed = ty.qualifiers.constant && !ty.qualifiers.volatile && !ty.is_bool();
            self.symbols[id].constant = match (initialiser.map(|it| &it.node), ty.as_int()) {
                (Some(Initializer::Expression(value)), Some(int)) if is_fixed => {
                    self.try_constant(value).ok().flatten().map(|value| int.ir().wrap(value))
                }
                _ => None,
            };
        }
    }

    /// The value of `name`, if it is a `const` integer of static storage.
    pub fn constant_variable(&self, name: &str) -> Option<Value> {
        let Entity::Symbol(ty, id) = self.lookup(name)? else { return None };
        Some(Value::number(self.symbols[*id].constant?, ty.as_int()?))
    }

    pub fn text_address(&mut self, text: &Text) -> Address {
        let (false, Some(span)) = (self.is_unevaluated(), self.body.b.span) else {
            return self.dummy_address();
        };
        let key = (text.element.bits, text.units.clone());
        if let Some(address) = self.objects.strings.get(&key) {
            return address.clone().into();
        }
        let name = format!("{:?}", abridged(&text.to_string_lossy()));
        let base = self.text_object(&name, text, Storage::ReadOnly, span);
        self.memory.note_literal(&base);
        self.objects.strings.insert(key, base.clone());
        self.objects.literals.push((base.clone(), formats::bytes(text)));
        base.into()
    }

    pub fn text_object(&mut self, name: &str, text: &Text, storage: Storage, span: Span) -> Expr {
        let stride = usize::from(text.element.bits / 8);
        let size = (text.units.len() + 1) * stride;
        let base = self.static_object(name, storage, Some(size as u64), span);
        let info = AccessInfo::plain(name);
        self.startup.of(storage).span = Some(span);
        for (&unit, offset) in text.units.iter().zip((0..).step_by(stride)) {
            let address = Address { offset, ..base.clone().into() };
            let unit = fold::number(unit, &text.element.ir());
            self.memory.store(self.startup.of(storage), &address, unit, &info);
        }
        base
    }
}
