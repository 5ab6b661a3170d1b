//! What `translate --map` writes and `explain` reads.
//!
//! It holds the source itself, C also as preprocessed, so it stays good when a file is edited or is on another
//! machine.

use std::path::Path;

use seqc_ir::{FileId, Site};
use seqc_seqtrans::Legend;
use serde::{Deserialize, Serialize};

use super::{StoredBounds, StoredFile};
use crate::reading::Reading;
use crate::report::Bounds;
use crate::{Diagnostics, Input, Target};

const VERSION: u32 = 1;

pub struct Contents {
    pub input: Input,
    pub reading: Reading,
    pub target: Target,
    pub scheme: String,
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
    files: Vec<StoredFile>,
    /// In the order of their tags.
    sites: Vec<StoredSite>,
}

/// A file, numbered in the order that compiling meets them, and a byte offset in its text, once its byte-order
/// mark is dropped and its line breaks are `\n`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredSite {
    Havoc(u32, u32),
    Reads(u32, u32),
    Arrivals,
}

impl SourceMap {
    pub fn to_json(&self) -> String {
        super::print(self)
    }
}

impl From<Contents> for SourceMap {
    fn from(contents: Contents) -> SourceMap {
        let sites = contents.legend.sites().map(|site| match site {
            Site::Havoc(file, offset) => StoredSite::Havoc(file.0, offset),
            Site::Reads(file, offset) => StoredSite::Reads(file.0, offset),
            Site::Arrivals => StoredSite::Arrivals,
        });
        SourceMap {
            version: VERSION,
            emit: contents.target,
            scheme: contents.scheme,
            bounds: (&contents.bounds).into(),
            constant_loops_in_full: contents.constant_loops_in_full,
            sites: sites.collect(),
            reading: contents.reading,
            files: contents.input.files.iter().map(|file| StoredFile::new(file, true)).collect(),
        }
    }
}

pub fn read(json: &str) -> Result<Contents, Diagnostics> {
    let map: SourceMap = super::parse(json, "source map", VERSION)?;
    let sites = map.sites.iter().map(|site| match *site {
        StoredSite::Havoc(file, offset) => Site::Havoc(FileId(file), offset),
        StoredSite::Reads(file, offset) => Site::Reads(FileId(file), offset),
        StoredSite::Arrivals => Site::Arrivals,
    });
    Ok(Contents {
        legend: Legend::from_sites(sites),
        input: super::input_of(map.files, Path::new(""))?,
        reading: map.reading,
        target: map.emit,
        scheme: map.scheme,
        bounds: map.bounds.into(),
        constant_loops_in_full: map.constant_loops_in_full,
    })
}
