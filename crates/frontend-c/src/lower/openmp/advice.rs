//! What a report of a race tells of a construct: the iteration that a thread is in, and a clause that is missing.

use itertools::Itertools;
use seqc_c_syntax::Construct;
use seqc_ir::Fact;

use super::nests::{Nest, loop_variable};
use super::uses::starts_with_assignment;
use crate::failure::Result;
use crate::lower::{Entity, Location, Lowerer};
use crate::name_uses::NameUses;

impl<'a> Lowerer<'a> {
    /// For each shared scalar that a clause would keep from racing.
    pub(super) fn note_advice(&mut self, it: &Construct<'a>) -> Result<()> {
        let takes_clauses = ["parallel", "teams", "for", "simd", "sections", "taskloop"];
        if !it.leaves.iter().any(|leaf| takes_clauses.contains(leaf)) {
            return Ok(());
        }
        let NameUses { assigned, addressed, .. } = NameUses::of(it.body);
        let listed = it.listed(&["private", "firstprivate", "lastprivate", "linear", "reduction"]);
        for &name in assigned
            .difference(&addressed)
            .filter(|&&name| !listed.contains(&name) && Some(name) != loop_variable(it))
            .sorted()
        {
            let is_scalar = match self.lookup(name) {
                Some(Entity::Local(ty, Location::Memory(_)) | Entity::Symbol(ty, _)) => {
                    !ty.is_aggregate()
                }
                _ => false,
            };
            if is_scalar && let Some(advice) = self.advice(it, name) {
                let address =
                    self.identifier(name, it.syntax).and_then(|it| self.address_of(&it))?;
                let address = self.word(&address)?;
                self.b().note(Fact::Advises, &advice, vec![address]);
            }
        }
        Ok(())
    }

    fn advice(&self, it: &Construct<'a>, name: &'a str) -> Option<String> {
        let mend = match self.reduction_operator(it, name) {
            Some(op) => {
                format!("it is only accumulated, so it needs the clause reduction({op}:{name})")
            }
            None if !starts_with_assignment(name, it.body) => return None,
            None if loop_variable(it).is_some() => format!(
                "each iteration assigns it first, so it needs the clause private({name}), or lastprivate({name}) if it is read afterwards"
            ),
            None => format!(
                "each thread assigns it first, so it needs the clause private({name}), unless it is read afterwards"
            ),
        };
        Some(format!("{name} is shared in `omp {}`; {mend}", it.leaves.join(" ")))
    }

    pub(super) fn note_iteration(&mut self, it: &Construct<'a>, nest: &Nest<'a>) -> Result<()> {
        let levels = nest.levels[..nest.collapsed].iter().filter(|it| !it.ty.is_pointer());
        let (mut words, mut values) = (Vec::new(), Vec::new());
        for level in levels {
            let Location::Register(var) = self.identifier(level.name, it.syntax)?.location else {
                continue;
            };
            words.push(format!("{} = {{}}", level.name));
            values.push(var.get());
        }
        self.b().note(Fact::Iterates, &words.join(", "), values);
        Ok(())
    }
}
