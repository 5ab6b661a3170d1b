//! The C front end of seqc.
