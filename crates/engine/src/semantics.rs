//! The options that say what a source text means, and what in it is a bug.

use seqc_ir::{MemoryModel, Property, Spec};
use seqc_seqtrans::{DEPTH_FIRST, PROPERTIES, PropertyPass, description_of};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::options::DEFAULT_STORE_BUFFER;
use crate::{Diagnostics, Event, Observer, Options};

/// Each field is as in [`Options`], but settled. Stored files carry them under these names.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "`Options` says what each is")]
pub struct Semantics {
    pub entry: Option<String>,
    pub preempt: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cooperative: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fifo: bool,
    /// Those of one translation.
    pub properties: Vec<Property>,
    #[serde(default, skip_serializing_if = "MemoryModel::is_sc")]
    pub memory_model: MemoryModel,
    pub store_buffer: Option<u32>,
    pub pointer_bits: Option<u8>,
    pub np: Option<u32>,
    pub threads: Option<u32>,
    /// So the scheme `depth-first` reads OpenMP.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub openmp_as_tasks: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arg: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub malloc_may_fail: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub no_spurious_wakeups: bool,
}

impl Semantics {
    /// One for each translation that the properties of `options` need. There is at least one.
    pub(crate) fn all(
        options: &Options,
        observer: &dyn Observer,
    ) -> Result<Vec<Semantics>, Diagnostics> {
        let Options { cooperative, memory_model, pointer_bits, malloc_may_fail, .. } = *options;
        let is_depth_first = options.scheme.as_deref() == Some(DEPTH_FIRST.name);
        let is_default = |it: &PropertyPass| {
            it.is_default_under(memory_model) || is_depth_first && it.property == Property::Race
        };
        let is_asked_for = |it: &&PropertyPass| {
            options.properties.contains(&it.property)
                || options.properties.is_empty() && is_default(it)
        };
        let (checked, refused): (Vec<&PropertyPass>, Vec<_>) =
            PROPERTIES.iter().filter(is_asked_for).partition(|it| it.suits(memory_model));
        for PropertyPass { property, .. } in refused {
            let reason =
                format!("`{property}` cannot be checked under --memory-model {memory_model}");
            if checked.is_empty() {
                return Err(Diagnostics::message(reason));
            }
            observer.on_event(Event::Note(format!("{reason}, so it is left out")));
        }

        let preempt = options.preempt
            || !memory_model.is_sc()
            || checked.iter().any(|it| it.implies_preemption);
        let store_buffer = options.store_buffer()?;
        let (alone, together): (Vec<&PropertyPass>, Vec<_>) =
            checked.iter().partition(|it| it.runs_alone);
        let groups =
            [&together[..]].into_iter().chain(alone.chunks(1)).filter(|group| !group.is_empty());
        let semantics = |group: &[&PropertyPass]| Semantics {
            entry: options.entry.clone(),
            preempt,
            cooperative,
            fifo: options.fifo,
            properties: group.iter().map(|it| it.property).collect(),
            memory_model,
            store_buffer,
            pointer_bits,
            np: options.np,
            threads: options.threads,
            openmp_as_tasks: is_depth_first,
            arg: options.arg.clone(),
            malloc_may_fail,
            no_spurious_wakeups: options.no_spurious_wakeups,
        };
        Ok(groups.map(semantics).collect())
    }

    /// For a command that makes only one translation.
    pub(crate) fn first(
        options: &Options,
        observer: &dyn Observer,
    ) -> Result<Semantics, Diagnostics> {
        let mut all = Semantics::all(options, observer)?;
        for property in all.drain(1..).flat_map(|other| other.properties) {
            let note = format!("`{property}` needs a translation of its own, so it is left out");
            observer.on_event(Event::Note(note));
        }
        Ok(all.remove(0))
    }

    /// The same for the scheme `depth-first`: for races too, and for the properties of single executions alone.
    pub(crate) fn for_one_run(&self) -> Semantics {
        let is_kept = |it: &&PropertyPass| {
            it.property == Property::Race
                || self.properties.contains(&it.property) && !it.compares_executions
        };
        let properties = PROPERTIES.iter().filter(is_kept).map(|it| it.property).collect();
        Semantics { properties, preempt: true, openmp_as_tasks: true, ..self.clone() }
    }

    /// The procedure that the first task runs, unless the source names another.
    pub fn entry(&self) -> &str {
        self.entry.as_deref().unwrap_or("main")
    }

    pub(crate) fn checks_any(&self, test: fn(&PropertyPass) -> bool) -> bool {
        self.properties.iter().any(|&property| test(description_of(property)))
    }

    pub(crate) fn spec(&self) -> Spec {
        let store_buffer = self.store_buffer.unwrap_or(DEFAULT_STORE_BUFFER);
        let (properties, memory_model) = (self.properties.clone(), self.memory_model);
        Spec { properties, memory_model, store_buffer, ..Spec::default() }
    }
}
