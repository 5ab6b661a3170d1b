//! The report for people.

use std::fmt::{self, Display, Formatter};

use anstyle::{AnsiColor, Style};
use seqc_interp::Trace;
use seqc_ir::{Diagnostic, Span};

use super::interleaving::Interleaving;
use super::{Cut, CutKind, Finding, Method, Report, words};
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
        let Report { context, finding, .. } = self.0;
        let properties: Vec<String> = context.reading.properties.iter().map(name_of).collect();
        match finding {
            Finding::Bug(bug) => {
                self.headline(f, AnsiColor::Red, &words::failure(&bug.trace.failure))?;
                self.failure_in_source(f, &bug.trace)?;
                writeln!(f, "{}", Interleaving { trace: &bug.trace, sources: &context.sources })?;
                for &span in &bug.trace.assumed {
                    field(
                        f,
                        "assumed",
                        format!("{}, which the replay cannot evaluate", self.quote(span)),
                    )?;
                }
                self.bounds(f, "bounds")?;
            }
            Finding::Safe(proof, _) => {
                self.headline(f, AnsiColor::Green, "no execution has a bug")?;
                field(f, "checked", properties.join(", "))?;
                field(f, "because", words::proof(*proof))?;
            }
            Finding::Bounded(coverage) => {
                let part =
                    self.0.bounds.part.map(|it| format!(", in part {} of {}", it.index, it.count));
                self.headline(
                    f,
                    AnsiColor::Green,
                    &format!("no bug within the bounds{}", part.unwrap_or_default()),
                )?;
                field(f, "checked", properties.join(", "))?;
                self.bounds(f, "bounds")?;
                self.cuts(f, &coverage.cuts)?;
            }
            Finding::Unknown(reason) => {
                self.headline(f, AnsiColor::Yellow, reason)?;
                self.bounds(f, "at")?;
            }
        }
        for (index, (span, name)) in context.opaque.iter().enumerate() {
            let text = format!("`{name}`, called at {}, {}", context.place(*span), words::OPAQUE);
            field(f, if index == 0 { "opaque" } else { "" }, text)?;
        }
        match &self.0.method {
            Method::Translation { scheme, verifier } => {
                field(f, "method", format!("scheme {scheme}, verifier {verifier}"))?;
            }
            Method::Search => field(f, "method", "explicit search")?,
            Method::Analysis => field(f, "method", "static analysis")?,
        }
        let yellow = AnsiColor::Yellow.on_default().bold();
        words::warning(self.0)
            .map_or(Ok(()), |warning| writeln!(f, "{yellow}warning{yellow:#}: {warning}"))
    }
}

fn field(f: &mut Formatter<'_>, name: &str, value: impl AsRef<str>) -> fmt::Result {
    writeln!(f, "  {DIM}{name:<7}{DIM:#}  {}", printable(value.as_ref()))
}

impl Text<'_> {
    fn headline(&self, f: &mut Formatter<'_>, colour: AnsiColor, text: &str) -> fmt::Result {
        let (style, verdict) = (colour.on_default().bold(), self.0.verdict());
        writeln!(f, "{style}{verdict}{style:#}{BOLD}: {}{BOLD:#}", printable(text))
    }

    fn bounds(&self, f: &mut Formatter<'_>, name: &str) -> fmt::Result {
        let bounds = self.0.bounds.to_string();
        if bounds.is_empty() { Ok(()) } else { field(f, name, bounds) }
    }

    fn quote(&self, span: Span) -> String {
        format!("`{}` at {}", self.0.context.sources.excerpt(span, 40), self.0.context.place(span))
    }

    fn cuts(&self, f: &mut Formatter<'_>, cuts: &[Cut]) -> fmt::Result {
        if cuts.is_empty() {
            return field(f, "cut", "nothing: no loop or recursion met a bound");
        }
        for (index, cut) in cuts.iter().take(MAX_LISTED).enumerate() {
            let maybe = if cut.is_certain { "" } else { "perhaps " };
            field(f, if index == 0 { "cut" } else { "" }, format!("{maybe}{}", self.cut(cut)))?;
        }
        match cuts.len().saturating_sub(MAX_LISTED) {
            0 => Ok(()),
            more => field(f, "", format!("and {more} more, which --format json lists")),
        }
    }

    fn cut(&self, cut: &Cut) -> String {
        let (place, unmodelled) = (self.quote(cut.span), self.0.context.unmodelled_at(cut.span));
        let unmodelled = unmodelled.map(|what| format!("not modelled: {what}"));
        let (what, bound, one, many) = match cut.kind {
            CutKind::Loop(bound) => ("the loop", bound, "iteration", "iterations"),
            CutKind::Recursion(bound) => ("the recursion of", bound, "activation", "activations"),
            CutKind::Error => return format!("{place}, a run-time error: see --property runtime"),
            CutKind::Unmodelled => {
                return format!("{place}, {}", unmodelled.as_deref().unwrap_or("not modelled"));
            }
        };
        let after = bound.map(|n| format!(", after {}", words::counted(n as usize, one, many)));
        let or = unmodelled.map(|unmodelled| format!(", or {unmodelled}"));
        format!("{what} {place}{}{}", after.unwrap_or_default(), or.unwrap_or_default())
    }

    fn failure_in_source(&self, f: &mut Formatter<'_>, trace: &Trace) -> fmt::Result {
        let failure = &trace.failure;
        let mut places = Diagnostic::error("");
        if let Some([first, second]) = &failure.race {
            for access in [second, first] {
                let (task, verb) = (&trace.tasks[access.task], words::verb(access));
                places = places.label(access.span, format!("{task} {verb} {}", access.name));
            }
        } else if failure.blocked.is_empty() {
            let with = if failure.values.is_empty() { "" } else { ", with " };
            let (task, values) = (&trace.tasks[failure.task], words::values(&failure.values));
            places = places.label(failure.span, format!("in {task}{with}{values}"));
        }
        for blocked in failure.blocked.iter().take(MAX_LISTED) {
            let (task, awaited) = (&trace.tasks[blocked.task], words::awaited(blocked, trace));
            places = places.label(blocked.span, format!("{task} waits for {awaited}"));
        }
        let rendered = render(&self.0.context.sources, &places, LINES_BEFORE_FAILURE);
        // The headline stands in for the diagnostic's own.
        f.write_str(rendered.split_once('\n').map_or("", |(_, source)| source))
    }
}
