//! The parts that states have in common, so that a step copies and hashes only what it changes.

use std::cell::OnceCell;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use rustc_hash::FxBuildHasher;

/// A value that is copied on writing, and remembers its hash.
#[derive(Clone, Default)]
pub struct Shared<T>(Rc<(T, OnceCell<u64>)>);

impl<T: Clone> Shared<T> {
    pub(crate) fn new(value: T) -> Shared<T> {
        Shared(Rc::new((value, OnceCell::new())))
    }

    pub(crate) fn edit(&mut self) -> &mut T {
        let (value, hash) = Rc::make_mut(&mut self.0);
        hash.take();
        value
    }

    /// The `size` of the value if it has changed since it was last hashed, and otherwise 0.
    pub(crate) fn new_size(&self, size: impl FnOnce(&T) -> usize) -> usize {
        if self.0.1.get().is_none() { size(self) } else { 0 }
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.0
    }
}

impl<T: PartialEq> PartialEq for Shared<T> {
    fn eq(&self, other: &Shared<T>) -> bool {
        Rc::ptr_eq(&self.0, &other.0) || **self == **other
    }
}

impl<T: Eq> Eq for Shared<T> {}

impl<T: Hash> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.1.get_or_init(|| FxBuildHasher.hash_one(&**self)).hash(state);
    }
}
