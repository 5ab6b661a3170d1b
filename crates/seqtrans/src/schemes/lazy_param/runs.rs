//! Finds the one execution in a path that runs each task many times.

use std::collections::BTreeMap;

use seqc_ir::Record;

use crate::ForeignTrace;
use crate::legend::{FAILS, FIRST_TASK, POSTS, TASK};

/// Each run starts with its `TASK` record, and the set-up comes before them all.
///
/// The last runs of the tasks fit together up to the failure. Those after the failing task may go on for
/// longer, and the decoder drops that as it does for any scheme.
pub fn keep_last_runs(records: &[Record]) -> Result<Vec<Record>, ForeignTrace> {
    let mut runs = records.chunk_by(|_, next| next.tag != TASK);
    let setup = runs.next().ok_or(ForeignTrace)?;
    let last_runs: BTreeMap<i128, &[Record]> = runs.map(|run| (run[0].value, run)).collect();
    let last_run = |task: i128| last_runs.get(&task).copied().unwrap_or_default();

    // If `main` fails in a round that it repeats, tasks that it has yet to post have run already.
    let main = last_run(FIRST_TASK.into());
    let children =
        main.iter().filter(|record| record.tag == POSTS).map(|post| last_run(post.value));
    let failing = records.iter().rfind(|record| record.tag == TASK);
    let kept = [setup, main].into_iter().chain(children).flatten().chain(failing);
    Ok(kept.copied().chain([Record { tag: FAILS, value: 1 }]).collect())
}
