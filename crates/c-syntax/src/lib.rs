//! Parses preprocessed C for seqc, and maps it back to the user's files.
