//! A sequentialization compiler: finds concurrency bugs with sequential verifiers.
