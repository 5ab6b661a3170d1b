//! The passes from a prepared program to one that a scheme takes.

pub mod choices;
mod counters;
pub mod extension;
pub mod goal;
pub mod task_numbers;
pub mod unroll;
pub mod waits;

use seqc_ir::{Diagnostic, Lowered, Prepared};

use self::waits::Lowering;
use crate::passes::Pass;
use crate::{Census, Goal, Legend, Settings, memory};

/// The error is a program too large to unroll.
pub fn lower(
    prepared: Prepared,
    goal: &Goal,
    settings: Settings,
) -> Result<(Lowered, Legend), Diagnostic> {
    let (Prepared { mut program, spec }, after) = (prepared, settings.after);
    let tasks = Census::task_numbers(&program);
    let mut recorder = Pass::Choices.run(&mut program, after, choices::record_choices);

    let properties = goal.properties(&spec).map(|property| property.extension);
    let extensions = properties.chain([memory::description_of(spec.memory_model).extension]);
    Pass::Waits.run(&mut program, after, |it| {
        Lowering::new(it, &spec, &tasks, settings.scheme.parking(), &mut recorder)
            .run(it, extensions)
    });
    Pass::TaskNumbers.run(&mut program, after, |it| task_numbers::number_tasks(it, &tasks));
    if settings.scheme.unrolls() {
        program = unroll::unroll(&program, &tasks, settings.int_bits)?;
        Pass::Unroll.finish(&program, after);
    } else {
        Pass::Counters.run(&mut program, after, counters::count_bounds);
    }
    Pass::Goal.run(&mut program, after, |it| goal.apply(it, &spec, &mut recorder.legend));
    Ok((Lowered { program, tasks }, recorder.legend))
}
