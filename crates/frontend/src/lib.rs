//! The source languages of seqc, compiled to concurrent IR.
