//! The built-in bounded model checker of seqc.
