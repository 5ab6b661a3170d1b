//! Boogie's names for the IR's variables, procedures, labels and types.
//!
//! Each has a prefix, so none is a keyword, and none has a dot, so none is a helper's.

use rustc_hash::{FxHashMap, FxHashSet};
use seqc_ir::{Label, Namer, Origin, ProcId, Program, Type, Var};

pub(crate) struct Names {
    procs: Vec<String>,
    globals: FxHashMap<Var, String>,
    /// A local with one of these names would hide a global.
    global_names: FxHashSet<String>,
    scope: ProcScope,
}

#[derive(Default)]
struct ProcScope {
    namer: Namer,
    locals: FxHashMap<Var, String>,
    labels: FxHashMap<Label, String>,
}

fn prefix(origin: Origin, of_source: &'static str) -> &'static str {
    if origin == Origin::Generated { "seqc_" } else { of_source }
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

    /// Forgets the locals and labels of the previous procedure.
    pub(crate) fn enter_proc(&mut self) {
        self.scope = ProcScope::default();
    }

    pub(crate) fn proc(&self, id: ProcId) -> &str {
        &self.procs[id.0]
    }

    pub(crate) fn var(&mut self, var: &Var) -> &str {
        if var.is_global() {
            return &self.globals[var];
        }
        self.scope.locals.entry(var.clone()).or_insert_with(|| {
            loop {
                let name = self.scope.namer.fresh(prefix(var.origin(), "l_"), var.name());
                if !self.global_names.contains(&name) {
                    break name;
                }
            }
        })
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
