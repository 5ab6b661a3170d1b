//! Maps that are tables: CBMC's unbounded arrays, which take one index of at most 64 bits.

use itertools::Itertools;
use seqc_ir::Type;

use super::{Prelude, spell};
use crate::layout::{Word, key_types};

const FOR_COMPILERS: &str = "\
void __CPROVER_array_copy(void *, const void *);
void __CPROVER_array_set(void *, ...);
_Bool __CPROVER_array_equal(const void *, const void *);
void __CPROVER_havoc_object(void *);
#define TABLE(type, name) extern type name[]
#define HAVOC_TABLE(type, name) __CPROVER_havoc_object(name)
";

const FOR_CBMC: &str = "\
#ifdef __CPROVER__
#define TABLE(type, name) type name[__CPROVER_constant_infinity_uint]
#define HAVOC_TABLE(type, name) { TABLE(type, arbitrary); __CPROVER_array_copy(name, arbitrary); }
#endif";

impl Prelude<'_> {
    /// An arbitrary `_Bool` in an array may be neither 0 nor 1, and reading it would be undefined.
    pub fn table_cell(&self, ty: &Type) -> Word {
        if *ty.cell() == Type::Bool { Word::U8 } else { self.scalar(ty.cell()).word }
    }

    pub fn table(&mut self, ty: &Type, name: &str) -> String {
        let table = self.define("TABLE".to_owned(), |prelude, _| {
            prelude.for_compilers += FOR_COMPILERS;
            FOR_CBMC.to_owned()
        });
        format!("{table}({}, {name})", self.table_cell(ty))
    }

    pub fn equal_tables(&mut self, ty: &Type) -> String {
        if !self.fills.need_spare_index(ty) {
            return "__CPROVER_array_equal".to_owned();
        }
        self.define("EQUAL_TABLES".to_owned(), |_, name| {
            format!(
                "// No key leads to the last index, which stands for all the keys that are never used.
#define {name}(a, b) (__CPROVER_array_equal(a, b) && a[-1ull] == b[-1ull])"
            )
        })
    }

    /// What turns a table's keys into its index, or `None` if its one key is the index.
    pub fn table_index(&mut self, ty: &Type) -> Option<String> {
        let words: Vec<Word> = key_types(ty).map(|key| self.scalar(key).word).collect();
        let bits: usize = words.iter().map(|word| usize::from(word.bits)).sum();
        let fits = bits < 64 || bits == 64 && !self.fills.need_spare_index(ty);
        match (fits, words.len()) {
            (true, 1) => None,
            (true, _) => Some(self.packed_index(ty, &words)),
            (false, _) => Some(self.numbered_index(ty, &words)),
        }
    }

    /// The keys side by side.
    fn packed_index(&mut self, ty: &Type, words: &[Word]) -> String {
        self.define(format!("INDEX_{}", spell(ty)), |_, name| {
            let key = |at: usize| format!("({})(k{at})", Word { signed: false, ..words[at] });
            let append =
                |earlier, at: usize| format!("({earlier} << {} | {})", words[at].bits, key(at));
            let index = (1..words.len()).fold(format!("({}){}", Word::U64, key(0)), append);
            let params = (0..words.len()).map(|at| format!("k{at}")).join(", ");
            format!("#define {name}({params}) {index}")
        })
    }

    /// The solver numbers the keys that are used. Each number gives its keys back, so none is shared.
    fn numbered_index(&mut self, ty: &Type, words: &[Word]) -> String {
        self.define(format!("index_{}", spell(ty)), |_, name| {
            let (number, function) = (Word::U32, format!("__CPROVER_uninterpreted_{name}"));
            let each = |f: &dyn Fn(usize, Word) -> String, separator| {
                words.iter().enumerate().map(|(at, word)| f(at, *word)).join(separator)
            };
            let params = each(&|at, word| format!("{word} k{at}"), ", ");
            let args = each(&|at, _| format!("k{at}"), ", ");
            let inverses = each(&|at, word| format!("{word} {function}_k{at}({number});"), "\n");
            let invert = |at, _| format!("  __CPROVER_assume({function}_k{at}(index) == k{at});");
            let invert = each(&invert, "\n");
            format!(
                "{number} {function}({params});
{inverses}
static {number} {name}({params}) {{
  {number} index = {function}({args});
{invert}
  return index;
}}"
            )
        })
    }
}
