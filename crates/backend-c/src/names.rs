//! C identifiers for the program's own names.
//!
//! Each starts with `g_`, `l_`, `p_`, `to_` or `seqc_`, as no keyword, built-in or helper does.

use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::{Label, Namer, ProcId, Program, Var};
use seqc_verifier::spelling::{local_name, prefix};

use crate::layout::is_table;

/// The names at file scope, and those of one function.
#[derive(Debug, Default)]
pub struct Names {
    file_namer: Namer,
    file_names: FxHashSet<String>,
    procs: Vec<String>,
    globals: FxHashMap<Var, String>,
    locals: FxHashMap<Var, String>,
    labels: FxHashMap<Label, String>,
}

impl Names {
    pub fn new(program: &Program) -> Names {
        let mut names = Names::default();
        for proc in &program.procs {
            let name = names.at_file_scope(prefix(proc.origin, "p_"), &proc.name);
            names.procs.push(name);
        }
        names
    }

    /// Forgets the last function, and names what the next one uses.
    pub fn enter<'a>(&mut self, vars: &[&Var], labels: impl Iterator<Item = &'a Label>) {
        self.locals = FxHashMap::default();
        for &var in vars {
            if var.is_global() && !self.globals.contains_key(var) {
                let name = self.at_file_scope(prefix(var.origin(), "g_"), var.name());
                self.globals.insert(var.clone(), name);
            } else if !var.is_global() && is_table(var.ty()) {
                // To a C compiler, a local table is `extern`.
                let name = self.at_file_scope(prefix(var.origin(), "l_"), var.name());
                self.locals.insert(var.clone(), name);
            }
        }
        let mut namer = Namer::default();
        for &var in vars.iter().filter(|var| !var.is_global() && !is_table(var.ty())) {
            self.locals.insert(var.clone(), local_name(&mut namer, var, &self.file_names));
        }
        self.labels =
            labels.map(|label| (label.clone(), namer.fresh("to_", label.name()))).collect();
    }

    fn at_file_scope(&mut self, prefix: &str, name: &str) -> String {
        let name = self.file_namer.fresh(prefix, name);
        self.file_names.insert(name.clone());
        name
    }

    pub fn proc(&self, id: ProcId) -> &str {
        &self.procs[id.0]
    }

    pub fn var(&self, var: &Var) -> &str {
        if var.is_global() { &self.globals[var] } else { &self.locals[var] }
    }

    /// `None` for a label that nothing jumps to.
    pub fn label(&self, label: &Label) -> Option<&str> {
        self.labels.get(label).map(String::as_str)
    }
}
