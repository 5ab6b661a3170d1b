//! Whatever is done to a program, the result is valid IR or errors at real places.

use fastrand::Rng;

use crate::lowering::PROGRAMS;
use crate::outcome;

/// Words, and the single characters between them.
fn tokens(source: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_ascii_alphanumeric();
    let pieces = source.split_inclusive(|c| !is_word(c));
    let split = pieces.map(|piece| piece.split_at(piece.find(|c| !is_word(c)).unwrap_or(0)));
    split.flat_map(|(word, mark)| [word, mark]).filter(|token| !token.is_empty()).collect()
}

fn mutate(rng: &mut Rng, programs: &[Vec<&str>]) -> String {
    let (own, other) = (rng.choice(programs).unwrap(), rng.choice(programs).unwrap());
    let mut tokens = own.clone();
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..tokens.len());
        let is_short_word =
            |token: &&str| token.len() < 3 && token.starts_with(char::is_alphanumeric);
        match rng.usize(..8) {
            0 => _ = tokens.remove(at),
            1 => tokens.insert(at, rng.choice(other).unwrap()),
            2 => tokens.insert(at, rng.choice(["é", "\u{200b}", "/*", "{:", "\n", "\0"]).unwrap()),
            3 => tokens.truncate(at + 4),
            // An operand for an operand mostly still parses, and so reaches the checks.
            _ => {
                let operands = own.iter().copied().filter(is_short_word);
                let operands: Vec<_> = operands.chain(["*", "self", "(1, true)"]).collect();
                if let Some(token) = tokens[at..].iter_mut().find(|token| is_short_word(token)) {
                    *token = rng.choice(operands).unwrap();
                }
            }
        }
    }
    tokens.concat()
}

#[test]
fn mutants_compile_or_get_errors() {
    let programs = PROGRAMS.map(|(_, source)| tokens(source));
    let is_valid =
        |&seed: &u64| !outcome(&mutate(&mut Rng::with_seed(seed), &programs)).starts_with("error");
    let valid = (0..10_000).filter(is_valid).count();
    assert!((500..9000).contains(&valid), "{valid} mutants are valid");
}
