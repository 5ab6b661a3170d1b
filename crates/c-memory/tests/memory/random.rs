//! Random straight-line programs, against a model in which each object is an array of bytes.

use fastrand::Rng;

use super::*;

/// A pointer in the program, and its value in the model.
#[derive(Clone)]
struct Pointer {
    expr: Expr,
    instance: usize,
    offset: i64,
}

struct Generator<'a> {
    c: &'a mut C,
    b: &'a mut Builder,
    rng: Rng,
    bytes: Vec<Vec<u8>>,
    pointers: Vec<Pointer>,
    /// The widths and strides of accesses are multiples of this, so that some programs keep wide cells.
    grain: i64,
}

impl Generator<'_> {
    fn add_object(&mut self) {
        let (c, b, size) = (&mut *self.c, &mut *self.b, 8 * self.rng.u64(2..7));
        let starts = match self.rng.u8(..4) {
            0 => vec![c.object(b, "static", Storage::Static, size)],
            1 => vec![c.object(b, "single", HEAP, size)],
            kind => {
                let site = c.memory.declare("many", HEAP, (kind == 2).then_some(size), SPAN);
                let size = cast(&hidden(b, size.into()), &c.memory.pointer_type());
                (0..2)
                    .map(|_| c.memory.allocate(b, site, (kind != 2).then(|| size.clone())))
                    .collect()
            }
        };
        for expr in starts {
            self.pointers.push(Pointer { expr, instance: self.bytes.len(), offset: 0 });
            self.bytes.push(vec![0; size as usize]);
        }
    }

    fn pick(&mut self) -> Pointer {
        self.pointers[self.rng.usize(..self.pointers.len())].clone()
    }

    /// Some way to write the address of `offset` in the pointer's instance.
    fn address(&mut self, from: &Pointer, offset: i64) -> Address {
        let mut address = at(&from.expr, offset - from.offset);
        for _ in 0..self.rng.u8(..5).saturating_sub(2) {
            let (stride, index) = (self.grain * self.rng.i64(1..4), self.rng.i64(-2..3));
            let value = cast(&hidden(self.b, index.into()), &LONG);
            address.indexes.push(Index { value, stride: stride as u64, length: None });
            address.offset -= stride * index;
        }
        address
    }

    fn offset(&mut self, instance: usize, width: i64) -> i64 {
        self.grain * self.rng.i64(0..=(self.bytes[instance].len() as i64 - width) / self.grain)
    }

    fn add_pointer(&mut self) {
        let mut pointer = self.pick();
        let offset = self.offset(pointer.instance, 0);
        match self.rng.u8(..4) {
            0 => {
                let address = self.address(&pointer, offset);
                (pointer.expr, pointer.offset) = (self.c.memory.pointer(&address), offset);
            }
            1 => {
                let moved =
                    pointer.expr.binary(BinOp::Add, self.c.word((offset - pointer.offset).into()));
                (pointer.expr, pointer.offset) = (moved, offset);
            }
            2 => {
                pointer.expr = hidden(self.b, 0).equals(int(0)).ite(pointer.expr, self.pick().expr)
            }
            _ => {
                let cell = self.c.object(self.b, "cell", Storage::Static, 8);
                for value in [self.pick().expr, pointer.expr] {
                    self.c.store(self.b, at(&cell, 0), value);
                }
                pointer.expr = self.c.load_pointer(self.b, at(&cell, 0));
            }
        }
        pointer.expr = self.b.save("pointer", pointer.expr).get();
        self.pointers.push(pointer);
    }

    fn access(&mut self, writes: bool) {
        let (pointer, width) =
            (self.pick(), (self.grain << self.rng.u8(..3).saturating_sub(1)).min(8));
        let offset = self.offset(pointer.instance, width);
        let address = self.address(&pointer, offset);
        let ty = Type::Bits { width: 8 * width as u8, signed: self.rng.bool() };
        let bytes = &mut self.bytes[pointer.instance][offset as usize..][..width as usize];
        if writes {
            self.rng.fill(bytes);
        }
        let value = bytes.iter().rev().fold(0, |value, &byte| value << 8 | i128::from(byte));
        let value = Expr::constant(ty.wrap(value), &ty);
        if writes {
            self.c.store(self.b, address, value)
        } else {
            self.c.expect(self.b, address, value)
        }
    }

    fn overrun(&mut self) {
        let pointer = self.pick();
        let past = self.bytes[pointer.instance].len() as i64 - 3 + self.rng.i64(-300..300).max(0);
        let offset = if self.rng.bool() { past } else { self.rng.i64(-300..0) };
        let address = self.address(&pointer, offset);
        self.c.load(self.b, address, &INT);
    }
}

#[test]
fn programs_compute_what_the_model_does_and_fail_at_an_overrun() {
    for seed in 0..600 {
        let overruns = seed % 4 == 0;
        check(overruns.then_some(Claim::ValidAccess), |c, b| {
            let mut rng = Rng::with_seed(seed);
            let grain = 1 << rng.u8(..4);
            let mut generator =
                Generator { c, b, rng, bytes: Vec::new(), pointers: Vec::new(), grain };
            (0..2).for_each(|_| generator.add_object());
            for _ in 0..generator.rng.u8(5..40) {
                match generator.rng.u8(..5) {
                    0 => generator.add_pointer(),
                    kind => generator.access(kind < 3),
                }
            }
            if overruns {
                generator.overrun();
            }
        });
    }
}
