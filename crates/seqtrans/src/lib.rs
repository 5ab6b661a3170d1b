//! The passes and sequentialization schemes of seqc.
