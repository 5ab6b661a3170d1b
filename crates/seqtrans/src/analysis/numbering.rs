//! Numbers the statements of a program, so that an analysis can name them and a pass can find them again.

use std::ops::{Deref, RangeFrom};

use seqc_ir::{Program, Stmt, StmtKind, checkpoint};

/// A statement's position in the text of its program. An `Atomic` is one statement.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StmtId(u32);

/// The numbers that are left.
type Ids = RangeFrom<u32>;

/// A statement with its number.
pub struct Node<'a> {
    pub id: StmtId,
    /// As [`Stmt::blocks`].
    pub nested: Vec<Vec<Node<'a>>>,
    stmt: &'a Stmt,
}

/// The body of each procedure.
pub fn number_bodies(program: &Program) -> Vec<Vec<Node<'_>>> {
    let ids = &mut (0..);
    program.procs.iter().map(|proc| number(&proc.body, ids)).collect()
}

pub fn number<'a>(block: &'a [Stmt], ids: &mut Ids) -> Vec<Node<'a>> {
    let node = |stmt: &'a Stmt| {
        let id = next_id(ids);
        let blocks = stmt.blocks().filter(|_| !matches!(stmt.kind, StmtKind::Atomic(_)));
        Node { id, stmt, nested: blocks.map(|nested| number(nested, ids)).collect() }
    };
    block.iter().map(node).collect()
}

/// Lets `edit` change each statement of a program that is as it was when it was numbered.
pub fn edit_by_id(program: &mut Program, mut edit: impl FnMut(StmtId, &mut Stmt)) {
    fn visit(block: &mut [Stmt], ids: &mut Ids, edit: &mut impl FnMut(StmtId, &mut Stmt)) {
        for stmt in block {
            let id = next_id(ids);
            if !matches!(stmt.kind, StmtKind::Atomic(_)) {
                stmt.blocks_mut().for_each(|nested| visit(nested, ids, edit));
            }
            edit(id, stmt);
        }
    }
    let ids = &mut (0..);
    program.procs.iter_mut().for_each(|proc| visit(&mut proc.body, ids, &mut edit));
}

fn next_id(ids: &mut Ids) -> StmtId {
    checkpoint();
    StmtId(ids.next().expect("the range has no end"))
}

/// Whether a statement of `block`, or one nested there, satisfies `test`.
pub fn any_node(block: &[Node], test: &impl Fn(&Node) -> bool) -> bool {
    block.iter().any(|node| {
        checkpoint();
        test(node) || node.nested.iter().any(|nested| any_node(nested, test))
    })
}

impl Deref for Node<'_> {
    type Target = Stmt;

    fn deref(&self) -> &Stmt {
        self.stmt
    }
}
