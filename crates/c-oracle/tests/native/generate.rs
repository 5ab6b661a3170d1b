//! Makes a program of a few features of the table.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::program::Program;
use crate::table::{Feature, Table, alternatives};

/// Below so many rules, only a rule's first alternative is taken.
const MAX_DEPTH: usize = 4;

/// The program of this seed, with `first` among its features.
pub fn generate<'t>(table: &'t Table, first: &'t Feature, seed: u64) -> Program<'t> {
    let mut generator = Generator { table, rng: Rng::with_seed(seed), uses: Vec::new() };
    generator.adopt(first);
    let threads = generator.threads();
    generator.assemble(seed, &threads)
}

struct Generator<'t> {
    table: &'t Table,
    rng: Rng,
    uses: Vec<Use<'t>>,
}

/// A feature of the program, with what has been chosen for it.
struct Use<'t> {
    feature: &'t Feature,
    constants: BTreeMap<&'t str, String>,
}

impl<'t> Generator<'t> {
    /// Gives the position of the feature in `uses`.
    fn adopt(&mut self, feature: &'t Feature) -> usize {
        if let Some(known) = self.uses.iter().position(|it| it.feature.name == feature.name) {
            return known;
        }
        let used = self.uses.len();
        self.uses.push(Use { feature, constants: BTreeMap::new() });
        for (name, text) in &feature.constants {
            let choice = self.pick(&alternatives(text));
            let value = self.expand(used, choice, 1);
            self.uses[used].constants.insert(name, value);
        }
        used
    }

    /// The statements of each thread, `main` first. They are few, since seqc searches all their orders.
    fn threads(&mut self) -> Vec<Vec<String>> {
        let first = self.uses[0].feature;
        if first.alone.is_some() {
            return first.roles.iter().map(|role| vec![self.expand(0, role, 0)]).collect();
        }
        let count = first.roles.len().max(if self.rng.u8(..4) == 0 { 3 } else { 2 });
        let mut threads = vec![Vec::new(); count];
        for (thread, statements) in threads.iter_mut().enumerate() {
            match first.roles.get(thread) {
                Some(role) => statements.push(self.expand(0, role, 0)),
                None if first.actions.is_empty() => statements.push(self.any_action(0)),
                None => statements.push(self.action(0, 0)),
            }
        }
        for _ in 0..self.rng.usize(..=4usize.saturating_sub(count)) {
            let is_own = !first.actions.is_empty() && self.rng.bool();
            let action = if is_own { self.action(0, 0) } else { self.any_action(0) };
            let statements = &mut threads[self.rng.usize(..count)];
            statements.insert(self.rng.usize(..=statements.len()), action);
        }
        self.rng.shuffle(&mut threads);
        threads
    }

    fn action(&mut self, used: usize, depth: usize) -> String {
        let actions = &self.uses[used].feature.actions;
        let action = &actions[self.rng.usize(..actions.len())];
        format!("{{ {} }}", self.expand(used, action, depth))
    }

    /// An action of a feature that is in use, or of one that can join in and brings no excuse with it.
    fn any_action(&mut self, depth: usize) -> String {
        let mut features = Vec::from_iter(self.uses.iter().map(|it| it.feature));
        features.retain(|it| !it.actions.is_empty());
        if features.len() < 2 || self.rng.bool() {
            let is_plain = |it: &&Feature| it.undefined.is_none() && it.freedom.is_none();
            let all = self.table.features.iter().filter(is_plain);
            features = all.filter(|it| it.roles.is_empty() && !it.actions.is_empty()).collect();
        }
        let feature = self.pick(&features);
        let used = self.adopt(feature);
        self.action(used, depth)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// Replaces each `$name` and `${one | other}`, and makes each `@name` the feature's own.
    fn expand(&mut self, used: usize, mut text: &str, depth: usize) -> String {
        let mut result = String::new();
        while let Some(at) = text.find(['$', '@']) {
            let (before, rest) = (&text[..at], &text[at + 1..]);
            let (replacement, length) = if text[at..].starts_with('@') {
                (format!("@{}_", self.uses[used].feature.name), 0)
            } else if rest.starts_with('{') {
                let end = closing_brace(rest);
                let choice = self.pick(&alternatives(&rest[1..end]));
                (self.expand(used, choice, depth), end + 1)
            } else {
                let end = rest.find(|it: char| !it.is_alphanumeric()).unwrap_or(rest.len());
                (self.rule(used, &rest[..end], depth), end)
            };
            result.extend([before, &replacement]);
            text = &rest[length..];
        }
        result + text
    }

    fn rule(&mut self, used: usize, name: &str, depth: usize) -> String {
        let Use { feature, constants } = &self.uses[used];
        if let Some(value) = constants.get(name) {
            return value.clone();
        }
        if name == "action" {
            return if depth == 0 { self.any_action(1) } else { String::new() };
        }
        let choices = feature.rules.get(name).or(self.table.rules.get(name));
        let choices = choices.unwrap_or_else(|| panic!("{} has no rule `{name}`", feature.name));
        let choice = if depth < MAX_DEPTH { self.rng.usize(..choices.len()) } else { 0 };
        self.expand(used, &choices[choice], depth + 1)
    }

    /// One part of each feature that is in use.
    fn parts(&mut self, part: fn(&Feature) -> &Vec<String>) -> Vec<String> {
        let mut texts = Vec::new();
        for used in 0..self.uses.len() {
            texts.extend(part(self.uses[used].feature).iter().map(|it| self.expand(used, it, 1)));
        }
        texts
    }

    /// The same, each with a scope of its own.
    fn blocks(&mut self, part: fn(&Feature) -> &Vec<String>) -> Vec<String> {
        self.parts(part).iter().map(|text| format!("{{ {text} }}")).collect()
    }

    fn assemble(mut self, seed: u64, threads: &[Vec<String>]) -> Program<'t> {
        let mut program = Program::new(seed, self.uses.iter().map(|it| it.feature).collect());
        self.parts(|it| &it.globals).into_iter().for_each(|it| program.declare(it));
        self.parts(|it| &it.functions).iter().for_each(|it| program.define(it));
        let (mut start, mut join) = (self.blocks(|it| &it.setup), Vec::new());
        for (n, statements) in threads.iter().enumerate().skip(1) {
            let statements = statements.join(" ");
            program.declare(format!("unsigned long @seen{n};"));
            program.define(&format!(
                "void *@thread{n}(void *unused) {{ {statements} @seen{n} = digest(); return 0; }}"
            ));
            start.push(format!("pthread_t t{n}; pthread_create(&t{n}, 0, @thread{n}, 0);"));
            join.push(format!("pthread_join(t{n}, 0); see(@seen{n});"));
        }
        let main = [start, threads[0].clone(), join, self.blocks(|it| &it.finish)].concat();
        program.define(&format!("int @main(void) {{ {} conclude(); }}", main.join(" ")));
        program
    }
}

/// Of the brace that `text` starts with.
fn closing_brace(text: &str) -> usize {
    let mut depth = 0;
    let closes = |character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        depth == 0
    };
    text.find(closes).unwrap_or_else(|| panic!("`{text}` lacks a brace"))
}
