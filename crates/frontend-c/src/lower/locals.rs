//! Declarations, and the storage of automatic variables.

use lang_c::ast::{Declaration, InitDeclarator, Initializer};
use lang_c::span::Node;
use seqc_c_memory::{Address, Storage};
use seqc_c_syntax::Named;
use seqc_ir::{Origin, Scope, Type, Var, fold};

use super::declarators::{Declared, identifier};
use super::{Attributes, Entity, Location, Lowerer, Lvalue, Name, Specifiers, Syntax};
use crate::failure::{Result, invalid};
use crate::types::CType;

/// One name of a declaration, with all that is said of it.
pub struct Item<'s, 'a> {
    pub name: &'a str,
    pub syntax: Syntax,
    pub specifiers: &'s Specifiers<'a>,
    pub ty: CType,
    pub attributes: Attributes<'a>,
    pub initialiser: Option<&'a Node<Initializer>>,
}

impl<'a> Lowerer<'a> {
    /// At file scope, a fault is reported only where the name is used.
    pub fn declaration(&mut self, declaration: &'a Declaration) {
        let specifiers = Specifiers::of_declaration(&declaration.specifiers);
        if let Some(record) = specifiers.as_struct()
            && let (Some(tag), None, []) =
                (&record.identifier, &record.declarations, &declaration.declarators[..])
            && !self.innermost().tags.contains_key(tag.name())
        {
            self.declare_record(record);
        }
        let base = (!specifiers.is_inferred()).then(|| self.base_type(&specifiers));
        for Node { node: declarator, .. } in &declaration.declarators {
            let base = base.clone().unwrap_or_else(|| self.inferred_type(declarator));
            if let Err(failure) = base.and_then(|base| self.declare(&specifiers, base, declarator))
            {
                self.poison(&specifiers, &declarator.declarator, failure.clone());
                if !self.at_file_scope() && !specifiers.is_typedef && !self.is_unevaluated() {
                    self.report(failure);
                }
            }
        }
    }

    fn inferred_type(&mut self, declarator: &'a InitDeclarator) -> Result<CType> {
        match declarator.initializer.as_ref().map(|it| &it.node) {
            Some(Initializer::Expression(value)) => Ok(self.type_of(value)?.decayed()),
            _ => invalid("`__auto_type` needs an expression as its initialiser"),
        }
    }

    fn declare(
        &mut self,
        specifiers: &Specifiers<'a>,
        base: CType,
        InitDeclarator { declarator, initializer }: &'a InitDeclarator,
    ) -> Result<()> {
        let Some(name) = identifier(declarator) else { return Ok(()) };
        let (name, syntax, initialiser) = (name.name(), name.span, initializer.as_ref());
        let Declared { mut ty, attributes, .. } =
            self.declarator(specifiers, base, Some(declarator))?;
        ty.align = self.packing(&attributes)?.aligned.or(ty.align);
        let item = Item { name, syntax, specifiers, ty, attributes, initialiser };
        if specifiers.is_typedef {
            self.bind(name, Entity::Typedef(item.ty));
            Ok(())
        } else if self.at_file_scope() || specifiers.is_extern || item.ty.as_function().is_some() {
            self.declare_linked(item)
        } else if specifiers.is_static {
            self.declare_static_local(item)
        } else {
            self.declare_automatic(item)
        }
    }

    fn declare_automatic(&mut self, item: Item<'_, 'a>) -> Result<()> {
        let Item { name, syntax, mut ty, attributes, initialiser, .. } = item;
        attributes.refuse(&["cleanup"])?;
        if let Some(initialiser) = initialiser.filter(|_| ty.is_unsized_array()) {
            self.bind(name, Entity::Local(ty.clone(), Location::Memory(self.dummy_address())));
            ty = self.sized(&ty, initialiser)?.0;
        }
        let variable = self.automatic(name, ty, syntax)?;
        if let Location::Register(var) = &variable.location {
            // A jump may pass an initialiser.
            let havoc = self.body.start_as(var, None);
            let may_be_stale = initialiser.is_none() || self.checks_initialisation();
            self.body.uninitialised.extend(may_be_stale.then_some(havoc));
            self.declare_unwritten(var, initialiser.is_some());
        }
        if let Some(initialiser) = initialiser.filter(|_| self.body.reachable) {
            self.attempt(|this| this.initialise(&variable, initialiser));
        }
        Ok(())
    }

    /// Binds `name` to a new automatic variable.
    pub fn automatic(&mut self, name: &'a str, ty: CType, syntax: Syntax) -> Result<Lvalue> {
        let location = if self.fits_register(name, &ty) {
            let ir = if ty.is_bool() { Type::Bool } else { self.word_type(&ty) };
            let var = self.named_var(name, ir);
            Location::Register(self.b().declare(var))
        } else {
            Location::Memory(self.automatic_object(name, &ty, syntax)?)
        };
        self.bind(name, Entity::Local(ty.clone(), location.clone()));
        Ok(Lvalue::new(ty, location, Some(Name::of(name)), syntax))
    }

    pub fn fits_register(&self, name: &str, ty: &CType) -> bool {
        ty.is_word() && !self.frame.uses.addressed.contains(name)
    }

    /// An undeclared local for a variable of the current function.
    pub fn named_var(&self, name: &str, ty: Type) -> Var {
        let origin = if self.in_model() { Origin::Generated } else { Origin::Named };
        Var::new(name, ty, Scope::Local, origin)
    }

    /// An object that lives until the procedure returns.
    pub fn automatic_object(&mut self, name: &str, ty: &CType, syntax: Syntax) -> Result<Address> {
        if self.is_unevaluated() {
            return Ok(self.dummy_address());
        }
        if ty.is_void() {
            return invalid(format!("`{name}` cannot have the type `void`"));
        }
        let (span, size) = (self.span(syntax), self.target.size(ty).ok());
        let variable_size = self.size_of(ty)?;
        let object = self.memory.declare(name, Storage::Automatic, size, span);
        let (memory, body) = (&mut self.memory, &mut self.body);
        body.prologue.span = Some(span);
        if let Some(size) = size {
            let pointer = memory.allocate(&mut body.prologue, object, None);
            memory.release(&mut body.epilogue, object, pointer.clone());
            self.objects.sizes.insert(pointer.clone(), size);
            return Ok(pointer.into());
        }
        // A variable array is made each time its declaration is reached, and that may be never.
        let latest = body.prologue.save(name, fold::number(0, &memory.pointer_type()));
        for b in [&mut body.b, &mut body.epilogue] {
            b.when(fold::truth(&latest.get()), |b| memory.release(b, object, latest.get()));
        }
        let pointer = memory.allocate(&mut body.b, object, Some(variable_size));
        body.b.assign(&latest, &pointer);
        Ok(pointer.into())
    }
}
