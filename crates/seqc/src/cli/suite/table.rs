//! The scores, counted by suite and property.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::Scored;
use super::tasks::{Score, Task};
use seqc_report::printable;

#[derive(Default)]
pub struct Table {
    rows: BTreeMap<(String, String), Tally>,
    total: Tally,
}

#[derive(Default)]
struct Tally {
    /// How many tasks got each of [`Score::ALL`].
    counts: [usize; Score::ALL.len()],
    /// How many of the right answers were `safe`, and not just `bounded`.
    proved: usize,
    /// How long each right answer took, in ascending order.
    times: Vec<Duration>,
}

impl Tally {
    fn add(&mut self, Scored { score, answer, time }: &Scored) {
        self.counts[*score as usize] += 1;
        if *score == Score::Right {
            self.proved += usize::from(answer.verdict == "safe");
            self.times.insert(self.times.partition_point(|other| other < time), *time);
        }
    }

    fn median_seconds(&self) -> Option<f64> {
        let last = self.times.len().checked_sub(1)?;
        let median = (self.times[last / 2] + self.times[last.div_ceil(2)]) / 2;
        Some(median.as_millis() as f64 / 1e3)
    }
}

impl Table {
    pub(super) fn add(&mut self, task: &Task, scored: &Scored) {
        self.rows.entry((task.suite.clone(), task.property.clone())).or_default().add(scored);
        self.total.add(scored);
    }

    pub fn count(&self, score: Score) -> usize {
        self.total.counts[score as usize]
    }

    pub fn done(&self) -> usize {
        self.total.counts.iter().sum()
    }

    /// As Markdown, with aligned columns.
    pub fn to_text(&self) -> String {
        let is_shown = |score: &Score| {
            !matches!(score, Score::Unknown | Score::Crashed) || self.count(*score) > 0
        };
        let scores: Vec<Score> = Score::ALL.into_iter().filter(is_shown).collect();
        let row = |suite: &str, property: &str, tally: &Tally| -> Vec<String> {
            let mut cells = vec![printable(suite), printable(property)];
            cells.push(tally.counts.iter().sum::<usize>().to_string());
            cells.extend(scores.iter().map(|&score| tally.counts[score as usize].to_string()));
            cells.push(tally.proved.to_string());
            cells.push(tally.median_seconds().map_or("-".to_owned(), |s| format!("{s:.2} s")));
            cells
        };
        let titles =
            ["suite", "property", "tasks"].into_iter().chain(scores.iter().map(|s| s.name()));
        let titles = titles.chain(["proved safe", "median time"]);
        let mut lines: Vec<Vec<String>> = vec![titles.map(str::to_owned).collect()];
        lines
            .extend(self.rows.iter().map(|((suite, property), tally)| row(suite, property, tally)));
        lines.push(row("total", "", &self.total));

        let width =
            |column: usize| lines.iter().map(|line| line[column].width()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..lines[0].len()).map(width).collect();
        lines.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
        let pad = |(column, cell): (usize, &String)| {
            let padding = " ".repeat(widths[column] - cell.width());
            if column < 2 { format!("| {cell}{padding} ") } else { format!("| {padding}{cell} ") }
        };
        lines
            .iter()
            .map(|line| line.iter().enumerate().map(pad).collect::<String>() + "|\n")
            .collect()
    }

    pub fn to_json(&self) -> String {
        let with_figures = |mut object: Value, key: &str, tally: &Tally| {
            let count =
                |score: Score| (score.name().replace(' ', "_"), tally.counts[score as usize]);
            object[key] = Value::from_iter(Score::ALL.map(count));
            object["proved_safe"] = json!(tally.proved);
            if let Some(seconds) = tally.median_seconds() {
                object["median_seconds"] = json!(seconds);
            }
            object
        };
        let rows = self.rows.iter().map(|((suite, property), tally)| {
            with_figures(json!({"suite": suite, "property": property}), "scores", tally)
        });
        let document = json!({"version": 1, "suites": Value::from_iter(rows)});
        format!("{:#}\n", with_figures(document, "total", &self.total))
    }
}
