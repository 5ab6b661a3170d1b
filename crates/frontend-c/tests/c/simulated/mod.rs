//! `leak` and `uninitialized` on random programs, whose generators simulate them and so know the verdict.
//!
//! With `SEQC_NATIVE_CHECKERS` set, LeakSanitizer and Valgrind must agree with the generators too.

mod heaps;
mod members;

use std::env;

use fastrand::Rng;
use seqc_ir::{Claim, Property};

use crate::harness::{POINTER_BITS, Project, Verdict};

struct Sample {
    /// The lines that may be blamed are marked.
    text: String,
    /// The verdict, if there is no bug.
    otherwise: Verdict,
}

/// `is_clean` says what a native checker finds, if it is exact for a program with that verdict.
fn compare(
    property: Property,
    generate: fn(&mut Rng) -> Sample,
    is_clean: fn(&Project, Verdict) -> Option<bool>,
) {
    let programs = env::var("SEQC_PROGRAMS").map_or(24, |count| count.parse().unwrap());
    let (mut bugs, mut confirmed) = (0, 0);
    for seed in 0..programs {
        let Sample { text, otherwise } = generate(&mut Rng::with_seed(seed));
        let (has_bug, pointer_bits) = (text.contains("// here"), POINTER_BITS[seed as usize % 2]);
        let mut project = Project::new(&[&text], pointer_bits);
        project.properties.push(property);
        let expected = if has_bug { Verdict::Fails(Claim::Keeps(property)) } else { otherwise };
        if let Err(problem) = project.verify(false, expected) {
            panic!("{text}\n{problem}\nseed {seed}, {pointer_bits} bits");
        }
        if env::var_os("SEQC_NATIVE_CHECKERS").is_some()
            && let Some(is_clean) = is_clean(&Project::new(&[&text], 64), otherwise)
        {
            assert_eq!(is_clean, !has_bug, "{text}\nthe native checker disagrees on seed {seed}");
            confirmed += 1;
        }
        bugs += u64::from(has_bug);
    }
    eprintln!("{property}: {programs} programs, {bugs} with a bug, {confirmed} confirmed natively");
    assert!((programs / 6..=programs * 5 / 6).contains(&bugs), "the verdicts are too one-sided");
}

#[test]
fn lost_blocks_are_found_and_no_others() {
    // Stale words on the stack would hide leaks, so only a program whose frames are all gone can be judged.
    compare(Property::Leak, heaps::sample, |project, otherwise| {
        let runner = ["env", "LSAN_OPTIONS=use_stacks=0:use_registers=0"];
        (otherwise != Verdict::NeverReturns)
            .then(|| project.passes_under(&["-fsanitize=leak"], &runner))
    });
}

#[test]
fn uses_of_unwritten_members_are_found_and_no_others() {
    compare(Property::Uninitialized, members::sample, |project, _| {
        Some(project.passes_under(&[], &["valgrind", "-q", "--error-exitcode=1"]))
    });
}
