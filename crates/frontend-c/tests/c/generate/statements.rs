//! Statements. No jump skips a declaration, and only its loop changes a counter.

use super::{Generator, Object, Ty};

impl Generator {
    /// Declarations, statements, and a label at the end that they may jump to.
    pub fn block(&mut self, depth: u32, length: usize) -> String {
        let outer = self.objects.len();
        let declarations: String =
            (0..self.rng.usize(..=length / 2)).map(|_| self.declaration() + "\n").collect();
        let end = self.name("end");
        self.jumps.push(format!("goto {end};"));
        let statements: String = (0..length).map(|_| self.statement(depth) + "\n").collect();
        self.jumps.pop();
        self.objects.truncate(outer);
        format!("{{\n{declarations}{statements}{end}: ;\n}}\n")
    }

    fn declaration(&mut self) -> String {
        match self.rng.u32(..6) {
            0 => self.static_variable(),
            1 | 2 => self.pointer(),
            _ => {
                let (name, ty) = (self.name("v"), self.object_type());
                let is_copy = matches!(ty, Ty::Record(_)) && self.one_in(2);
                let value = if is_copy { self.value(&ty) } else { self.initialiser(&ty) };
                let text = format!("{} = {value};", self.declare(&ty, &name));
                self.objects.push(Object { text: name, ty });
                text
            }
        }
    }

    fn pointer(&mut self) -> String {
        let (name, Object { text: target, ty }) = (self.name("p"), self.addressable());
        let mut text = format!("{} = &{target};", self.declare(&ty, &format!("(*{name})")));
        if let Some(other) = self.object_of(&ty) {
            text += &format!(" if ({}) {name} = &{other};", self.pure(1));
            text += &format!(" OBSERVE({name} == &{other});");
        }
        if let Ty::Array(_, length) = ty {
            let end = format!("*{name} + {length}");
            text += &format!(" OBSERVE({end} - *{name}); OBSERVE({end} > *{name});");
        }
        text += &format!(" OBSERVE(sizeof *{name});");
        self.objects.push(Object { text: format!("(*{name})"), ty });
        text
    }

    fn statement(&mut self, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        match self.rng.u32(..if depth == 0 { 7 } else { 14 }) {
            0 => format!("OBSERVE({});", self.pure(3)),
            1..4 => format!("OBSERVE({});", self.effect(2)),
            4 => format!("{};", self.effect(2)),
            5 => self.copy(),
            6 => format!("if ({} % 3 == 1) {}", self.pure(1), self.pick(&self.jumps.clone())),
            7 | 8 => {
                let test = self.effect(1);
                format!("if ({test}) {} else {}", self.block(inner, 2), self.block(inner, 2))
            }
            9 | 10 => self.switch(inner),
            _ => self.repetition(inner),
        }
    }

    fn copy(&mut self) -> String {
        let ty = Ty::Record(self.rng.usize(..self.records.len()));
        match self.object_of(&ty) {
            Some(target) => format!("{target} = {};", self.value(&ty)),
            None => format!("OBSERVE(_Alignof({}));", self.declare(&ty, "")),
        }
    }

    fn switch(&mut self, depth: u32) -> String {
        let mut labels = ["case 0", "case 1", "case -1", "case 2 ... 3", "default"];
        self.rng.shuffle(&mut labels);
        let mut text = format!("switch ({} % 5) {{\n", self.effect(1));
        self.jumps.push("break;".to_owned());
        for label in &labels[..self.rng.usize(1..5)] {
            let last = self.pick(&["", "break;"]);
            text += &format!("{label}: {}\n{last}\n", self.statement(depth));
        }
        self.jumps.pop();
        text + "}"
    }

    fn repetition(&mut self, depth: u32) -> String {
        let (i, label, trips) = (self.name("i"), self.name("label"), self.rng.u32(..4));
        let (shape, outer) = (self.rng.u32(..5), self.jumps.len());
        self.counters.push(i.clone());
        if shape > 0 {
            self.jumps.extend(["break;", "continue;"].map(String::from));
        }
        let body = self.block(depth, 2);
        let text = match shape {
            0 => format!("{label}: {body} if (++{i} < {trips}) goto {label};"),
            1 => format!("for (; {i} < {trips}; {i}++) {body}"),
            2 => format!("while ({i}++ < {trips}) {body}"),
            3 => format!("do {body} while (++{i} < {trips});"),
            _ => {
                let (test, rest) = (self.pure(1), self.statement(0));
                let entry = format!("if ({test} & 1) goto {label};");
                format!("{entry}\nwhile (++{i} < {trips}) {{ {body} {label}: {rest}\n}}")
            }
        };
        self.jumps.truncate(outer);
        self.counters.pop();
        format!("{{ int {i} = 0;\n{text}\n}}")
    }
}
