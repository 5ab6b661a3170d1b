//! When work has to end.

use std::iter;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use seqc_ir::{Cancelled, cancellable};

/// Passes at a time, after an amount of work, when it is cancelled, or with the deadline that it was derived from.
///
/// Work is counted in polls. Unlike time, that is the same on every run.
#[derive(Clone, Default)]
pub struct Deadline(Arc<Node>);

#[derive(Default)]
struct Node {
    parent: Option<Deadline>,
    time: OnceLock<Instant>,
    max_polls: Option<u64>,
    polls: AtomicU64,
    is_cancelled: AtomicBool,
}

impl Deadline {
    /// One that counts its own polls, and can be cancelled by itself.
    pub fn child(&self) -> Deadline {
        Deadline(Arc::new(Node { parent: Some(self.clone()), ..Node::default() }))
    }

    /// One that also passes at `time`, if there is any.
    pub fn until(&self, time: Option<Instant>) -> Deadline {
        let child = self.child();
        time.into_iter().for_each(|time| child.set_time(time));
        child
    }

    /// One that also passes after so many polls.
    pub fn after_polls(&self, polls: u64) -> Deadline {
        Deadline(Arc::new(Node {
            parent: Some(self.clone()),
            max_polls: Some(polls),
            ..Node::default()
        }))
    }

    /// Has no effect if a time is set already.
    pub fn set_time(&self, time: Instant) {
        _ = self.0.time.set(time);
    }

    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Relaxed);
    }

    pub fn has_passed(&self) -> bool {
        self.chain().any(|node| {
            node.is_cancelled.load(Relaxed)
                || node.max_polls.is_some_and(|most| node.polls.load(Relaxed) > most)
                || node.time.get().is_some_and(|&time| Instant::now() >= time)
        })
    }

    /// Counts a unit of work, and says whether to stop.
    pub fn poll(&self) -> bool {
        self.chain().for_each(|node| _ = node.polls.fetch_add(1, Relaxed));
        self.has_passed()
    }

    pub fn polls(&self) -> u64 {
        self.0.polls.load(Relaxed)
    }

    /// Runs work on the IR, which is given up wherever it is when the deadline passes.
    pub fn guard<T>(&self, work: impl FnOnce() -> T) -> Result<T, Cancelled> {
        let deadline = self.clone();
        if self.has_passed() {
            Err(Cancelled)
        } else {
            cancellable(move || deadline.has_passed(), work)
        }
    }

    fn chain(&self) -> impl Iterator<Item = &Node> {
        iter::successors(Some(&*self.0), |node| node.parent.as_ref().map(|parent| &*parent.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deadline_passes_with_its_parent_but_not_with_its_child() {
        let parent = Deadline::default().after_polls(2);
        let (first, second) = (parent.child(), parent.child());
        first.cancel();
        assert!(first.has_passed() && !parent.has_passed());
        assert_eq!([second.poll(), second.poll(), second.poll()], [false, false, true]);
        assert!(parent.has_passed());
    }

    #[test]
    fn work_on_the_ir_is_given_up() {
        let deadline = Deadline::default();
        let endless = || loop {
            deadline.cancel();
            _ = seqc_ir::Expr::from(true);
        };
        assert_eq!(deadline.guard::<()>(endless), Err(Cancelled));
    }
}
