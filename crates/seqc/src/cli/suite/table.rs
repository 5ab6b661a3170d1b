//! The scores, counted by suite and property.

use std::collections::BTreeMap;

use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::tasks::{Score, Task};
use crate::excerpt::printable;

/// How many tasks got each of [`Score::ALL`].
type Counts = [usize; Score::ALL.len()];

#[derive(Default)]
pub struct Table {
    rows: BTreeMap<(String, String), Counts>,
    total: Counts,
}

impl Table {
    pub fn add(&mut self, task: &Task, score: Score) {
        let row = self.rows.entry((task.suite.clone(), task.property.clone())).or_default();
        row[score as usize] += 1;
        self.total[score as usize] += 1;
    }

    pub fn count(&self, score: Score) -> usize {
        self.total[score as usize]
    }

    pub fn done(&self) -> usize {
        self.total.iter().sum()
    }

    /// As Markdown, with aligned columns.
    pub fn to_text(&self) -> String {
        let is_shown = |score: &Score| {
            !matches!(score, Score::Unknown | Score::Crashed) || self.count(*score) > 0
        };
        let scores: Vec<Score> = Score::ALL.into_iter().filter(is_shown).collect();
        let row = |suite: &str, property: &str, counts: &Counts| -> Vec<String> {
            let numbers = scores.iter().map(|&score| counts[score as usize]);
            let numbers = [counts.iter().sum()].into_iter().chain(numbers).map(|n| n.to_string());
            [printable(suite), printable(property)].into_iter().chain(numbers).collect()
        };
        let titles =
            ["suite", "property", "tasks"].into_iter().chain(scores.iter().map(|s| s.name()));
        let mut lines: Vec<Vec<String>> = vec![titles.map(str::to_owned).collect()];
        lines.extend(
            self.rows.iter().map(|((suite, property), counts)| row(suite, property, counts)),
        );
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
        let by_score = |counts: &Counts| -> BTreeMap<String, usize> {
            Score::ALL.map(|score| (score.name().replace(' ', "_"), counts[score as usize])).into()
        };
        let rows = self.rows.iter().map(|((suite, property), counts)| {
            json!({"suite": suite, "property": property, "scores": by_score(counts)})
        });
        let rows: Vec<_> = rows.collect();
        format!("{:#}\n", json!({"version": 1, "suites": rows, "total": by_score(&self.total)}))
    }
}
