//! The schemes' encoding of store buffers, against the interpreter's real ones.

use std::collections::BTreeSet;

use fastrand::Rng;
use seqc::{MemoryModel, Options, Property};

use crate::{Bound, Case, programs};

const CELLS: [&str; 4] = ["x", "y", "cells[false]", "cells[true]"];

/// Store buffering or message passing between two tasks, with random statements mixed in.
fn program(rng: &mut Rng) -> String {
    let (cells, passes_message) = ([CELLS[rng.usize(..4)], CELLS[rng.usize(..4)]], rng.bool());
    let usual = if passes_message { "c = 1 & d = 0" } else { "a = 0 & c = 0" };
    let target = [usual, usual, usual, "a + b + c + d = 2 & x + y < 3"][rng.usize(..4)];
    let mut task = |me: usize| {
        let (mine, theirs) = (cells[me], cells[1 - me]);
        let [first, second] = [["a", "b"], ["c", "d"]][me];
        let mut body = vec![format!("{mine} := 1"), format!("{first} := {theirs}")];
        if passes_message {
            body = match me {
                0 => vec![format!("{mine} := 1"), format!("{theirs} := 1")],
                _ => vec![format!("{first} := {mine}"), format!("{second} := {theirs}")],
            };
        }
        for _ in 0..rng.u32(..3) {
            let extra = [
                "fence".to_owned(),
                format!("{mine} := 2"),
                format!("{theirs} := 2"),
                format!("{second} := {mine}"),
                format!("cells[{theirs} = 0] := 3"),
                format!("atomic begin {theirs} := {theirs} + 1 end"),
                format!("lock m; {mine} := 3; unlock m"),
                format!("await {theirs} != 0"),
                format!("if {mine} = 0 then fence fi"),
                format!("while {theirs} = 0 do {mine} := 2 done"),
                "post idle()".to_owned(),
                // No buffer can serve a whole map, so this is cut.
                format!("if {theirs} = 1 then copy := cells fi"),
            ];
            body.insert(rng.usize(..=body.len()), extra[rng.usize(..extra.len())].clone());
        }
        body.join("; ")
    };
    format!(
        "var x, y, a, b, c, d: int := 0 var cells, copy: [bool] int var m: mutex
         proc idle() begin skip end
         proc p() begin {} end
         proc main() begin
           var t: task
           atomic begin cells[false], cells[true] := 0, 0 end;
           post t := p(); {}; join t;
           atomic begin assert !({target}) end
         end",
        task(0),
        task(1)
    )
}

#[test]
fn every_scheme_finds_exactly_what_real_store_buffers_allow() {
    let (mut verdicts, mut outcomes) = (BTreeSet::new(), BTreeSet::new());
    for seed in 0..programs() / 2 {
        let mut rng = Rng::with_seed(seed);
        let text = program(&mut rng);
        let (capacity, seeks_deadlock) = (rng.u32(1..=3), rng.u32(..4) == 0);
        let under = |model: MemoryModel| {
            let mut options = Options::default();
            (options.memory_model, options.preempt, options.unwind) = (model, true, Some(1));
            options.store_buffer = (model != MemoryModel::Sc).then_some(capacity);
            options.properties =
                vec![if seeks_deadlock { Property::Deadlock } else { Property::Assert }];
            Case { file: "random.cp", text: text.clone(), options }
        };
        let [tso, pso] = [MemoryModel::Tso, MemoryModel::Pso].map(|model| {
            let others = [Bound::Delays, Bound::Contexts];
            others
                .get(seed as usize % 8)
                .inspect(|&&bound| _ = under(model).compare_around_least(bound));
            let (least, found) = under(model).compare_around_least(Bound::Rounds);
            outcomes.extend(found);
            least.is_some()
        });
        assert!(pso || !tso, "{text}");
        verdicts.insert((under(MemoryModel::Sc).least(Bound::Rounds).is_some(), tso, pso));
    }
    assert!(outcomes.contains("unknown") && !outcomes.contains("undecided"), "{outcomes:?}");
    for wanted in
        [(true, true, true), (false, true, true), (false, false, true), (false, false, false)]
    {
        assert!(verdicts.contains(&wanted), "no program has {wanted:?} under SC, TSO and PSO");
    }
}
