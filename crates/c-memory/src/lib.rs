//! Splits C memory into the variables and maps of seqc's IR.
