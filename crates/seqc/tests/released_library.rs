//! A program that was written against the first release of the library, and uses each of its public items. It must
//! compile and run as it is, so it is never edited.

use std::collections::BTreeSet;
use std::error::Error;
use std::fmt::{Debug, Display};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::Duration;

use clap::ValueEnum;
use seqc::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

const RACE: &str = "var x: int := 0
proc writer() begin while x < 1 do x := x + 1 done end
proc main() begin post writer(); yield; assert x = 0 end";

#[derive(Default)]
struct Log(Mutex<BTreeSet<&'static str>>);

impl Observer for Log {
    fn warn(&self, warnings: &Diagnostics) {
        assert!(warnings.styled().contains("error"));
        self.0.lock().unwrap().insert("warn");
    }

    fn note(&self, _: &str) {
        self.0.lock().unwrap().insert("note");
    }

    fn stats(&self, _: &str) {
        self.0.lock().unwrap().insert("stats");
    }

    fn progress(&self, _: &str) {
        self.0.lock().unwrap().insert("progress");
    }

    fn interrupted(&self) -> bool {
        false
    }
}

fn every_option() -> Options {
    let mut options = Options::default();
    options.scheme = Some("lazy".to_owned());
    options.rounds = Some(2_u32);
    (options.delays, options.contexts) = (None::<u32>, None::<u32>);
    (options.pending, options.nodes) = (None::<u32>, None::<u32>);
    options.unwind = Some(2_u32);
    options.unwind_loops = vec!["race.cp:2=1".parse::<LoopUnwind>().unwrap()];
    options.int_bits = Some(16_u8);
    options.properties = vec![Property::Assert, Property::Deadlock, Property::Runtime];
    (options.preempt, options.cooperative) = (false, false);
    (options.memory_model, options.store_buffer) = (MemoryModel::Sc, None::<u32>);
    options.entry = Some("main".to_owned());
    (options.pointer_bits, options.malloc_may_fail) = (None::<u8>, false);
    (options.emit, options.verifier) = (Some(Target::C), Some(Verifier::Builtin));
    (options.timeout, options.jobs) = (Some(Duration::from_secs(600)), Some(1_usize));
    options.no_optimize = vec!["narrow".to_owned()];
    options.part = Some("1/1".parse::<Part>().unwrap());
    (options.stats, options.keep, options.verbose) = (true, None::<PathBuf>, true);
    options
}

#[test]
fn every_command_runs() -> Result<(), Box<dyn Error + Send + Sync>> {
    let (input, log) = (Input::new("race.cp", RACE), Log::default());
    let report: Report = check(&input, &every_option(), &log)?;
    let status: u8 = match report.verdict() {
        Verdict::Bug => report.verdict().exit_status(),
        Verdict::Safe | Verdict::Bounded | Verdict::Unknown => 0,
    };
    assert_eq!((status, report.verdict().to_string()), (10, "bug".to_owned()));
    for text in [report.to_string(), report.styled(), report.to_sarif(), report.to_html()] {
        assert!(text.contains("assertion failed"));
    }
    assert!(report.to_witness().unwrap_err().to_string().contains("one file"));
    assert_eq!(replay(&report.to_json(), Path::new(""), &Silent)?.verdict(), Verdict::Bug);
    assert_eq!(explore(&input, &Options::default(), &Silent)?.verdict(), Verdict::Bug);

    let translation: Translation = translate(&input, &every_option(), &Silent)?;
    let (text, map): (&str, String) = (translation.text(), translation.source_map());
    assert!(text.contains("int main"));
    assert_eq!(explain(&map, "VERIFICATION SUCCESSFUL\n", &Silent)?.verdict(), Verdict::Bounded);
    assert!(prove(&input, &every_option(), &Silent).unwrap_err().to_string().contains("proof"));

    let inputs = [Input::new("broken.cp", "proc"), input];
    let comparison: Comparison = compare(&inputs, &["lazy"], &Options::default(), &log)?;
    let formats = [Comparison::styled, Comparison::to_json, Comparison::to_csv, Comparison::to_svg];
    assert!(formats.iter().all(|format| format(&comparison).contains("lazy")));
    assert!(comparison.to_string().contains("rounds 2"));
    assert_eq!(*log.0.lock().unwrap(), BTreeSet::from(["note", "progress", "stats", "warn"]));

    assert_eq!(cli::run(["seqc", "check", "no such file.cp"]), ExitCode::from(2));
    assert!(Input::read("no such file.cp").is_err());
    Ok(())
}

#[test]
fn c_files_are_linked_and_given_flags() -> Result<(), Diagnostics> {
    let main = Input::new("main.c", "int d(void); int main(void) { return 1 / d(); }");
    let input =
        main.linked_with(Input::new("d.c", "int d(void) { return D; }")).with_flags(["-DD=0"]);
    assert_eq!(check(&input, &Options::default(), &Silent)?.verdict(), Verdict::Bug);
    Ok(())
}

#[test]
fn the_types_keep_their_traits() {
    fn plain<T: Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static>() {}
    fn cloned<T: Clone>() {}
    fn shown<T: Clone + Display>() {}
    fn stored<T: Clone + Eq + Serialize + DeserializeOwned>() {}
    fn names<T: ValueEnum + Copy + Eq>(values: &[T]) -> String {
        let name = |value: &T| value.to_possible_value().unwrap().get_name().to_owned();
        values.iter().map(name).collect::<Vec<_>>().join(" ")
    }
    plain::<(Input, Options, Report, Translation, Comparison, Diagnostics, Silent, Verdict)>();
    cloned::<(Input, Options, Silent)>();
    _ = [shown::<Report>, shown::<Comparison>, shown::<Diagnostics>, shown::<Part>];
    stored::<(Property, MemoryModel, Target, Part, LoopUnwind)>();

    assert!(Property::Assert < Property::Race && MemoryModel::default() == MemoryModel::Sc);
    assert_eq!(names(&[Property::Race, Property::Nontermination]), "race nontermination");
    assert_eq!(names(&[MemoryModel::Tso, MemoryModel::Pso]), "tso pso");
    assert_eq!(names(&[Target::Boogie, Target::C]), "boogie c");
    assert_eq!(names(&[Verifier::Cbmc, Verifier::Boogie, Verifier::Corral]), "cbmc boogie corral");
}
