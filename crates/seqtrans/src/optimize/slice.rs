//! Removes the variables that no check, assumption, record or branch around one depends on.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use seqc_ir::{Block, Expr, Program, Stmt, StmtKind, Var, checkpoint};

use super::jumps;

pub fn slice(program: &mut Program) {
    program.procs.iter_mut().for_each(|proc| jumps::tidy(&mut proc.body));
    let needed = Dependences::of(program).needed_variables();
    let params: Vec<Vec<Var>> = program.procs.iter().map(|proc| proc.params.clone()).collect();
    for proc in &mut program.procs {
        keep_needed(&mut proc.body, &needed, &params);
        jumps::tidy(&mut proc.body);
    }
    undeclare_unused(program);
}

/// A variable, the condition of a branch, or the outcome of the program.
type Node = usize;

const OUTCOME: Node = 0;

struct Dependences<'a> {
    program: &'a Program,
    variables: IndexMap<&'a Var, Node>,
    /// What each node depends on.
    edges: Vec<Vec<Node>>,
}

impl<'a> Dependences<'a> {
    fn of(program: &'a Program) -> Dependences<'a> {
        let mut graph =
            Dependences { program, variables: IndexMap::new(), edges: vec![Vec::new()] };
        program.procs.iter().for_each(|proc| graph.block(&proc.body, OUTCOME));
        graph
    }

    fn new_node(&mut self) -> Node {
        self.edges.push(Vec::new());
        self.edges.len() - 1
    }

    fn node(&mut self, var: &'a Var) -> Node {
        self.variables.get(var).copied().unwrap_or_else(|| {
            let node = self.new_node();
            self.variables.insert(var, node);
            node
        })
    }

    fn depend(&mut self, node: Node, on: impl IntoIterator<Item = &'a Expr>) {
        for expr in on {
            expr.visit_vars(&mut |var| {
                let source = self.node(var);
                self.edges[node].push(source);
            });
        }
    }

    /// `guard` is the innermost branch around the block.
    fn block(&mut self, block: &'a [Stmt], guard: Node) {
        for stmt in block {
            checkpoint();
            let node = match &stmt.kind {
                StmtKind::Assign(..) | StmtKind::Havoc(_, None) => self.node(&stmt.written()[0]),
                StmtKind::If(..) => self.new_node(),
                _ => OUTCOME,
            };
            self.edges[node].push(guard);
            match &stmt.kind {
                StmtKind::Call { proc, args, .. } | StmtKind::Post { proc, args, .. } => {
                    let callee = &self.program[*proc];
                    for (param, arg) in callee.params.iter().zip(args) {
                        let param = self.node(param);
                        self.depend(param, [arg]);
                    }
                    for result in &callee.results {
                        let result = self.node(result);
                        self.edges[OUTCOME].push(result);
                    }
                }
                _ => self.depend(node, stmt.exprs()),
            }
            stmt.blocks().for_each(|nested| self.block(nested, node));
        }
    }

    fn needed_variables(mut self) -> FxHashSet<Var> {
        let (mut is_needed, mut pending) = (vec![false; self.edges.len()], vec![OUTCOME]);
        while let Some(node) = pending.pop() {
            is_needed[node] = true;
            pending.append(&mut self.edges[node]);
        }
        let needed = self.variables.into_iter().filter(|&(_, node)| is_needed[node]);
        needed.map(|(var, _)| var.clone()).collect()
    }
}

fn keep_needed(block: &mut Block, needed: &FxHashSet<Var>, params: &[Vec<Var>]) {
    block.retain_mut(|stmt| {
        stmt.blocks_mut().for_each(|nested| keep_needed(nested, needed, params));
        match &mut stmt.kind {
            StmtKind::Assign(..) | StmtKind::Havoc(_, None) => needed.contains(&stmt.written()[0]),
            StmtKind::Assume(cond) => cond.as_bool() != Some(true),
            StmtKind::If(_, then, otherwise) => !(then.is_empty() && otherwise.is_empty()),
            StmtKind::Call { proc, args, .. } | StmtKind::Post { proc, args, .. } => {
                let unused =
                    args.iter_mut().zip(&params[proc.0]).filter(|(_, to)| !needed.contains(to));
                unused.for_each(|(arg, _)| *arg = Expr::zero(arg.ty()));
                true
            }
            _ => true,
        }
    });
}

fn undeclare_unused(program: &mut Program) {
    let mut used: FxHashSet<Var> = FxHashSet::default();
    program.walk(&mut |stmt| {
        let mut note = |var: &Var| _ = used.contains(var) || used.insert(var.clone());
        stmt.written().iter().for_each(&mut note);
        stmt.exprs().for_each(|expr| expr.visit_vars(&mut note));
    });
    program.globals.retain(|var| used.contains(var));
    program.procs.iter_mut().for_each(|proc| proc.locals.retain(|var| used.contains(var)));
}
