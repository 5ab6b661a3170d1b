//! The Boogie back end of seqc.
