//! Inline assembly: straight-line x86 code, of the instructions in [`instructions`].
//!
//! The operands are bound to registers and addresses, the instructions run on those, and the outputs are written
//! back. Registers and flags are expressions, so only what the program uses of them leaves any code.

mod alu;
mod compare_exchange;
mod instructions;
mod machine;
mod operands;
mod template;

use itertools::Itertools;
use lang_c::ast::AsmStatement;
use seqc_c_syntax::Named;

use self::machine::Machine;
use super::Lowerer;
use crate::failure::{Result, unmodelled};
use crate::literals::Text;

/// For whatever is beyond the model.
fn unknown<T>() -> Result<T> {
    unmodelled("inline assembly")
}

impl<'a> Lowerer<'a> {
    pub fn assembly(&mut self, it: &'a AsmStatement) -> Result<()> {
        let (template, outputs, inputs, qualifier) = match it {
            AsmStatement::GnuBasic(template) => (template, &[][..], &[][..], None),
            AsmStatement::GnuExtended(it) => {
                (&it.template, &it.outputs[..], &it.inputs[..], it.qualifier.as_ref())
            }
        };
        let operands = outputs.iter().chain(inputs).map(|it| &it.node);
        let names = operands.map(|it| it.symbolic_name.as_ref().map(Named::name)).collect_vec();
        let text = Text::parse(&template.node, &self.target).to_string_lossy();
        let Some(code) = template::parse(&text, &names) else { return unknown() };
        if self.is_unevaluated() {
            self.note_effect();
            return Ok(());
        }
        let is_volatile = qualifier.is_some() || outputs.is_empty();
        let mut machine = Machine::new(self, template.span, is_volatile);
        let results = machine.bind_operands(outputs, inputs, &names)?;
        code.iter().try_for_each(|instruction| machine.execute(instruction))?;
        machine.write_back(results)
    }
}
