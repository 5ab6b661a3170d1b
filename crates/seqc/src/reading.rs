//! The options that say what a source text means, and what in it is a bug. Stored files carry them.

use seqc_ir::StoreBuffers;
use serde::{Deserialize, Serialize};

use crate::options::{DEFAULT_STORE_BUFFER, name_of};
use crate::{Diagnostics, MemoryModel, Observer, Options, Property};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reading {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<String>,
    pub preempt: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cooperative: bool,
    /// Non-termination, or else any of the others.
    pub properties: Vec<Property>,
    #[serde(default, skip_serializing_if = "MemoryModel::is_sc")]
    pub memory_model: MemoryModel,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub store_buffer: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pointer_bits: Option<u8>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub malloc_may_fail: bool,
}

impl Reading {
    pub fn of(options: &Options, observer: &dyn Observer) -> Result<Reading, Diagnostics> {
        let Options { cooperative, memory_model, pointer_bits, malloc_may_fail, .. } = *options;
        let properties = properties_for_one_run(options, observer)?;
        let preempt =
            options.preempt || properties.contains(&Property::Race) || !memory_model.is_sc();
        let (entry, store_buffer) = (options.entry.clone(), options.store_buffer()?);
        Ok(Reading {
            entry,
            preempt,
            cooperative,
            properties,
            memory_model,
            store_buffer,
            pointer_bits,
            malloc_may_fail,
        })
    }

    pub fn entry(&self) -> &str {
        self.entry.as_deref().unwrap_or("main")
    }

    pub fn seeks_lassos(&self) -> bool {
        self.properties == [Property::Nontermination]
    }

    pub fn store_buffers(&self) -> Option<StoreBuffers> {
        (!self.memory_model.is_sc()).then(|| StoreBuffers {
            per_location: self.memory_model == MemoryModel::Pso,
            capacity: self.store_buffer.unwrap_or(DEFAULT_STORE_BUFFER),
        })
    }
}

fn properties_for_one_run(
    options: &Options,
    observer: &dyn Observer,
) -> Result<Vec<Property>, Diagnostics> {
    let mut properties = options.properties.clone();
    if properties.is_empty() {
        properties.extend(crate::options::DEFAULT_PROPERTIES);
    }
    properties.sort_unstable();
    properties.dedup();

    let not_under_model = (!options.memory_model.is_sc()).then(|| {
        format!(
            "`nontermination` cannot be checked under --memory-model {}",
            name_of(&options.memory_model)
        )
    });
    match (&properties[..], not_under_model) {
        ([Property::Nontermination], Some(reason)) => return Err(Diagnostics::message(reason)),
        ([_, .., Property::Nontermination], reason) => {
            let reason =
                reason.as_deref().unwrap_or("`nontermination` needs a translation of its own");
            observer.note(&format!("{reason}, so it is left out"));
            properties.pop();
        }
        _ => {}
    }
    Ok(properties)
}
