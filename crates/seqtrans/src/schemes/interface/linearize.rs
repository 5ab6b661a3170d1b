//! Finds the order of the segments, by applying the recorded rules to nodes that hold segments, not states.

use std::collections::VecDeque;
use std::mem;

use seqc_ir::{Record, Tag};

use crate::ForeignTrace;
use crate::legend::{POSTS, RESUMES};

/// The task closes its open node.
pub const CLOSES: Tag = Tag(5);
/// The task consumes the first node of its bag.
pub const CONSUMES: Tag = Tag(6);
/// The task returns its list, and its parent starts a new bag.
pub const IMPORTS: Tag = Tag(7);
/// The new bag gets the next node of the child's list if the value is true, and else of the old bag.
pub const PLACES: Tag = Tag(8);
/// The last two nodes of the new bag become one.
pub const MERGES: Tag = Tag(9);

/// Segments in the order in which they run, each as the position of its `RESUMES` record.
type Node = Vec<usize>;

#[derive(Default)]
struct Frame {
    list: VecDeque<Node>,
    open: Node,
    bag: VecDeque<Node>,
}

/// Gives each `RESUMES` its segment's position in the first task's node.
pub fn linearize(records: &[Record]) -> Result<Vec<Record>, ForeignTrace> {
    let (mut task, mut ancestors) = (Frame::default(), Vec::new());
    let (mut imported, mut old_bag) = (VecDeque::new(), VecDeque::new());
    let mut common = Vec::new();
    for record in records {
        match record.tag {
            CLOSES => task.list.push_back(mem::take(&mut task.open)),
            CONSUMES => task.open.extend(task.bag.pop_front().ok_or(ForeignTrace)?),
            IMPORTS => {
                imported = mem::replace(&mut task, ancestors.pop().ok_or(ForeignTrace)?).list;
                old_bag = mem::take(&mut task.bag);
            }
            PLACES => {
                let source = if record.value == 0 { &mut old_bag } else { &mut imported };
                task.bag.push_back(source.pop_front().ok_or(ForeignTrace)?);
            }
            MERGES => {
                let second = task.bag.pop_back().ok_or(ForeignTrace)?;
                task.bag.back_mut().ok_or(ForeignTrace)?.extend(second);
            }
            tag => {
                match tag {
                    POSTS => ancestors.push(mem::take(&mut task)),
                    RESUMES => task.open.push(common.len()),
                    _ => {}
                }
                common.push(*record);
            }
        }
    }

    if task.open.len() != common.iter().filter(|record| record.tag == RESUMES).count() {
        return Err(ForeignTrace);
    }
    task.open.into_iter().zip(0..).for_each(|(segment, position)| common[segment].value = position);
    Ok(common)
}
