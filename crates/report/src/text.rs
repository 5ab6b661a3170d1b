//! The report for people.

use std::fmt::{self, Display, Formatter};

use anstyle::{AnsiColor, Style};
use seqc_ir::{Diagnostic, Location, Span};

use super::interleaving::Interleaving;
use super::words;
use crate::diagnostics::render;
use crate::excerpt::printable;
use seqc_engine::{Conclusion, Context, Evidence, Method, Verdict};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const LINES_BEFORE_FAILURE: usize = 2;
/// Of longer lists, of blocked tasks or of cut loops, only the start is shown.
const MAX_LISTED: usize = 12;

/// With ANSI colours.
pub fn write(report: &Conclusion) -> impl Display {
    fmt::from_fn(move |f| {
        let verdict = report.verdict();
        let colour = match verdict {
            Verdict::Bug => AnsiColor::Red,
            Verdict::Safe | Verdict::Bounded => AnsiColor::Green,
            Verdict::Unknown => AnsiColor::Yellow,
        };
        let style = colour.on_default().bold();
        writeln!(
            f,
            "{style}{verdict}{style:#}{BOLD}: {}{BOLD:#}",
            printable(&words::headline(report))
        )?;
        in_source(f, &report.context, words::places(report))?;
        if let Evidence::Failure(bug) = report.evidence() {
            writeln!(
                f,
                "{}",
                Interleaving { trace: &bug.trace, sources: &report.context.sources }
            )?;
        }
        for (name, value) in facts(report) {
            writeln!(f, "  {DIM}{name:<7}{DIM:#}  {}", printable(&value))?;
        }
        let yellow = AnsiColor::Yellow.on_default().bold();
        words::warnings(report)
            .try_for_each(|warning| writeln!(f, "{yellow}warning{yellow:#}: {warning}"))
    })
}

/// What a verdict rests on, line by line. A line without a name goes on from the one before.
pub(crate) fn facts(report: &Conclusion) -> Vec<(&'static str, String)> {
    let Conclusion { context, method, bounds, also, .. } = report;
    let mut facts = Vec::new();
    let mut list = |name: &'static str, lines: Vec<String>| {
        let names = [name].into_iter().chain(std::iter::repeat(""));
        facts.extend(names.zip(lines).filter(|(_, line)| !line.is_empty()));
    };
    let checked = vec![checked(context)];
    let bounds = vec![bounds.to_string()];
    match report.evidence() {
        Evidence::Failure(bug) => {
            let origin = context.sources.attribution(bug.trace.failure.span);
            list(
                "source",
                Vec::from_iter(
                    origin.map(|Location { file, line, column }| format!("{file}:{line}:{column}")),
                ),
            );
            let assumed = |&span: &Span| {
                format!("{}, which the replay cannot evaluate", words::quote(context, span))
            };
            list("assumed", shortened(bug.trace.assumed.iter().map(assumed)));
            list("bounds", bounds);
        }
        Evidence::NoFailure(coverage) if report.verdict() == Verdict::Safe => {
            list("checked", checked);
            list("because", vec![words::argument(coverage.argument)]);
        }
        Evidence::NoFailure(coverage) => {
            list("checked", checked);
            list("bounds", bounds);
            let nothing = coverage
                .cuts
                .is_empty()
                .then(|| "nothing: no loop or recursion met a bound".to_owned());
            list(
                "cut",
                shortened(coverage.cuts.iter().map(|it| words::cut(context, it)).chain(nothing)),
            );
        }
        Evidence::Inconclusive(_) | Evidence::Unproved(_) => list("at", bounds),
    }
    list("note", Vec::from_iter(words::advice(report)));
    list("assumed", Vec::from_iter(words::weak_orders(report)));
    let memory_model = Some(context.semantics.memory_model).filter(|it| !it.is_sc());
    list("memory", Vec::from_iter(memory_model.as_ref().map(ToString::to_string)));
    list("opaque", context.opaque_calls().collect());
    list("method", Vec::from_iter(method.as_ref().map(describe)));
    if let Some(also) = also {
        let unmodelled = also
            .cuts()
            .iter()
            .filter(|cut| cut.kind.is_unmodelled() && !report.cuts().contains(cut));
        let cuts = unmodelled.map(|cut| format!("cut: {}", words::cut(&also.context, cut)));
        list("also", shortened([in_brief(also)].into_iter().chain(cuts)));
    }
    facts
}

fn describe(Method { name, scheme, verifier, .. }: &Method) -> String {
    let scheme = scheme.as_ref().filter(|_| name == Method::SEQUENTIALIZATION);
    let verifier = verifier.as_ref().map(|it| format!(", verifier {it}"));
    scheme.map_or(name.clone(), |it| format!("scheme {it}")) + &verifier.unwrap_or_default()
}

fn checked(context: &Context) -> String {
    Vec::from_iter(context.semantics.properties.iter().map(ToString::to_string)).join(", ")
}

fn in_brief(report: &Conclusion) -> String {
    let (verdict, checked) = (report.verdict(), checked(&report.context));
    match verdict {
        Verdict::Bounded if !report.bounds.to_string().is_empty() => {
            format!("{verdict} for {checked}, within {}", report.bounds)
        }
        Verdict::Unknown => format!("{verdict} for {checked}: {}", words::headline(report)),
        _ => format!("{verdict} for {checked}"),
    }
}

fn shortened(mut lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut first: Vec<String> = lines.by_ref().take(MAX_LISTED).collect();
    let more = lines.count();
    first.extend((more > 0).then(|| format!("and {more} more, which --format json lists")));
    first
}

fn in_source(
    f: &mut Formatter<'_>,
    context: &Context,
    mut labels: Vec<(Span, String)>,
) -> fmt::Result {
    if labels.is_empty() {
        return Ok(());
    }
    labels.truncate(MAX_LISTED);
    let rendered = render(
        &context.sources,
        &Diagnostic { labels, ..Diagnostic::error("") },
        LINES_BEFORE_FAILURE,
    );
    // The headline stands in for the diagnostic's own.
    f.write_str(rendered.split_once('\n').map_or("", |(_, source)| source))
}
