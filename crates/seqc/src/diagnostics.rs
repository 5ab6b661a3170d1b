//! Errors and warnings.

use std::fmt;

use crate::{Diagnostic, Sources};

/// Messages about the input or the options. As an error, this is exit status 2.
#[derive(Clone, Debug)]
pub struct Diagnostics {
    data: seqc_engine::Diagnostics,
    styled: String,
}

impl Diagnostics {
    /// Each message, with the places that it is about.
    pub fn items(&self) -> &[Diagnostic] {
        &self.data.items
    }

    /// The files that those places are in.
    pub fn sources(&self) -> &Sources {
        &self.data.sources
    }

    /// The messages and their source lines, with ANSI colours. [`fmt::Display`] gives them without.
    pub fn styled(&self) -> &str {
        &self.styled
    }
}

#[doc(hidden)]
impl From<seqc_engine::Diagnostics> for Diagnostics {
    fn from(data: seqc_engine::Diagnostics) -> Diagnostics {
        Diagnostics { styled: seqc_report::diagnostics::write(&data), data }
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        anstream::adapter::strip_str(&self.styled).fmt(f)
    }
}

impl std::error::Error for Diagnostics {}
