//! Boogie's names for the IR's variables, procedures, labels and types.
//!
//! Each has a prefix, so none is a keyword, and none has a dot, so none is a helper's.

use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::{Label, Namer, ProcId, Program, Type, Var};
use seqc_verifier::spelling::{local_name, prefix};

pub(crate) struct Names {
    procs: Vec<String>,
    globals: FxHashMap<Var, String>,
    /// A local with one of these names would hide a global.
    global_names: FxHashSet<String>,
    pub(crate) scope: ProcScope,
}

#[derive(Default)]
pub(crate) struct ProcScope {
    namer: Namer,
    locals: FxHashMap<Var, String>,
    labels: FxHashMap<Label, String>,
}

impl Names {
    pub(crate) fn new(program: &Program) -> Names {
        let mut namer = Namer::default();
        let name_global =
            |var: &Var| (var.clone(), namer.fresh(prefix(var.origin(), "g_"), var.name()));
        let globals: FxHashMap<Var, String> = program.globals.iter().map(name_global).collect();
        let procs =
            program.procs.iter().map(|proc| namer.fresh(prefix(proc.origin, "p_"), &proc.name));
        let global_names = globals.values().cloned().collect();
        Names { procs: procs.collect(), globals, global_names, scope: ProcScope::default() }
    }

    pub(crate) fn proc(&self, id: ProcId) -> &str {
        &self.procs[id.0]
    }

    pub(crate) fn var(&mut self, var: &Var) -> &str {
        if var.is_global() {
            return &self.globals[var];
        }
        let ProcScope { namer, locals, .. } = &mut self.scope;
        locals.entry(var.clone()).or_insert_with(|| local_name(namer, var, &self.global_names))
    }

    /// A new name under which the argument for `param` arrives.
    pub(crate) fn argument(&mut self, param: &Var) -> String {
        self.scope.namer.fresh("in_", param.name())
    }

    pub(crate) fn label(&mut self, label: &Label) -> &str {
        let ProcScope { namer, labels, .. } = &mut self.scope;
        labels.entry(label.clone()).or_insert_with(|| namer.fresh("L_", label.name()))
    }
}

pub(crate) fn type_name(ty: &Type) -> String {
    match ty {
        Type::Bool => "bool".to_owned(),
        Type::Int | Type::Index(_) | Type::Task => "int".to_owned(),
        Type::Bits { width, .. } => format!("bv{width}"),
        Type::Map(key, value) => format!("[{}]{}", type_name(key), type_name(value)),
    }
}
