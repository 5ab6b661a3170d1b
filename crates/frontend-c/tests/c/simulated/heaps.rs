//! Programs that link, unlink and free nodes.

use fastrand::Rng;

use super::Sample;
use crate::harness::Verdict;

#[derive(Clone, Copy, PartialEq)]
enum Home {
    Static,
    Thread,
    Frame,
}

/// How to read each variable, how to write `@` to it, and where it lives.
const VARIABLES: [(&str, &str, Home); 8] = [
    ("one", "one = @", Home::Static),
    ("table[3]", "table[3] = @", Home::Static),
    ("table[last]", "table[last] = @", Home::Static),
    ("(struct node *)(tagged & ~3ul)", "tagged = (uintptr_t)(@) | 1", Home::Static),
    ("own", "own = @", Home::Thread),
    ("first", "first = @", Home::Frame),
    ("second", "second = @", Home::Frame),
    ("pair[1]", "pair[1] = @", Home::Frame),
];

type Pointer = Option<usize>;

#[derive(Clone)]
struct Node {
    links: [Pointer; 2],
    is_freed: bool,
    /// The line that allocates it, unless `make` does.
    line: Option<usize>,
}

#[derive(Clone, Default)]
struct Heap {
    variables: [Pointer; VARIABLES.len()],
    nodes: Vec<Node>,
    lines: Vec<String>,
}

impl Heap {
    fn lost(&self, is_root: impl Fn(Home) -> bool) -> Vec<&Node> {
        let roots = self.variables.iter().zip(VARIABLES).filter(|(_, (.., home))| is_root(*home));
        let mut pending: Vec<usize> = roots.filter_map(|(pointer, _)| *pointer).collect();
        let mut is_settled: Vec<bool> = self.nodes.iter().map(|node| node.is_freed).collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_settled[node], true) {
                pending.extend(self.nodes[node].links.iter().flatten());
            }
        }
        self.nodes.iter().zip(is_settled).filter(|(_, it)| !it).map(|(node, _)| node).collect()
    }

    /// A variable or a link: its text as in [`VARIABLES`], and its contents.
    fn place(&mut self, rng: &mut Rng) -> (String, String, &mut Pointer) {
        let (at, link) = (rng.usize(..VARIABLES.len()), rng.usize(..2));
        let (read, write, _) = VARIABLES[at];
        match self.variables[at] {
            Some(node) if !self.nodes[node].is_freed && rng.u8(..4) > 0 => {
                let text = format!("({read})->links[{link}]");
                (text.clone(), text + " = @", &mut self.nodes[node].links[link])
            }
            _ => (read.to_owned(), write.to_owned(), &mut self.variables[at]),
        }
    }

    /// All allocations come before all frees, so that no native run uses an address twice.
    fn step(&mut self, rng: &mut Rng, is_early: bool) {
        let (source, _, &mut copied) = self.place(rng);
        let (value, pointer) = match rng.u8(..8) {
            0..3 if is_early => {
                let line = rng.bool().then_some(self.lines.len());
                self.nodes.push(Node { links: [None; 2], is_freed: false, line });
                let text = if line.is_some() { "calloc(1, sizeof *one)" } else { "make()" };
                (text.to_owned(), Some(self.nodes.len() - 1))
            }
            0..2 if let Some(node) = copied.filter(|&it| !self.nodes[it].is_freed) => {
                self.nodes[node].is_freed = true;
                return self.lines.push(format!("free({source});"));
            }
            3 => ("0".to_owned(), None),
            4 => (format!("same({source})"), copied),
            _ => (source, copied),
        };
        let (_, write, target) = self.place(rng);
        *target = pointer;
        self.lines.push(write.replace('@', &value) + ";");
    }
}

pub fn sample(rng: &mut Rng) -> Sample {
    let (in_thread, exits) = (rng.bool(), rng.u8(..3) == 0);
    let is_root = |home| home == Home::Static || exits || home == Home::Thread && !in_thread;
    let (mut heap, mut mistakes) = (Heap::default(), rng.usize(..2));
    while heap.lines.len() < 30 {
        let mut next = heap.clone();
        next.step(rng, heap.lines.len() < 18);
        let loses = next.lost(is_root).len() > heap.lost(is_root).len();
        if !loses || mistakes > 0 && heap.lines.len() > 12 {
            mistakes -= usize::from(loses);
            heap = next;
        }
    }

    let (mut lines, mut in_make) = (heap.lines.clone(), "");
    for node in heap.lost(is_root) {
        match node.line {
            Some(line) => lines[line] += " // here",
            None => in_make = " // here",
        }
    }
    let (body, end) = (lines.join("\n"), if exits { "exit(0)" } else { "return 0" });
    let start = match (in_thread, exits) {
        (true, true) => {
            "pthread_t t; pthread_create(&t, 0, run, 0); pthread_detach(t); pthread_exit(0);"
        }
        (true, false) => "pthread_t t; pthread_create(&t, 0, run, 0); pthread_join(t, 0);",
        (false, _) => "run(0);",
    };
    let text = format!(
        "struct node {{ struct node *links[2]; }} *one, *table[40];
        uintptr_t tagged; int last; _Thread_local struct node *own;
        struct node *make(void) {{ return calloc(1, sizeof *one); }}{in_make}
        struct node *same(struct node *node) {{ return node; }}
        void *run(void *arg) {{
        struct node *first = 0, *second = 0, *pair[2] = {{0}};\n{body}\n{end};\n}}
        int main(void) {{ while (last < 39) last++; {start} }}"
    );
    Sample { text, otherwise: if exits { Verdict::NeverReturns } else { Verdict::SafeInModel } }
}
