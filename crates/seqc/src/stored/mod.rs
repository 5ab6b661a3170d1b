//! The JSON files that users keep. Their types are a contract of their own: every later release reads them.

pub mod result;
pub mod source_map;

use seqc_seqtrans::BoundKind;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::options::Limit;
use crate::report::Bounds;
use crate::{Diagnostics, LoopUnwind};

/// Reads a file of the kind `what`, whose newest format is `version`.
fn parse<T: DeserializeOwned>(json: &str, what: &str, version: u32) -> Result<T, Diagnostics> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let malformed =
        |error: serde_json::Error| Diagnostics::message(format!("this is not a {what}: {error}"));
    let found = serde_json::from_str::<Versioned>(json).map_err(malformed)?.version;
    if found != version {
        return Err(Diagnostics::message(format!(
            "the {what} has format version {found}, and this release of seqc reads version {version}"
        )));
    }
    serde_json::from_str(json).map_err(malformed)
}

fn print(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("every key is a string") + "\n"
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct StoredBounds {
    #[serde(skip_serializing_if = "Option::is_none")]
    rounds: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    delays: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unwind: Option<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unwind_loops: Vec<LoopUnwind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    int_bits: Option<u8>,
}

impl From<&Bounds> for StoredBounds {
    fn from(bounds: &Bounds) -> StoredBounds {
        let limit_on = |kind: BoundKind| bounds.limit.filter(|l| l.kind == kind).map(|l| l.value);
        StoredBounds {
            rounds: limit_on(BoundKind::Rounds),
            delays: limit_on(BoundKind::Delays),
            unwind: bounds.unwind,
            unwind_loops: bounds.loops.clone(),
            int_bits: bounds.int_bits,
        }
    }
}

impl From<StoredBounds> for Bounds {
    fn from(stored: StoredBounds) -> Bounds {
        let rounds = stored.rounds.map(|value| Limit { kind: BoundKind::Rounds, value });
        let delays = stored.delays.map(|value| Limit { kind: BoundKind::Delays, value });
        let StoredBounds { unwind, unwind_loops, int_bits, .. } = stored;
        Bounds { limit: rounds.or(delays), unwind, loops: unwind_loops, int_bits }
    }
}
