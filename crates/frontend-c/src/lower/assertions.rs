//! Finds the assertions in code that is not translated, because control cannot get there.

use super::symbols::{REACH_ERROR, SymbolId};
use super::{Lowerer, Mode};
use crate::finish::marker;

impl Lowerer<'_> {
    /// Whether the text of `entry` or of a translated function has an assertion, or names a function that has one.
    pub fn may_assert(&self, entry: SymbolId) -> bool {
        let translated = self.symbols.ids().filter(|&id| self.symbols[id].proc.is_some());
        let names = self.names_reached(translated.chain([entry]), |_| true);
        [REACH_ERROR, "__seqc_assert"].iter().any(|name| names.contains(name))
    }

    /// A constant condition has ruled out some code. If that `fails`, the condition is an assertion that holds.
    pub fn mark_if(&mut self, fails: bool) {
        if fails && self.mode == Mode::Run && self.body.reachable {
            self.b().keep(marker());
        }
    }
}
