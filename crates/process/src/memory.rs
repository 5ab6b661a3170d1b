//! How much memory processes use, and how much there is. What the system does not tell sets no limit.

use std::{iter, process};

use rustix::process::{Resource, getrlimit};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// The resident set of this process.
pub fn resident_bytes() -> u64 {
    let own = Pid::from_u32(process::id());
    let system = snapshot(ProcessesToUpdate::Some(&[own]));
    system.and_then(|system| system.process(own).map(Process::memory)).unwrap_or(0)
}

/// The least of the machine's memory, the limit of this process's cgroup, and what its resource limits leave.
pub fn available_bytes() -> u64 {
    let own = Pid::from_u32(process::id());
    let Some(mut system) = snapshot(ProcessesToUpdate::Some(&[own])) else { return u64::MAX };
    system.refresh_memory();
    let own = system.process(own);
    let cgroup = own.and_then(Process::cgroup_limits).map(|limits| limits.total_memory);
    let mapped = own.map_or(0, Process::virtual_memory);
    let left = [Resource::As, Resource::Data]
        .map(|resource| Some(getrlimit(resource).current?.saturating_sub(mapped)));
    let machine = Some(system.total_memory()).filter(|&bytes| bytes > 0);
    [machine, cgroup].into_iter().chain(left).flatten().min().unwrap_or(u64::MAX)
}

/// The resident sets of a process and its descendants.
pub(crate) fn of_tree(root: u32) -> u64 {
    let Some(system) = snapshot(ProcessesToUpdate::All) else { return 0 };
    let all = system.processes();
    let is_in_tree = |process: &&Process| {
        let ancestors = iter::successors(Some(*process), |child| all.get(&child.parent()?));
        // An id may be reused while the snapshot is taken, which can close a cycle.
        ancestors.take(all.len()).any(|ancestor| ancestor.pid().as_u32() == root)
    };
    all.values().filter(is_in_tree).map(Process::memory).sum()
}

fn snapshot(processes: ProcessesToUpdate) -> Option<System> {
    let mut system = System::new().ok()?;
    let memory_only = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(processes, false, memory_only);
    Some(system)
}
