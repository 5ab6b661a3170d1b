//! Which task is in which `permit` block.

use crate::Moment;
use crate::objects::Extent;

/// What a task may use while it is in a block.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeldPermission {
    /// What the source calls the location.
    pub name: String,
    /// Whether it may write there.
    pub writes: bool,
    /// Where it entered the block.
    pub at: Moment,
}

/// Those in force, in the order in which they were taken. One for C has its bytes.
#[derive(Default)]
pub struct Permissions(Vec<(HeldPermission, Option<Extent>)>);

/// Whether the location `inner` is `outer`, or a part of it.
pub fn lies_within(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|keys| keys.is_empty() || keys.starts_with('['))
}

impl Permissions {
    pub fn take(&mut self, name: String, extent: Option<Extent>, writes: bool, at: Moment) {
        self.0.push((HeldPermission { name, writes, at }, extent));
    }

    pub fn revoke(&mut self, task: usize) {
        if let Some(latest) = self.0.iter().rposition(|(it, _)| it.at.task == task) {
            self.0.remove(latest);
        }
    }

    /// Another task's that conflicts with the latest, and then that.
    pub fn conflict(&self) -> Option<[HeldPermission; 2]> {
        let ((own, own_extent), earlier) = self.0.split_last()?;
        let mut rivals =
            earlier.iter().filter(|(it, _)| it.at.task != own.at.task && (it.writes || own.writes));
        let (rival, _) = rivals.find(|(it, extent)| match (extent, own_extent) {
            (Some(one), Some(other)) => {
                one.object == other.object
                    && one.bytes.start.max(other.bytes.start) < one.bytes.end.min(other.bytes.end)
            }
            (None, None) => lies_within(&it.name, &own.name) || lies_within(&own.name, &it.name),
            _ => false,
        })?;
        Some([rival.clone(), own.clone()])
    }
}
