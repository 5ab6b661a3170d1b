//! Permissions in C conflict exactly where their elements overlap and no mutex keeps their blocks apart.

use std::ops::Range;

use fastrand::Rng;
use itertools::iproduct;
use seqc::{Input, Options, Property, Silent, Verdict};

use crate::programs;

struct Block {
    is_locked: bool,
    /// Each with whether it is for writing.
    permissions: Vec<(Range<usize>, bool)>,
}

impl Block {
    fn random(rng: &mut Rng) -> Block {
        let permissions = (0..rng.usize(1..=2)).map(|_| {
            let first = rng.usize(..6);
            (first..first + rng.usize(..3), rng.u32(..3) > 0)
        });
        Block { permissions: permissions.collect(), is_locked: rng.bool() }
    }

    fn text(&self) -> String {
        let each = self.permissions.iter().map(|(elements, writes)| {
            let verb = if *writes { "WRITE" } else { "READ" };
            format!("SEQC_PERMIT_{verb}_ARRAY(a + {}, {});", elements.start, elements.len())
        });
        let block = format!("{{ {} }}", String::from_iter(each));
        if self.is_locked {
            format!("pthread_mutex_lock(&m); {block} pthread_mutex_unlock(&m);\n")
        } else {
            block + "\n"
        }
    }

    fn conflicts_with(&self, other: &Block) -> bool {
        let mut pairs = iproduct!(&self.permissions, &other.permissions);
        !(self.is_locked && other.is_locked)
            && pairs.any(|(one, other)| {
                (one.1 || other.1) && one.0.clone().any(|it| other.0.contains(&it))
            })
    }
}

#[test]
fn the_search_and_a_scheme_find_the_conflicts_that_there_are() {
    let (count, mut conflicting) = (programs() / 3, 0);
    for seed in 0..count {
        let mut rng = Rng::with_seed(seed);
        let threads = [(); 2].map(|()| [(); 2].map(|()| Block::random(&mut rng)));
        let [one, other] =
            threads.each_ref().map(|it| String::from_iter(it.iter().map(Block::text)));
        let text = format!(
            "#include <pthread.h>\n#include <seqc.h>\npthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER;\nint a[8];\n\
             void *run(void *arg) {{\n{one}return arg; }}\n\
             int main(void) {{ pthread_t t; pthread_create(&t, 0, run, 0);\n{other}}}\n"
        );
        let is_bug =
            iproduct!(&threads[0], &threads[1]).any(|(one, other)| one.conflicts_with(other));
        let (input, mut options) = (Input::new("random.c", &text), Options::default());
        options.properties = vec![Property::Race];
        let searched = seqc::explore(&input, &options, &Silent).unwrap();
        (options.scheme, options.rounds) = (Some("lazy".to_owned()), Some(2));
        for report in [searched, seqc::check(&input, &options, &Silent).unwrap()] {
            assert_eq!(report.verdict() == Verdict::Bug, is_bug, "{text}\n{report}");
        }
        conflicting += u64::from(is_bug);
    }
    assert!(count / 5 < conflicting && conflicting < count * 4 / 5, "{conflicting} of {count}");
}
