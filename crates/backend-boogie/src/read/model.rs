//! The solver's model, as Boogie prints it.

use rustc_hash::FxHashMap;

/// Constants, and the tables of functions.
#[derive(Default)]
pub(super) struct Model<'t> {
    pub(super) constants: FxHashMap<&'t str, &'t str>,
    tables: FxHashMap<&'t str, FxHashMap<&'t str, &'t str>>,
}

impl<'t> Model<'t> {
    /// The first model among `lines`.
    pub(super) fn find(lines: &[&'t str]) -> Option<Model<'t>> {
        let start = lines.iter().position(|&line| line == "*** MODEL")?;
        let (mut model, mut open_table) = (Model::default(), None);
        for &line in lines[start..].iter().take_while(|&&line| line != "*** END_MODEL") {
            match (line.split_once(" -> "), open_table) {
                (Some((function, "{")), _) => open_table = Some(function),
                (Some((argument, value)), Some(function)) => {
                    model.tables.entry(function).or_default().insert(argument, value);
                }
                (Some((constant, value)), None) => _ = model.constants.insert(constant, value),
                (None, _) => open_table = None,
            }
        }
        Some(model)
    }

    /// The value of a function of one argument.
    pub(super) fn apply(&self, function: &str, argument: &str) -> Option<&'t str> {
        let table = self.tables.get(function)?;
        table.get(argument).or_else(|| table.get("else")).copied()
    }
}
