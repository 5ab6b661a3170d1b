//! Trees of posts whose only bug is one order of their segments, so that the scheduler alone decides the verdict.

use std::collections::BTreeSet;

use fastrand::Rng;
use seqc::{Options, Property};

use crate::{Bound, Case, programs};

const TASKS: usize = 5;

/// For each task and each of its segments, the tasks that it posts.
type Tree = Vec<Vec<Vec<usize>>>;

fn random_tree(rng: &mut Rng) -> Tree {
    let mut tree: Tree = vec![vec![Vec::new()]; TASKS];
    for _ in 0..rng.usize(..4) {
        tree[rng.usize(..TASKS)].push(Vec::new());
    }
    let parents = rng.usize(1..TASKS);
    for child in 1..TASKS {
        let segments = &mut tree[rng.usize(..child.min(parents))];
        let segment = rng.usize(..segments.len());
        segments[segment].push(child);
    }
    tree
}

/// The tasks of the segments of a random execution, which may stop early.
fn random_order(rng: &mut Rng, tree: &Tree) -> Vec<usize> {
    let (mut order, mut ready) = (Vec::new(), vec![(0, 0)]);
    while !ready.is_empty() {
        let (task, segment) = ready.swap_remove(rng.usize(..ready.len()));
        order.push(task);
        ready.extend(tree[task][segment].iter().map(|&child| (child, 0)));
        ready.extend((segment + 1 < tree[task].len()).then_some((task, segment + 1)));
    }
    order.truncate(rng.usize(2..=2 * order.len()));
    order
}

fn random_case(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let tree = random_tree(&mut rng);
    let order = random_order(&mut rng, &tree);
    let mut text = String::from("var step: u8 := 0\n");
    for (task, segments) in tree.iter().enumerate() {
        let mut turns = (0..order.len()).filter(|&step| order[step] == task);
        let segment = |children: &Vec<usize>| {
            let posts: String = children.iter().map(|child| format!("post p{child}(); ")).collect();
            let (turn, end) = (turns.next().unwrap_or(order.len()), order.len());
            format!("{posts}assume step = {turn}; step := step + 1; assert step < {end}")
        };
        let body: Vec<String> = segments.iter().map(segment).collect();
        text += &format!("proc p{task}() begin {} end\n", body.join("; yield; "));
    }
    let mut options = Options::default();
    options.entry = Some("p0".to_owned());
    options.properties = vec![Property::Assert];
    Case { file: "random.cp", text, options }
}

#[test]
fn each_order_takes_the_same_bound_as_in_explicit_search() {
    let mut seen = BTreeSet::new();
    for case in (0..programs()).map(random_case) {
        for bound in [Bound::Contexts, Bound::Pending] {
            seen.insert((bound, case.compare_around_least(bound).0));
        }
    }
    for (bound, values) in [(Bound::Contexts, 2..=6), (Bound::Pending, 1..=4)] {
        for least in values.map(Some).chain([None]) {
            assert!(seen.contains(&(bound, least)), "no program has least {bound:?} {least:?}");
        }
    }
}
