//! The command lines of the three verifiers.

use seqc_ir::{Program, RunCommand};

use crate::bounds::Bounds;

/// Makes Boogie 3 print the `{:print}` attributes on the failing path.
pub(crate) const BOOGIE_3_VALUES: &str = "/enhancedErrorMessages:1";
/// Makes Boogie 2, which ignores `{:print}`, print the solver's model.
pub(crate) const BOOGIE_2_VALUES: &str = "/printModel:1";
/// Makes Corral print the arguments of `boogie_si_record` calls.
pub(crate) const CORRAL_VALUES: &str = "/printDataValues:1";

/// How to run Boogie 3, Boogie 2 and Corral, in this order, on what [`emit`](crate::emit) makes of `program`.
pub fn commands(program: &Program) -> Vec<RunCommand> {
    commands_within(&Bounds::new(program))
}

pub(crate) fn commands_within(bounds: &Bounds) -> Vec<RunCommand> {
    // Calls beyond the inlining depth are dropped. One counterexample is all that is read.
    let boogie =
        format!("boogie /inline:assume /loopUnroll:{} /errorLimit:1", bounds.loop_unroll());
    let corral = format!("corral {{}} /recursionBound:{}", bounds.recursion_bound());
    // Without the theory of arrays, which is Boogie 3's default, equal cells do not make equal maps.
    let lines = [
        ("Boogie 3", format!("{boogie} {BOOGIE_3_VALUES} {{}}")),
        ("Boogie 2", format!("{boogie} /useArrayTheory {BOOGIE_2_VALUES} {{}}")),
        ("Corral", format!("{corral} /useArrayTheory {CORRAL_VALUES} /noTraceOnDisk")),
    ];
    let words = |line: String| line.split(' ').map(String::from).collect();
    lines.map(|(verifier, line)| RunCommand { verifier, words: words(line) }).into()
}
