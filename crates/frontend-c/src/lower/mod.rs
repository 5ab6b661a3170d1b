//! Translates syntax to IR in one pass, working out types and folding constants on the way.
//!
//! This file holds the state. Each module adds the methods for one part of the language.

mod access;
mod assembly;
mod atomics;
mod attributes;
mod block_copies;
mod builtins;
mod calls;
mod conditions;
mod constants;
mod conversions;
mod declarators;
mod designators;
mod emit;
mod entry;
mod expressions;
mod functions;
mod initialisers;
mod inlining;
mod intrinsics;
mod linking;
mod locals;
mod loops;
mod lvalues;
mod names;
mod operators;
mod records;
mod scanning;
mod scopes;
mod specifiers;
mod statements;
mod statics;
mod threads;
mod values;

use std::collections::VecDeque;
use std::rc::Rc;

use indexmap::IndexMap;
use lang_c::ast::Expression;
use lang_c::span::Node;
use rustc_hash::{FxHashMap, FxHashSet};
use seqc_c_memory::{Memory, Order};
use seqc_c_syntax::Unit;
use seqc_ir::{Builder, Diagnostic, Expr, ProcId, Sources, Span, Var};

use self::emit::Body;
pub use self::entry::program;
use self::linking::{Symbol, SymbolId};
use self::scopes::{Frame, Scope};
use crate::COptions;
use crate::finish::{Draft, Sections, Unwinding};
use crate::layout::Target;
use crate::survey::Survey;

type Syntax = lang_c::span::Span;
type Operand<'a> = &'a Node<Expression>;

/// What becomes of the code that is being translated.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// It runs in a thread.
    Run,
    /// It is a condition that a thread waits for, so it must be a single expression.
    Await,
    /// It initialises static storage.
    Static,
    /// Only its type or constant value counts. It asks for no function and no object.
    Unevaluated,
}

/// Work that the translated code has asked for.
enum Job {
    Function(SymbolId, ProcId, Span),
    Initialiser(SymbolId, Span),
}

struct Lowerer<'a> {
    options: &'a COptions,
    sources: &'a Sources,
    target: Target,
    memory: Memory,

    /// The user's, and then the library's.
    units: Vec<&'a Unit>,
    user_units: usize,
    /// One for each unit.
    file_scopes: Vec<Scope<'a>>,
    symbols: Vec<Symbol<'a>>,
    external: FxHashMap<&'a str, SymbolId>,
    /// By the unit and offset of the declarator, so that all inlined copies of a model share them.
    static_locals: FxHashMap<(usize, usize), SymbolId>,
    /// By the unit and offset of the function's body.
    surveys: FxHashMap<(usize, usize), Rc<Survey<'a>>>,
    /// The names in the user's expressions, once a model has asked.
    mentioned: Option<FxHashSet<&'a str>>,
    /// The addresses of string literals, by their width and contents.
    strings: FxHashMap<(u8, Vec<u32>), Expr>,
    /// The size of each variable in memory, by its address.
    object_sizes: FxHashMap<Expr, u64>,

    mode: Mode,
    /// Of the atomic store that is being lowered.
    order: Order,
    /// Stands for every address and length in unevaluated code. It is in no procedure.
    never_computed: Var,
    frame: Frame<'a>,
    body: Body,

    jobs: VecDeque<Job>,
    /// By [`ProcId`]; `None` until its job is done.
    drafts: Vec<Option<Draft>>,
    setup: Builder,
    /// Initialises a thread's thread-local storage.
    thread_setup: Builder,
    /// The cuts for what has to happen before `main` and is not modelled.
    startup_cuts: Builder,
    sections: Sections,
    unwinding: Unwinding,

    diagnostics: Vec<Diagnostic>,
    warned_of_weak_order: bool,
    opaque: IndexMap<&'a str, Span>,
}

impl<'a> Lowerer<'a> {
    fn new(
        user: &'a [Unit],
        library: &'a Unit,
        sources: &'a Sources,
        options: &'a COptions,
    ) -> Lowerer<'a> {
        let mut memory = Memory::new(options.pointer_bits);
        memory.is_weak = options.has_weak_memory;
        Lowerer {
            options,
            sources,
            target: Target::new(options.pointer_bits),
            unwinding: Unwinding::new(memory.pointer_type()),
            never_computed: Var::local("unevaluated", memory.pointer_type()),
            memory,
            units: user.iter().chain([library]).collect(),
            user_units: user.len(),
            file_scopes: Vec::new(),
            symbols: Vec::new(),
            external: FxHashMap::default(),
            static_locals: FxHashMap::default(),
            surveys: FxHashMap::default(),
            mentioned: None,
            strings: FxHashMap::default(),
            object_sizes: FxHashMap::default(),
            mode: Mode::Run,
            order: Order::SeqCst,
            frame: Frame::default(),
            body: Body::new(None),
            jobs: VecDeque::new(),
            drafts: Vec::new(),
            setup: Builder::default(),
            thread_setup: Builder::default(),
            startup_cuts: Builder::default(),
            sections: Sections::default(),
            diagnostics: Vec::new(),
            warned_of_weak_order: false,
            opaque: IndexMap::new(),
        }
    }

    /// Where a piece of the current unit is, as the user sees it.
    fn span(&self, syntax: Syntax) -> Span {
        self.frame.call_site.unwrap_or_else(|| self.units[self.frame.unit].span(syntax))
    }

    fn in_mode<T>(&mut self, mode: Mode, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.mode, mode);
        let result = run(self);
        self.mode = outer;
        result
    }

    fn is_unevaluated(&self) -> bool {
        self.mode == Mode::Unevaluated
    }
}
