//! Seeded random C programs that end, and whose behaviour gcc defines under `-fwrapv`.
//!
//! A program is a function `run`, which hands values to a macro `OBSERVE`.

mod expressions;
mod numbers;
mod statements;

use std::fmt::Write;

use fastrand::Rng;

/// `_Bool` comes first, so that it is easy to leave out.
const INTEGERS: [&str; 13] = [
    "_Bool",
    "char",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned",
    "long",
    "unsigned long",
    "long long",
    "unsigned long long",
    "enum colour",
];

/// Types of bit-fields, and their greatest widths. gcc computes in the very width of one wider than `int`.
const BIT_FIELDS: [(&str, u32); 7] = [
    ("_Bool", 1),
    ("signed char", 8),
    ("unsigned short", 16),
    ("int", 32),
    ("unsigned", 32),
    ("long long", 31),
    ("unsigned long", 31),
];

#[derive(Clone, PartialEq)]
enum Ty {
    Integer(&'static str),
    BitField(&'static str, u32),
    Array(Box<Ty>, usize),
    Record(usize),
}

#[derive(Clone)]
struct Record {
    is_union: bool,
    members: Vec<Ty>,
}

/// An expression that names an object.
#[derive(Clone)]
struct Object {
    text: String,
    ty: Ty,
}

#[derive(Clone)]
struct Function {
    name: String,
    params: Vec<Ty>,
    result: Ty,
}

struct Generator {
    rng: Rng,
    names: usize,
    records: Vec<Record>,
    functions: Vec<Function>,
    /// What may be read and written here.
    objects: Vec<Object>,
    /// What may only be read here.
    counters: Vec<String>,
    /// The statements that may leave this place.
    jumps: Vec<String>,
}

pub fn program(seed: u64) -> String {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        names: 0,
        records: Vec::new(),
        functions: Vec::new(),
        objects: Vec::new(),
        counters: Vec::new(),
        jumps: Vec::new(),
    };
    generator.program()
}

impl Generator {
    fn program(&mut self) -> String {
        let sign = self.pick(&["", "-"]);
        let mut lines = vec![format!("enum colour {{ RED = {sign}3, GREEN, BLUE = 1 << 20 }};")];
        lines.push(numbers::DEFINITIONS.to_owned());
        lines.extend((0..3).map(|_| self.record()));
        lines.extend((0..6).map(|_| self.static_variable()));
        lines.extend((0..2).map(|_| self.function()));

        let mut body = self.block(3, 8);
        for object in self.objects.clone() {
            self.observe_all(&object, &mut body);
        }
        lines.push(format!("void run(void) {{\n{body}}}"));
        lines.join("\n")
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// A type that can be passed and returned.
    fn value_type(&mut self) -> Ty {
        if !self.records.is_empty() && self.one_in(3) {
            Ty::Record(self.rng.usize(..self.records.len()))
        } else {
            Ty::Integer(self.pick(&INTEGERS))
        }
    }

    fn object_type(&mut self) -> Ty {
        if self.one_in(4) {
            Ty::Array(Box::new(self.object_type()), self.rng.usize(1..4))
        } else {
            self.value_type()
        }
    }

    fn declare(&self, ty: &Ty, declarator: &str) -> String {
        match ty {
            Ty::Integer(name) => format!("{name} {declarator}"),
            Ty::BitField(name, width) => format!("{name} {declarator} : {width}"),
            Ty::Array(element, length) => self.declare(element, &format!("{declarator}[{length}]")),
            Ty::Record(id) => format!("record{id} {declarator}"),
        }
    }

    fn record(&mut self) -> String {
        let is_union = self.one_in(3);
        // The first member of a union covers the others, so that its initialiser gives them all values.
        let mut members = Vec::from_iter(is_union.then_some(Ty::Integer("unsigned long long")));
        for _ in 0..self.rng.usize(1..5) {
            members.push(match self.rng.u32(..3) {
                0 => {
                    let (name, widest) = self.pick(&BIT_FIELDS);
                    Ty::BitField(name, self.rng.u32(1..=widest))
                }
                1 if is_union => Ty::Array(Box::new(Ty::Integer(self.pick(&INTEGERS[1..6]))), 4),
                _ if is_union => Ty::Integer(self.pick(&INTEGERS[1..])),
                _ => self.object_type(),
            });
        }
        let mut text = format!("typedef {} {{", if is_union { "union" } else { "struct" });
        for (at, member) in members.iter().enumerate() {
            let padding = if self.one_in(8) { self.pick(&[" int : 0;", " char : 3;"]) } else { "" };
            write!(text, " {};{padding}", self.declare(member, &format!("m{at}"))).unwrap();
        }
        self.records.push(Record { is_union, members });
        format!("{text} }} record{};", self.records.len() - 1)
    }

    fn static_variable(&mut self) -> String {
        let (name, ty) = (self.name("g"), self.object_type());
        let scope = (std::mem::take(&mut self.objects), std::mem::take(&mut self.counters));
        let value =
            if self.one_in(5) { String::new() } else { format!(" = {}", self.initialiser(&ty)) };
        (self.objects, self.counters) = scope;
        let text = format!("static {}{value};", self.declare(&ty, &name));
        self.objects.push(Object { text: name, ty });
        text
    }

    fn function(&mut self) -> String {
        let params = (0..self.rng.usize(..4)).map(|_| self.value_type()).collect();
        let function = Function { name: self.name("f"), params, result: self.value_type() };
        let outer = self.objects.len();
        let mut params = "int depth".to_owned();
        for ty in &function.params {
            let name = self.name("a");
            write!(params, ", {}", self.declare(ty, &name)).unwrap();
            self.objects.push(Object { text: name, ty: ty.clone() });
        }
        self.jumps = vec![format!("return {};", self.value(&function.result))];
        let body = self.block(1, 3);
        let again = self.call(&function, "depth - 1");
        let last = self.jumps.remove(0);
        self.objects.truncate(outer);

        let head = self.declare(&function.result, &format!("{}({params})", function.name));
        self.functions.push(function);
        format!("{head} {{\n{body}if (depth) {again};\n{last}\n}}")
    }

    /// The members or elements of an aggregate, each with its designator.
    fn parts(&self, ty: &Ty) -> Vec<(String, Ty)> {
        match ty {
            Ty::Array(element, length) => {
                (0..*length).map(|at| (format!("[{at}]"), (**element).clone())).collect()
            }
            Ty::Record(id) => {
                let members = self.records[*id].members.iter().enumerate();
                members.map(|(at, member)| (format!(".m{at}"), member.clone())).collect()
            }
            Ty::Integer(_) | Ty::BitField(..) => Vec::new(),
        }
    }

    fn observe_all(&self, object: &Object, out: &mut String) {
        let parts = self.parts(&object.ty);
        if parts.is_empty() {
            writeln!(out, "OBSERVE({});", object.text).unwrap();
        }
        for (designator, ty) in parts {
            self.observe_all(&Object { text: format!("{}{designator}", object.text), ty }, out);
        }
    }
}
