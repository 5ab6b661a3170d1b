//! The report for people.

use std::fmt::{self, Display, Formatter};

use anstyle::{AnsiColor, Style};
use seqc_ir::{Diagnostic, Location, Span};

use super::interleaving::Interleaving;
use super::{Context, Cut, CutKind, Finding, Method, Report, Verdict, words};
use crate::diagnostics::render;
use crate::excerpt::printable;
use crate::options::name_of;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const LINES_BEFORE_FAILURE: usize = 2;
/// Of longer lists, of blocked tasks or of cut loops, only the start is shown.
const MAX_LISTED: usize = 12;

pub struct Text<'a>(pub &'a Report);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (Text(report), verdict) = (self, self.0.verdict());
        let colour = match verdict {
            Verdict::Bug => AnsiColor::Red,
            Verdict::Safe | Verdict::Bounded => AnsiColor::Green,
            Verdict::Unknown => AnsiColor::Yellow,
        };
        let style = colour.on_default().bold();
        writeln!(f, "{style}{verdict}{style:#}{BOLD}: {}{BOLD:#}", printable(&headline(report)))?;
        if let Finding::Bug(bug) = &report.finding {
            in_source(f, &report.context, words::culprits(&bug.trace))?;
            writeln!(
                f,
                "{}",
                Interleaving { trace: &bug.trace, sources: &report.context.sources }
            )?;
        }
        if let Finding::Unproved(failed) = &report.finding {
            in_source(f, &report.context, words::obligation(failed))?;
        }
        for (name, value) in facts(report) {
            writeln!(f, "  {DIM}{name:<7}{DIM:#}  {}", printable(&value))?;
        }
        let yellow = AnsiColor::Yellow.on_default().bold();
        words::warning(report)
            .map_or(Ok(()), |warning| writeln!(f, "{yellow}warning{yellow:#}: {warning}"))
    }
}

/// What follows the verdict.
pub fn headline(Report { finding, bounds, .. }: &Report) -> String {
    match (finding, bounds.part) {
        (Finding::Bug(bug), _) => words::failure(&bug.trace.failure),
        (Finding::Safe(..), _) => "no execution has a bug".to_owned(),
        (Finding::Bounded(_), None) => "no bug within the bounds".to_owned(),
        (Finding::Bounded(_), Some(part)) => {
            format!("no bug within the bounds, in part {} of {}", part.index, part.count)
        }
        (Finding::Unknown(reason), _) => reason.clone(),
        (Finding::Unproved(failed), _) => words::unproved(failed),
    }
}

/// What a verdict rests on, line by line. A line without a name goes on from the one before.
pub fn facts(report: &Report) -> Vec<(&'static str, String)> {
    let Report { context, method, bounds, finding, also } = report;
    let mut facts = Vec::new();
    let mut list = |name: &'static str, lines: Vec<String>| {
        let names = [name].into_iter().chain(std::iter::repeat(""));
        facts.extend(names.zip(lines).filter(|(_, line)| !line.is_empty()));
    };
    let checked = vec![checked(context)];
    let bounds = vec![bounds.to_string()];
    match finding {
        Finding::Bug(bug) => {
            let origin = context.sources.attribution(bug.trace.failure.span);
            list(
                "source",
                Vec::from_iter(
                    origin.map(|Location { file, line, column }| format!("{file}:{line}:{column}")),
                ),
            );
            let assumed = |&span: &Span| {
                format!("{}, which the replay cannot evaluate", quote(context, span))
            };
            list("assumed", shortened(bug.trace.assumed.iter().map(assumed)));
            list("bounds", bounds);
        }
        Finding::Safe(proof, _) => {
            list("checked", checked);
            list("because", vec![words::proof(*proof)]);
        }
        Finding::Bounded(coverage) => {
            list("checked", checked);
            list("bounds", bounds);
            let nothing = coverage
                .cuts
                .is_empty()
                .then(|| "nothing: no loop or recursion met a bound".to_owned());
            list("cut", shortened(coverage.cuts.iter().map(|it| cut(context, it)).chain(nothing)));
        }
        Finding::Unknown(_) => list("at", bounds),
        Finding::Unproved(_) => list("note", vec![words::UNPROVED.to_owned()]),
    }
    let memory_model = Some(context.reading.memory_model).filter(|it| !it.is_sc());
    list("memory", Vec::from_iter(memory_model.as_ref().map(name_of)));
    let opaque = |(span, name): &(Span, String)| {
        format!("`{name}`, called at {}, {}", context.place(*span), words::OPAQUE)
    };
    list("opaque", context.opaque.iter().map(opaque).collect());
    let method = match method {
        Method::Translation { scheme, verifier } => format!("scheme {scheme}, verifier {verifier}"),
        Method::Search => "explicit search".to_owned(),
        Method::Analysis => "static analysis".to_owned(),
    };
    list("method", vec![method]);
    list("also", Vec::from_iter(also.as_deref().map(in_brief)));
    facts
}

fn checked(context: &Context) -> String {
    Vec::from_iter(context.reading.properties.iter().map(name_of)).join(", ")
}

fn in_brief(report: &Report) -> String {
    let (verdict, checked) = (report.verdict(), checked(&report.context));
    match &report.finding {
        Finding::Bounded(_) => format!("{verdict} for {checked}, within {}", report.bounds),
        Finding::Unknown(reason) => format!("{verdict} for {checked}: {reason}"),
        _ => format!("{verdict} for {checked}"),
    }
}

fn shortened(mut lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut first: Vec<String> = lines.by_ref().take(MAX_LISTED).collect();
    let more = lines.count();
    first.extend((more > 0).then(|| format!("and {more} more, which --format json lists")));
    first
}

fn quote(context: &Context, span: Span) -> String {
    format!("`{}` at {}", context.sources.excerpt(span, 40), context.place(span))
}

fn cut(context: &Context, cut: &Cut) -> String {
    let (maybe, place) = (if cut.is_certain { "" } else { "perhaps " }, quote(context, cut.span));
    let unmodelled = context.unmodelled_at(cut.span).map(|what| format!("not modelled: {what}"));
    let (what, bound, one, many) = match cut.kind {
        CutKind::Loop(bound) => ("the loop", bound, "iteration", "iterations"),
        CutKind::Recursion(bound) => ("the recursion of", bound, "activation", "activations"),
        CutKind::Buffer(size) => {
            ("the store", Some(size), "other that still waits", "others that still wait")
        }
        CutKind::Error => return format!("{place}, a run-time error: see --property runtime"),
        CutKind::Unmodelled => {
            return format!("{maybe}{place}, {}", unmodelled.as_deref().unwrap_or("not modelled"));
        }
    };
    let after = bound.map(|n| format!(", after {}", words::counted(n as usize, one, many)));
    let or = unmodelled.map(|unmodelled| format!(", or {unmodelled}"));
    format!("{maybe}{what} {place}{}{}", after.unwrap_or_default(), or.unwrap_or_default())
}

fn in_source(
    f: &mut Formatter<'_>,
    context: &Context,
    mut labels: Vec<(Span, String)>,
) -> fmt::Result {
    labels.truncate(MAX_LISTED);
    let rendered = render(
        &context.sources,
        &Diagnostic { labels, ..Diagnostic::error("") },
        LINES_BEFORE_FAILURE,
    );
    // The headline stands in for the diagnostic's own.
    f.write_str(rendered.split_once('\n').map_or("", |(_, source)| source))
}
