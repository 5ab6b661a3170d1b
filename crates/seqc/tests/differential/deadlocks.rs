//! Short programs of little but waits. Few of those are contended, so the passes remove the switch points around a
//! deadlock, and the records must still lead a replay exactly to it.

use fastrand::Rng;
use itertools::Itertools;
use seqc::{Options, Property};

use crate::{Bound, Case, programs};

const STATEMENTS: [&str; 8] = [
    "lock own[N]",
    "lock own[N]",
    "lock own[N]; unlock own[N]",
    "lock m",
    "await ready",
    "ready := true",
    "x := N",
    "yield",
];

fn random_case(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let [posted, main] = [("0", 1..=4), ("1", 0..=2)].map(|(number, lengths)| {
        let picked = (0..rng.u32(lengths)).map(|_| STATEMENTS[rng.usize(..STATEMENTS.len())]);
        picked.chain(["skip"]).join("; ").replace('N', number)
    });
    let text = format!(
        "var own: [int(0..2)]mutex var m: mutex var ready: bool := false var x: u8 := 0
         proc p() begin {posted} end
         proc main() begin post p(); {main} end"
    );
    let mut options = Options::default();
    options.properties = vec![Property::Deadlock];
    Case { file: "random.cp", text, options }
}

#[test]
fn deadlocks_replay_without_their_switch_points() {
    let mut outcomes = Vec::new();
    for case in (0..programs() / 2).map(random_case) {
        for bound in [Bound::Rounds, Bound::Contexts] {
            outcomes.extend(case.compare_around_least(bound).1);
        }
    }
    assert!(outcomes.iter().any(|it| it == "deadlock"), "{outcomes:?}");
}
