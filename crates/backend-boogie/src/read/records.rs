//! Turns printed tags and values into records.

use seqc_ir::{Outcome, Record, Tag};

use crate::helpers::START_TAG;

/// One record as a verifier spells it.
pub(super) struct Printed<'t> {
    /// As in the name of the procedure that recorded it.
    pub(super) kind: &'t str,
    pub(super) tag: &'t str,
    /// Empty if any value will do.
    pub(super) value: &'t str,
}

/// The failure with this trace, which is empty unless the verifier was run with `flag`.
pub(super) fn failure(trace: &[Printed], flag: &str) -> Result<Outcome, String> {
    let has_started = |(start, _): &(&Printed, _)| integer(start.tag) == Some(START_TAG);
    let Some((_, trace)) = trace.split_first().filter(has_started) else {
        return Err(format!(
            "the verifier reports a failure without the recorded values; \
             run it as the file's `// run:` line says, with {flag}"
        ));
    };
    let records = trace.iter().map(|printed @ Printed { kind, tag, value }| {
        record(printed)
            .ok_or_else(|| format!("cannot read the recorded {kind} `{value}` with tag `{tag}`"))
    });
    records.collect::<Result<_, _>>().map(Outcome::Fails)
}

fn record(printed: &Printed) -> Option<Record> {
    let tag = Tag(integer(printed.tag)?.try_into().ok()?);
    let value = match (printed.kind, printed.value) {
        (_, "") | ("bool", "false" | "0") => 0,
        ("bool", "true" | "1") => 1,
        ("int", text) => integer(text)?,
        (kind, text) => {
            let (sign, width) = kind.split_at_checked(1)?;
            let bits: u64 = text.strip_suffix(width)?.strip_suffix("bv")?.parse().ok()?;
            let width = width.parse().ok().filter(|width| (1..=64).contains(width))?;
            seqc_ir::Type::Bits { width, signed: sign == "i" }.wrap(bits.into())
        }
    };
    Some(Record { tag, value })
}

/// Reads `5`, `-5` and `(- 5)`.
fn integer(text: &str) -> Option<i128> {
    text.replace(['(', ' ', ')'], "").parse().ok()
}
