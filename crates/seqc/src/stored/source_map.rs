//! What `translate --map` writes and `explain` reads.
//!
//! It holds the source itself, so it stays good when that file is edited or is on another machine.

use seqc_ir::{FileId, Site};
use seqc_seqtrans::{Legend, Scheme};
use serde::{Deserialize, Serialize};

use super::StoredBounds;
use crate::options::scheme_named;
use crate::report::Bounds;
use crate::subject::Reading;
use crate::{Diagnostics, Input, Target};

const VERSION: u32 = 1;

pub struct Contents {
    pub input: Input,
    pub reading: Reading,
    pub target: Target,
    pub scheme: &'static Scheme,
    pub bounds: Bounds,
    pub constant_loops_in_full: bool,
    pub legend: Legend,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct SourceMap {
    version: u32,
    emit: Target,
    scheme: String,
    bounds: StoredBounds,
    constant_loops_in_full: bool,
    #[serde(flatten)]
    reading: Reading,
    file: String,
    text: String,
    /// In the order of their tags.
    sites: Vec<StoredSite>,
}

/// A byte offset in the text, once its byte-order mark is dropped and its line breaks are `\n`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredSite {
    Havoc(u32),
    Reads(u32),
}

impl SourceMap {
    pub fn to_json(&self) -> String {
        super::print(self)
    }
}

impl From<Contents> for SourceMap {
    fn from(contents: Contents) -> SourceMap {
        let sites = contents.legend.sites().map(|site| match site {
            Site::Havoc(_, offset) => StoredSite::Havoc(offset),
            Site::Reads(_, offset) => StoredSite::Reads(offset),
        });
        SourceMap {
            version: VERSION,
            emit: contents.target,
            scheme: contents.scheme.name.to_owned(),
            bounds: (&contents.bounds).into(),
            constant_loops_in_full: contents.constant_loops_in_full,
            sites: sites.collect(),
            reading: contents.reading,
            file: contents.input.name,
            text: contents.input.text,
        }
    }
}

pub fn read(json: &str) -> Result<Contents, Diagnostics> {
    let map: SourceMap = super::parse(json, "source map", VERSION)?;
    let sites = map.sites.iter().map(|site| match *site {
        StoredSite::Havoc(offset) => Site::Havoc(FileId(0), offset),
        StoredSite::Reads(offset) => Site::Reads(FileId(0), offset),
    });
    Ok(Contents {
        legend: Legend::from_sites(sites),
        input: Input::new(map.file, map.text),
        reading: map.reading,
        target: map.emit,
        scheme: scheme_named(&map.scheme)?,
        bounds: map.bounds.into(),
        constant_loops_in_full: map.constant_loops_in_full,
    })
}
