//! OpenMP as tasks has the bugs that a search of a team's interleavings finds.

use std::collections::BTreeSet;

use fastrand::Rng;
use seqc::{Input, Options, Property, Silent, Verdict};

use crate::{json, programs};

/// Where an access goes, in terms of the iteration `i`. Most keep iterations apart.
#[rustfmt::skip]
const PLACES: [&str; 12] = [
    "a[i]", "a[i]", "a[i]", "b[i]", "b[i]", "b[i]", "a[2 - i]", "b[i + 1]", "a[i / 2]", "x",
    "((char *)b)[4 * i + 3]", "((char *)a)[3 * i + 2]",
];

fn statement(rng: &mut Rng) -> String {
    let [to, from] = [(); 2].map(|()| rng.choice(PLACES).unwrap());
    match rng.u32(..8) {
        0 => format!("if ({from} == 1) {to} = 2;"),
        1 => format!("own = {from}; {to} = own + 1;"),
        2 => format!("__builtin_memset(&b[i], 1, {});", rng.choice([4, 4, 5]).unwrap()),
        3..=5 => format!("own = {from};"),
        _ => format!("{to} = 1;"),
    }
}

/// The words of a directive, and its statement.
fn part(rng: &mut Rng, is_combined: bool) -> (String, String) {
    let block = |rng: &mut Rng| format!("{{ int i = {}; {} }}\n", rng.u32(..3), statement(rng));
    match rng.u32(..if is_combined { 4 } else { 5 }) {
        0 => (
            "sections".to_owned(),
            format!("{{ {}#pragma omp section\n{}}}\n", block(rng), block(rng)),
        ),
        4 => ("single".to_owned(), block(rng)),
        _ => {
            let (clause, update) = match rng.u32(..8) {
                0 | 1 => ("reduction(+: x)", "x += i + 1;"),
                2 => ("reduction(^: x)", "x ^= i + 1;"),
                3 => ("lastprivate(x)", "x = i + 4;"),
                _ => ("", ""),
            };
            let body = std::iter::repeat_with(|| statement(rng))
                .find(|it| clause.is_empty() || !it.contains('x'));
            let text = format!("for (int i = 0; i < 3; i++) {{ {} {update} }}\n", body.unwrap());
            (format!("for {clause}"), text)
        }
    }
}

fn region(rng: &mut Rng) -> String {
    if rng.u32(..3) == 0 {
        let (words, text) = part(rng, true);
        return format!("#pragma omp parallel {words} private(own)\n{text}");
    }
    // Two reductions in one phase would be refused.
    let mut reductions = 0;
    let parts = (0..2).map(|_| {
        let (words, text) = part(rng, false);
        reductions += u32::from(words.contains("reduction"));
        format!("#pragma omp {words} {}\n{text}", if rng.bool() { "nowait" } else { "" })
    });
    let text = format!("#pragma omp parallel\n{{ int own;\n{}}}\n", String::from_iter(parts));
    if reductions < 2 { text } else { region(rng) }
}

#[test]
fn one_run_finds_what_a_search_of_two_threads_does() {
    let mut outcomes = BTreeSet::new();
    for seed in 0..programs() {
        let mut rng = Rng::with_seed(seed);
        let (region, avoided) = (region(&mut rng), rng.choice([2, 6, 7, 9]).unwrap());
        let text = format!(
            "int a[4], b[4] = {{1}}, x = 1, own;\nvoid reach_error(void);\n\
             int main(void) {{\n{region}if (x == {avoided}) reach_error();\n}}\n"
        );
        let (input, mut options) = (Input::new("random.i", &text), Options::default());
        (options.properties, options.jobs) = (vec![Property::Race, Property::Assert], Some(1));
        let searched = json(&seqc::explore(&input, &options, &Silent).unwrap());
        let is_bug = searched["verdict"] == "bug";
        outcomes.insert(searched["property"].as_str().unwrap_or("none").to_owned());

        let found = seqc::check(&input, &options, &Silent).unwrap();
        assert_eq!(found.verdict() == Verdict::Bug, is_bug, "{text}\n{found}");
        assert!(is_bug || json(&found)["method"] == "depth-first run", "{text}\n{found}");
        if seed % 4 == 0 {
            options.scheme = Some("depth-first".to_owned());
            let translated = seqc::check(&input, &options, &Silent).unwrap();
            let expected = if is_bug { Verdict::Bug } else { Verdict::Safe };
            assert_eq!(translated.verdict(), expected, "{text}\n{translated}");
        }
    }
    assert_eq!(Vec::from_iter(outcomes), ["assert", "none", "race"]);
}
