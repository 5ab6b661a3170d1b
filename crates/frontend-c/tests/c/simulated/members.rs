//! Programs that write, copy and test the members of structs.

use fastrand::Rng;

use super::Sample;
use crate::harness::Verdict;

const OBJECTS: [&str; 5] = ["global", "local", "pair[0]", "pair[one]", "(*heap)"];
const HEAP: usize = 4;
const MEMBERS: [&str; 8] = ["c", "i", "a[0]", "a[one]", "a[2]", "x", "y", "l"];
const REGISTERS: [&str; 2] = ["wide", "narrow"];

/// Whether the lowest bit of each is written. Every conversion keeps that bit, and only it is tested.
struct State {
    objects: [[bool; MEMBERS.len()]; OBJECTS.len()],
    registers: [bool; REGISTERS.len()],
}

impl State {
    fn scalar(&mut self, rng: &mut Rng) -> (String, &mut bool) {
        let (object, member) = (rng.usize(..OBJECTS.len()), rng.usize(..MEMBERS.len()));
        match rng.usize(..8) {
            at @ 0..2 => (REGISTERS[at].to_owned(), &mut self.registers[at]),
            _ => (
                format!("{}.{}", OBJECTS[object], MEMBERS[member]),
                &mut self.objects[object][member],
            ),
        }
    }

    fn step(&mut self, rng: &mut Rng) -> String {
        let (from, to) = (rng.usize(..OBJECTS.len()), rng.usize(..OBJECTS.len()));
        let (source, target) = (OBJECTS[from], OBJECTS[to]);
        let (scalar, &mut is_written) = self.scalar(rng);
        let (value, is_written) = match rng.u8(..20) {
            0..3 if from != to => {
                self.objects[to] = self.objects[from];
                let copies = [
                    format!("{target} = {source};"),
                    format!("{target} = whole({source});"),
                    format!("memcpy(&{target}, &{source}, sizeof global);"),
                    format!("bytewise((char *)&{target}, (char *)&{source});"),
                ];
                return rng.choice(copies).unwrap();
            }
            3 => {
                self.objects[to] = [true; MEMBERS.len()];
                return format!("memset(&{target}, 1, sizeof global);");
            }
            4 => {
                self.objects[HEAP] = [false; MEMBERS.len()];
                return "free(heap), heap = malloc(sizeof global);".to_owned();
            }
            5 => return "heap = realloc(heap, sizeof global);".to_owned(),
            6..9 if is_written => return format!("if ({scalar} & 1) count++;"),
            9..12 => (format!("same({scalar})"), is_written),
            12..14 => (scalar, is_written),
            14 => (format!("~{scalar} ^ 6"), is_written),
            15 => (format!("{scalar} | 1"), true),
            _ => (rng.u8(..).to_string(), true),
        };
        let (scalar, state) = self.scalar(rng);
        *state = is_written;
        format!("{scalar} = {value};")
    }
}

pub fn sample(rng: &mut Rng) -> Sample {
    let objects = std::array::from_fn(|at| [at == 0; MEMBERS.len()]);
    let mut state = State { objects, registers: [false; REGISTERS.len()] };
    let body = Vec::from_iter((0..40).map(|_| state.step(rng))).join("\n");
    let (last, is_written) = state.scalar(rng);
    let mark = if *is_written { "" } else { " // here" };
    let text = format!(
        "struct s {{ char c; int i; short a[3]; unsigned x : 3; int y : 7; long long l; }} global;
        int one, count;
        long same(long x) {{ return x; }}
        struct s whole(struct s s) {{ return s; }}
        void bytewise(char *to, char *from) {{ for (int i = 0; i < sizeof global; i++) to[i] = from[i]; }}
        int main(void) {{
        struct s local, pair[2], *heap = malloc(sizeof global);
        long long wide; unsigned char narrow;
        one++;\n{body}\nif ({last} & 1) count++;{mark}\n}}"
    );
    Sample { text, otherwise: Verdict::SafeInModel }
}
