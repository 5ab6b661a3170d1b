//! Random sequential programs compute in the interpreter what they compute when compiled.

use std::env;

use crate::generate;
use crate::harness::{POINTER_BITS, Project, Verdict};

/// The program, with a definition of `OBSERVE` before it and `last` at the end of `main`.
fn complete(program: &str, observer: &str, last: &str) -> String {
    format!("{observer}\n{program}\nint main(void) {{ run(); {last} }}")
}

fn compare(program: &str, pointer_bits: u8) -> Result<usize, String> {
    let printer = r#"#define OBSERVE(e) printf("%lluull,", (unsigned long long)(e))"#;
    let values = Project::new(&[&complete(program, printer, "")], pointer_bits).run_natively();
    let count = values.matches(',').count();

    let checker = format!(
        "const unsigned long long expected[] = {{ {values} 0 }}; int seen;\n\
         #define OBSERVE(e) ({{ unsigned long long got = (e); assert(got == expected[seen++]); }})"
    );
    let text = complete(program, &checker, &format!("assert(seen == {count});"));
    let result = Project::new(&[&text], pointer_bits).verify(false, Verdict::SafeInModel);
    result.map(|()| count).map_err(|problem| format!("{text}\n{problem}"))
}

#[test]
fn the_interpreter_agrees_with_the_compiler() {
    let programs = env::var("SEQC_PROGRAMS").map_or(10, |count| count.parse().unwrap());
    let mut values = 0;
    for seed in 0..programs {
        let program = generate::program(seed);
        for pointer_bits in POINTER_BITS {
            values += compare(&program, pointer_bits)
                .unwrap_or_else(|problem| panic!("{problem}\nseed {seed}, {pointer_bits} bits"));
        }
    }
    eprintln!("{programs} programs, {values} values");
    assert!(values as u64 > 50 * programs, "the programs observe too little");
}
