//! What any verifier says about a sequential program.

/// Tells one `Record` statement's purpose from another's. Only its author knows the meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Tag(pub u32);

/// One execution of a `Record` statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    /// The statement's tag.
    pub tag: Tag,
    /// The value, in the range of its type. Where a verifier says that any value will do, it is 0.
    pub value: i128,
}

/// A verifier's answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// No assertion can fail.
    Holds,
    /// An assertion fails, on a path that passes these records in this order.
    Fails(Vec<Record>),
    /// There is no answer, for this reason.
    Unknown(String),
}
