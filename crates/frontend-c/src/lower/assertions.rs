//! Finds the assertions in code that is not translated, because control cannot get there.

use lang_c::visit::Visit;
use rustc_hash::FxHashSet;

use super::symbols::{REACH_ERROR, SymbolId};
use super::{Entity, Lowerer, Mode};
use crate::finish::marker;
use crate::name_uses::Mentions;

impl Lowerer<'_> {
    /// Whether the text of `entry` or of a translated function has an assertion, or names a function that has one.
    pub fn may_assert(&self, entry: SymbolId) -> bool {
        let translated = self.symbols.ids().filter(|&id| self.symbols[id].proc.is_some());
        let mut pending: Vec<SymbolId> = translated.chain([entry]).collect();
        let mut seen = FxHashSet::default();
        while let Some(id) = pending.pop() {
            if let Some((unit, function)) = self.symbols[id].body().filter(|_| seen.insert(id)) {
                let mut mentions = Mentions::default();
                mentions.visit_statement(&function.statement.node, &function.statement.span);
                if [REACH_ERROR, "__seqc_assert"].iter().any(|name| mentions.0.contains(name)) {
                    return true;
                }
                pending.extend(mentions.0.iter().filter_map(|name| self.global(unit, name)));
            }
        }
        false
    }

    fn global(&self, unit: usize, name: &str) -> Option<SymbolId> {
        match self.units.file_scopes[unit].names.get(name) {
            Some(Entity::Symbol(_, id)) => Some(*id),
            _ => self.symbols.external.get(name).copied(),
        }
    }

    /// A constant condition has ruled out some code. If that `fails`, the condition is an assertion that holds.
    pub fn mark_if(&mut self, fails: bool) {
        if fails && self.mode == Mode::Run && self.body.reachable {
            self.b().keep(marker());
        }
    }
}
