//! Expressions. Those with side effects have a sequence point between any two.

use super::{Function, Generator, INTEGERS, Object, Ty};

const CONSTANTS: &str = r"0 1 2 3 7 100 127 128 255 256 32767 0x8000 65535 2147483647 2147483648
    0x80000000 4294967295 0xffffffff 0x100000000 0x7fffffffffffffff 0xffffffffffffffff 1u 5l 6ul 9ll
    10ull 017 'a' '\377' '\n' RED GREEN BLUE";

const ARITHMETIC: [&str; 10] = ["+", "-", "*", "&", "|", "^", "/", "%", "<<", ">>"];
const TESTS: [&str; 8] = ["<", "<=", ">", ">=", "==", "!=", "&&", "||"];

impl Generator {
    /// An integer, with no side effect.
    pub fn pure(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf() };
        match self.rng.u32(..12) {
            0 => self.leaf(),
            1 => format!("({} {})", self.pick(&["-", "~", "!", "+"]), self.pure(depth)),
            2 | 3 => format!("(({}){})", self.pick(&INTEGERS), self.pure(depth)),
            4 => format!("({} ? {} : {})", self.pure(depth), self.pure(depth), self.pure(depth)),
            5 => format!("({} {} {})", self.pure(depth), self.pick(&TESTS), self.pure(depth)),
            6 if !self.objects.is_empty() => self.scalar(depth).text,
            7 if self.one_in(2) => format!("sizeof({} + {})", self.pure(depth), self.leaf()),
            8 if self.one_in(2) => self.through_numbers(depth + 1),
            _ => {
                let (op, right) = self.operation(depth);
                format!("({} {op} {right})", self.pure(depth))
            }
        }
    }

    /// An integer that may have side effects.
    pub fn effect(&mut self, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        match self.rng.u32(..if depth == 0 { 6 } else { 11 }) {
            0 => self.pure(2),
            1 => format!("({} = {})", self.scalar(1).text, self.pure(2)),
            2 | 3 => {
                let (op, right) = self.operation(2);
                format!("({} {op}= {right})", self.scalar(1).text)
            }
            4 => format!("({}{})", self.scalar(1).text, self.pick(&["++", "--"])),
            5 => format!("({}{})", self.pick(&["++", "--"]), self.scalar(1).text),
            6 | 7 => {
                let op = self.pick(&["&&", "||", ","]);
                format!("({} {op} {})", self.effect(inner), self.effect(inner))
            }
            8 => {
                let test = self.effect(inner);
                format!("({test} ? {} : {})", self.effect(inner), self.effect(inner))
            }
            9 if !self.functions.is_empty() => {
                let function = self.pick(&self.functions.clone());
                let depth = self.pick(&["0", "0", "1"]);
                let mut result = Object { text: self.call(&function, depth), ty: function.result };
                while let Some(part) = self.part(&result, None) {
                    result = part;
                }
                result.text
            }
            _ => format!("({{ {}; -{}; }})", self.effect(inner), self.effect(inner)),
        }
    }

    pub fn call(&mut self, function: &Function, depth: &str) -> String {
        let args: String =
            function.params.iter().map(|ty| format!(", {}", self.value(ty))).collect();
        format!("{}({depth}{args})", function.name)
    }

    /// A pure expression that converts to the type, which is no array.
    pub fn value(&mut self, ty: &Ty) -> String {
        if !matches!(ty, Ty::Record(_)) {
            return self.pure(2);
        }
        match self.object_of(ty) {
            Some(object) if !self.one_in(4) => object,
            Some(object) => format!("({} ? {object} : {})", self.pure(1), self.value(ty)),
            None => format!("(({}){})", self.declare(ty, ""), self.initialiser(ty)),
        }
    }

    /// It may leave parts out, and may name the others in any order.
    pub fn initialiser(&mut self, ty: &Ty) -> String {
        let mut parts = self.parts(ty);
        if parts.is_empty() {
            return self.pure(2);
        }
        if matches!(ty, Ty::Record(id) if self.records[*id].is_union) {
            parts.truncate(1);
        }
        let is_designated = self.one_in(3);
        if is_designated {
            self.rng.shuffle(&mut parts);
        }
        if self.one_in(3) {
            parts.truncate(self.rng.usize(1..=parts.len()));
        }
        let items = parts.iter().map(|(designator, ty)| {
            let value = self.initialiser(ty);
            if is_designated { format!("{designator} = {value}") } else { value }
        });
        format!("{{ {} }}", items.collect::<Vec<_>>().join(", "))
    }

    /// A variable, or a part of one, that is no bit-field.
    pub fn addressable(&mut self) -> Object {
        let mut object = self.pick(&self.objects.clone());
        while let Some(part) = self.part(&object, Some(1))
            && !matches!(part.ty, Ty::BitField(..))
            && !self.one_in(3)
        {
            object = part;
        }
        object
    }

    pub fn object_of(&mut self, ty: &Ty) -> Option<String> {
        (0..8).map(|_| self.addressable()).find(|object| object.ty == *ty).map(|object| object.text)
    }

    fn leaf(&mut self) -> String {
        match self.rng.u32(..8) {
            0 if !self.counters.is_empty() => self.pick(&self.counters.clone()),
            1..6 if !self.objects.is_empty() => self.scalar(0).text,
            6 => self.rng.u32(..).to_string(),
            _ => self.pick(&Vec::from_iter(CONSTANTS.split_whitespace())).to_owned(),
        }
    }

    /// An operator, and a right operand for which it is defined.
    fn operation(&mut self, depth: u32) -> (&'static str, String) {
        let (op, right) = (self.pick(&ARITHMETIC), self.pure(depth));
        let right = match op {
            "/" | "%" => format!("({}(({right} & 63) + 2))", self.pick(&["", "-"])),
            "<<" | ">>" => format!("({right} & 31)"),
            _ => right,
        };
        (op, right)
    }

    fn scalar(&mut self, depth: u32) -> Object {
        let mut object = self.pick(&self.objects.clone());
        while let Some(part) = self.part(&object, depth.checked_sub(1)) {
            object = part;
        }
        if matches!(object.ty, Ty::Integer(name) if name != "_Bool") && self.one_in(20) {
            let text = format!("((unsigned char *)&{0})[sizeof {0} / 2]", object.text);
            return Object { text, ty: Ty::Integer("unsigned char") };
        }
        object
    }

    /// A member or element. An index is computed only if there is a depth for it.
    fn part(&mut self, object: &Object, index_depth: Option<u32>) -> Option<Object> {
        let (designator, ty) = self.rng.choice(self.parts(&object.ty))?;
        let text = match (&object.ty, index_depth) {
            (Ty::Array(_, length), Some(depth)) => {
                let index = format!("(unsigned){} % {length}", self.pure(depth));
                match self.rng.bool() {
                    true => format!("{}[{index}]", object.text),
                    false => format!("(*({} + {index}))", object.text),
                }
            }
            _ => format!("{}{designator}", object.text),
        };
        Some(Object { text, ty })
    }
}
