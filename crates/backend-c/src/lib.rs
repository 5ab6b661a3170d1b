//! The C back end of seqc, for CBMC.
