//! What a program puts in the linker's sections: by the attribute `section`, or by `asm` at file scope.

use lang_c::ast::Initializer;
use seqc_c_syntax::Directive;
use seqc_ir::Span;

use super::linking::LAST_PRIORITY;
use super::symbols::{Content, SymbolId};
use super::{Lowerer, Mode, Repr};
use crate::failure::Failure;

/// Those whose contents run before or after `main`. A priority may follow.
const RUN: [&str; 7] =
    [".init_array", ".preinit_array", ".fini_array", ".ctors", ".dtors", ".init", ".fini"];
/// Those that make a variable read-only or thread-local.
const SPECIAL: [&str; 5] = [".rodata", ".text", ".data.rel.ro", ".tdata", ".tbss"];

/// The pointers that glibc sets before `main`. An arbitrary value would point nowhere.
#[rustfmt::skip]
const STARTUP_VARIABLES: [&str; 7] = [
    "environ", "__environ", "program_invocation_name", "program_invocation_short_name", "__progname", "tzname",
    "sys_errlist",
];

/// What follows the one of `families` that `section` belongs to.
fn suffix<'s>(section: &'s str, families: &[&str]) -> Option<&'s str> {
    let mut suffixes = families.iter().filter_map(|family| section.strip_prefix(family));
    suffixes.find(|suffix| suffix.is_empty() || suffix.starts_with('.'))
}

pub fn is_run(section: &str) -> bool {
    // Linux has `.init.text` and the like, which are no part of `.init`.
    let is_priority = |suffix: &str| suffix.chars().all(|it| it == '.' || it.is_ascii_digit());
    suffix(section, &RUN).is_some_and(is_priority)
}

impl Lowerer<'_> {
    /// Once all units are linked.
    pub fn read_sections(&mut self) {
        for name in STARTUP_VARIABLES {
            self.cut_unless_defined(name, &format!("the C library's variable `{name}`"));
        }
        for id in self.symbols.ids() {
            if let Some(section) = self.symbols[id].section {
                self.place_in_section(id, section);
            }
        }
        for unit in 0..self.units.library() {
            for (span, directive) in &self.units.get(unit).directives {
                match directive {
                    Directive::Assembly(text) => self.file_assembly(text, *span),
                    Directive::LocalSection(name) => {
                        self.cut_bounds(name);
                        if is_run(name) {
                            self.cut_startup(&format!("the section `{name}`"), *span);
                        }
                    }
                    Directive::Weak { .. } | Directive::Rename { .. } => {}
                }
            }
        }
    }

    fn place_in_section(&mut self, id: SymbolId, section: &str) {
        let Some(span) = self.symbols[id].defined_at() else { return };
        let (what, ty) = (format!("the section `{section}`"), self.symbols[id].ty.clone());
        self.cut_bounds(section);
        if is_run(section) {
            if self.add_entry(id, section).is_none() {
                self.cut_startup(&what, span);
            }
        } else if suffix(section, &SPECIAL).is_some()
            && ty.as_function().is_none()
            && !ty.is_constant()
        {
            self.symbols[id].fault.get_or_insert(Failure::unmodelled(what));
        }
    }

    /// If the variable is an entry of `.init_array` or `.fini_array` that names a function, has that run.
    fn add_entry(&mut self, entry: SymbolId, section: &str) -> Option<()> {
        let priority = match suffix(section, &[".init_array", ".fini_array"])?.strip_prefix('.') {
            Some(number) => number.parse().ok()?,
            None => LAST_PRIORITY,
        };
        let definition = self.symbols[entry].definition.clone()?;
        let Content::Variable(Some(initialiser)) = definition.content else { return None };
        let Initializer::Expression(value) = &initialiser.node else { return None };
        let frame = self.file_frame(definition.unit, None);
        let value = self.in_frame(frame, |this| this.unevaluated(|this| this.value(value)));
        let Repr::Function(id) = value.ok()?.repr else { return None };
        let function = Some(&mut self.symbols[id]).filter(|it| it.user_body().is_some())?;
        let role = if section.starts_with(".init") {
            &mut function.constructor
        } else {
            &mut function.destructor
        };
        role.replace(priority).is_none().then_some(())
    }

    /// The linker defines two symbols around a section, by which a program can walk over its variables.
    fn cut_bounds(&mut self, section: &str) {
        for bound in ["__start_", "__stop_"] {
            self.cut_unless_defined(&format!("{bound}{section}"), "the bounds of a section");
        }
    }

    /// It matters only if it has something run by itself, or defines a name that the program uses.
    fn file_assembly(&mut self, text: &str, span: Span) {
        const WHAT: &str = "assembly at file scope";
        let statements =
            text.split(['\n', ';']).filter(|it| !it.trim_start().starts_with(".symver"));
        let is_separator = |it: char| !it.is_alphanumeric() && !"_.$".contains(it);
        for word in statements.flat_map(|statement| statement.split(is_separator)) {
            if is_run(word) || word == ".include" {
                return self.cut_startup(WHAT, span);
            }
            self.cut_unless_defined(word, &format!("`{word}`, which is named in {WHAT}"));
        }
    }

    fn cut_unless_defined(&mut self, name: &str, what: &str) {
        if let Some(&id) = self.symbols.external.get(name)
            && self.symbols[id].defined_at().is_none()
        {
            self.symbols[id].fault.get_or_insert(Failure::unmodelled(what));
        }
    }

    /// Cuts every execution, before `main`.
    pub fn cut_startup(&mut self, what: &str, span: Span) {
        self.in_mode(Mode::Static, |this| this.at(span, |this| this.cut(what)));
    }
}
