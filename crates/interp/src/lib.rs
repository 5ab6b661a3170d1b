//! The reference semantics of seqc: replay and explicit search.
