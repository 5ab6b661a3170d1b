//! Measures seqc beside another sequentialization tool, by CPU time, on a list of C programs.

use std::error::Error;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use clap::Parser;
use serde::Deserialize;
use wait4::Wait4;

type Measured<T> = Result<T, Box<dyn Error>>;

/// Both tools' output is free of loops, and states its own checks.
const CBMC: &str = "cbmc --32 --unwind 1 --no-unwinding-assertions --no-standard-checks --no-malloc-may-fail --stop-on-fail";
/// The exit status of CBMC and of seqc for a bug.
const BUG: i32 = 10;

#[derive(Parser)]
struct Args {
    /// A table with the columns repo, path, expected, unwind, rounds and peer_rounds
    tasks: PathBuf,
    /// The folder that has each task's file at REPO/PATH
    #[arg(long)]
    root: PathBuf,
    /// A command that prints a sequential C program, given a file, the rounds and the unwinding bound
    #[arg(long)]
    peer: Option<String>,
    /// The CPU seconds that a run may take, and that one counts as if it takes more
    #[arg(long, default_value_t = 60)]
    cap: u32,
    /// One more flag for seqc; may be repeated
    #[arg(long, allow_hyphen_values = true)]
    flag: Vec<String>,
    /// Cargo passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Deserialize)]
struct Task {
    repo: PathBuf,
    path: PathBuf,
    expected: String,
    unwind: String,
    rounds: String,
    peer_rounds: String,
}

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    peak_bytes: u64,
    is_capped: bool,
}

struct Row {
    cbmc: Cost,
    check: Cost,
    /// The peer's translation, and CBMC on that.
    peer: Option<[Cost; 2]>,
}

impl Args {
    /// The command must end with `status`, unless it reaches the cap.
    fn measure(&self, words: &[String], status: i32, output: Stdio) -> Measured<Cost> {
        let mut command = Command::new("sh");
        command.args(["-c", "ulimit -t \"$0\" && exec \"$@\"", &self.cap.to_string()]).args(words);
        let ended = command.stdout(output).stderr(Stdio::null()).spawn()?.wait4()?;
        let seconds = (ended.rusage.utime + ended.rusage.stime).as_secs_f64();
        let is_capped = ended.status.code().is_none() && seconds > f64::from(self.cap) - 1.0;
        if !is_capped && ended.status.code() != Some(status) {
            return Err(
                format!("`{}` ended with {}, not {status}", words.join(" "), ended.status).into()
            );
        }
        let seconds = if is_capped { self.cap.into() } else { seconds };
        Ok(Cost { seconds, peak_bytes: ended.rusage.maxrss, is_capped })
    }

    fn row(&self, task: &Task, sequential: &Path) -> Measured<Row> {
        let file = self.root.join(&task.repo).join(&task.path).display().to_string();
        let verdict = if task.expected == "bug" { BUG } else { 0 };
        let translate = |words: &[String]| self.measure(words, 0, File::create(sequential)?.into());
        let cbmc = || {
            self.measure(
                &[words(CBMC), vec![sequential.display().to_string()]].concat(),
                verdict,
                Stdio::null(),
            )
        };
        let seqc = |command: &str| {
            let Task { rounds, unwind, .. } = task;
            let flags = format!(
                "{command} --32 --property assert --scheme lazy --rounds {rounds} --unwind {unwind}"
            );
            [
                vec![env!("CARGO_BIN_EXE_seqc").to_owned()],
                words(&flags),
                self.flag.clone(),
                vec![file.clone()],
            ]
            .concat()
        };

        translate(&seqc("translate --emit c"))?;
        let mut row = Row {
            cbmc: cbmc()?,
            check: self.measure(
                &seqc("check --jobs 1 --allow-unmodelled"),
                verdict,
                Stdio::null(),
            )?,
            peer: None,
        };
        if let Some(peer) = &self.peer {
            let command = shlex::split(peer).ok_or("--peer has an open quote")?;
            let arguments = vec![file.clone(), task.peer_rounds.clone(), task.unwind.clone()];
            row.peer = Some([translate(&[command, arguments].concat())?, cbmc()?]);
        }
        Ok(row)
    }
}

fn words(text: &str) -> Vec<String> {
    text.split(' ').map(str::to_owned).collect()
}

fn shown(cost: Cost) -> String {
    if cost.is_capped { format!("> {}", cost.seconds) } else { format!("{:.2}", cost.seconds) }
}

impl Row {
    /// How many times faster seqc is: with CBMC on both outputs, and from end to end.
    fn ratios(&self) -> Option<[f64; 2]> {
        let [translation, cbmc] = self.peer?.map(|cost| cost.seconds);
        Some([cbmc / self.cbmc.seconds, (translation + cbmc) / self.check.seconds])
    }
}

fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}

fn main() -> Measured<()> {
    let args = Args::parse();
    let scratch = tempfile::tempdir()?;
    let mut rows = Vec::new();
    println!(
        "| task | CBMC on seqc's C | `check` | its memory | peer | CBMC on the peer's C | ratio of CBMC | ratio end to end |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    for task in csv::ReaderBuilder::new().delimiter(b'\t').from_path(&args.tasks)?.deserialize() {
        let task: Task = task?;
        let row = args.row(&task, &scratch.path().join("sequential.c"))?;
        let mut cells =
            vec![shown(row.cbmc), shown(row.check), format!("{} MB", row.check.peak_bytes >> 20)];
        cells.extend(row.peer.into_iter().flatten().map(shown));
        cells.extend(row.ratios().into_iter().flatten().map(|ratio| format!("{ratio:.1}")));
        println!("| `{}` | {} |", task.path.display(), cells.join(" | "));
        rows.push(row);
    }

    let cbmc = geometric_mean(rows.iter().map(|row| row.cbmc.seconds));
    let check = geometric_mean(rows.iter().map(|row| row.check.seconds));
    println!("\nGeometric means: CBMC on seqc's C {cbmc:.3} s, check {check:.3} s");
    if let Some(ratios) = rows.iter().map(Row::ratios).collect::<Option<Vec<_>>>() {
        let [cbmc, whole] =
            [0, 1].map(|which| geometric_mean(ratios.iter().map(|both| both[which])));
        println!("Times faster than the peer: CBMC {cbmc:.1}, end to end {whole:.1}");
    }
    Ok(())
}
