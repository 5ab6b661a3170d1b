//! The state that an analysis carries along each path.

use std::rc::Rc;

const DIGIT_BITS: u32 = 4;
const FAN_OUT: usize = 1 << DIGIT_BITS;

/// A persistent map from small numbers. A copy is free, and comparing two copies costs only what was changed in
/// them.
#[derive(Clone)]
pub struct Trie<V> {
    root: Link<V>,
    /// The levels of branches above the leaves.
    height: u32,
}

type Link<V> = Option<Rc<Node<V>>>;

#[derive(Clone)]
enum Node<V> {
    Leaf([Option<V>; FAN_OUT]),
    Branch([Link<V>; FAN_OUT]),
}

/// A key, and what each of two tries holds there.
pub type Difference<V> = (usize, Option<V>, Option<V>);

fn digit(key: usize, level: u32) -> usize {
    (key >> (level * DIGIT_BITS)) % FAN_OUT
}

impl<V> Default for Trie<V> {
    fn default() -> Self {
        Trie { root: None, height: 0 }
    }
}

impl<V: Copy + PartialEq> Trie<V> {
    /// The value at `key`.
    pub fn get(&self, key: usize) -> Option<V> {
        let mut node = self.root.as_deref().filter(|_| self.spans(key));
        for level in (1..=self.height).rev() {
            node = Node::child(node, digit(key, level));
        }
        Node::value(node, digit(key, 0))
    }

    /// Sets or removes the value at `key`.
    pub fn set(&mut self, key: usize, value: Option<V>) {
        if self.get(key) == value {
            return;
        }
        while !self.spans(key) {
            self.grow();
        }
        let mut link = &mut self.root;
        for level in (0..=self.height).rev() {
            match Rc::make_mut(link.get_or_insert_with(|| Rc::new(Node::empty(level)))) {
                Node::Branch(children) => link = &mut children[digit(key, level)],
                Node::Leaf(values) => return values[digit(key, level)] = value,
            }
        }
    }

    /// Where the two differ, in ascending order.
    pub fn differences(&self, other: &Self) -> Vec<Difference<V>> {
        let height = self.height.max(other.height);
        let [a, b] = [self, other].map(|trie| {
            let mut trie = trie.clone();
            (trie.height..height).for_each(|_| trie.grow());
            trie.root
        });
        let mut found = Vec::new();
        Node::compare(a.as_deref(), b.as_deref(), height, 0, &mut found);
        found
    }

    /// All entries, in ascending order.
    pub fn entries(&self) -> impl Iterator<Item = (usize, V)> + use<V> {
        let all = self.differences(&Trie::default());
        all.into_iter().filter_map(|(key, value, _)| Some((key, value?)))
    }

    fn spans(&self, key: usize) -> bool {
        key >> (self.height * DIGIT_BITS) < FAN_OUT
    }

    fn grow(&mut self) {
        self.height += 1;
        if self.root.is_some() {
            let mut children: [Link<V>; FAN_OUT] = Default::default();
            children[0] = self.root.take();
            self.root = Some(Rc::new(Node::Branch(children)));
        }
    }
}

impl<V: Copy + PartialEq> Node<V> {
    fn empty(level: u32) -> Self {
        if level == 0 { Node::Leaf([None; FAN_OUT]) } else { Node::Branch(Default::default()) }
    }

    fn child(node: Option<&Self>, digit: usize) -> Option<&Self> {
        match node? {
            Node::Branch(children) => children[digit].as_deref(),
            Node::Leaf(_) => None,
        }
    }

    fn value(node: Option<&Self>, digit: usize) -> Option<V> {
        match node? {
            Node::Leaf(values) => values[digit],
            Node::Branch(_) => None,
        }
    }

    fn compare(
        a: Option<&Self>,
        b: Option<&Self>,
        level: u32,
        prefix: usize,
        found: &mut Vec<Difference<V>>,
    ) {
        if a.map(std::ptr::from_ref) == b.map(std::ptr::from_ref) {
            return;
        }
        for digit in 0..FAN_OUT {
            let key = prefix * FAN_OUT + digit;
            if level > 0 {
                Node::compare(Node::child(a, digit), Node::child(b, digit), level - 1, key, found);
            } else if Node::value(a, digit) != Node::value(b, digit) {
                found.push((key, Node::value(a, digit), Node::value(b, digit)));
            }
        }
    }
}
