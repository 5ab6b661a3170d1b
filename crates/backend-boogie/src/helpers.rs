//! The functions and procedures that emitted code relies on. Only those that it uses are declared.
//!
//! A record is a call of an inlined procedure, which tells each verifier in its own way. Boogie 3 prints
//! the `{:print}` attribute, and Corral the arguments of `boogie_si_record` calls. For Boogie 2 the records
//! form a linked list in the solver's model. The list also keeps Boogie 3 from dropping a value as dead, and
//! it is made of uninterpreted functions because counting the records would cost the solver arithmetic.

use std::collections::BTreeMap;

use seqc_ir::{Expr, Type};

use crate::names::type_name;

/// The global that points at the list's next node.
pub(crate) const CURSOR: &str = "seqc.cursor";
/// The list's first node.
pub(crate) const FIRST: &str = "seqc.first";
/// The function from a node to the one after it.
pub(crate) const NEXT: &str = "seqc.next";
/// The function from a node to its tag.
pub(crate) const TAG: &str = "seqc.tag";
/// With a kind after it, the function from a node to its value.
pub(crate) const VALUE: &str = "seqc.value.";
/// With a kind after it, the procedure that records. A kind is `int`, `bool`, `i8`, `u8` and so on.
pub(crate) const RECORD: &str = "seqc.record.";
/// Every execution first records this tag, so an empty trace differs from one that was not printed.
pub(crate) const START_TAG: i128 = -1;

/// Declarations, by the name that they declare.
#[derive(Default)]
pub(crate) struct Helpers {
    functions: BTreeMap<String, String>,
    recorders: BTreeMap<String, String>,
}

impl Helpers {
    /// The SMT-LIB operation `bv{op}`, of the type that the operator of `expr` has.
    pub(crate) fn bit_operation(&mut self, op: &str, expr: &Expr) -> String {
        let widths = Vec::from_iter(expr.operands().map(|operand| operand.ty().width()));
        let (width, arity, result) = (widths[0], widths.len(), expr.ty());
        self.function(format!("bv{width}.{op}"), |name| {
            let params = vec![format!("bv{width}"); arity].join(", ");
            format!("{{:bvbuiltin \"bv{op}\"}} {name}({params}) returns ({})", type_name(result))
        })
    }

    /// Widens a bit-vector, keeping its value.
    pub(crate) fn extension(&mut self, from: u8, signed: bool, to: u8) -> String {
        let op = if signed { "sign_extend" } else { "zero_extend" };
        self.function(format!("bv{from}.{op}.bv{to}"), |name| {
            format!("{{:bvbuiltin \"(_ {op} {})\"}} {name}(bv{from}) returns (bv{to})", to - from)
        })
    }

    /// Makes a constant map of type `map` from a `value`.
    pub(crate) fn fill(&mut self, map: &Type, value: &Type) -> String {
        let (map, value) = (type_name(map), type_name(value));
        self.function(format!("fill.{}", map.replace('[', "").replace(']', ".")), |name| {
            format!("{{:builtin \"MapConst\"}} {name}({value}) returns ({map})")
        })
    }

    fn function(&mut self, name: String, signature: impl FnOnce(&str) -> String) -> String {
        if !self.functions.contains_key(&name) {
            self.functions.insert(name.clone(), format!("function {};\n", signature(&name)));
        }
        name
    }

    /// The procedure that takes a tag and records a value of type `ty`.
    pub(crate) fn recorder(&mut self, ty: &Type) -> String {
        let kind = if matches!(ty, Type::Bits { .. }) { ty.to_string() } else { type_name(ty) };
        let name = format!("{RECORD}{kind}");
        if !self.recorders.contains_key(&name) {
            // z3 shows a Boolean function as a formula, and any other as a table.
            let is_bool = *ty == Type::Bool;
            let listed = if is_bool { "(if value then 1 else 0)" } else { "value" };
            let listed_ty = type_name(if is_bool { &Type::Int } else { ty });
            let ty = type_name(ty);
            let for_corral = format!("boogie_si_record_{ty}");
            self.functions
                .insert(for_corral.clone(), format!("procedure {for_corral}(value: {ty});\n"));
            let declaration = format!(
                "
function {VALUE}{kind}(seqc.node) returns ({listed_ty});
procedure {{:inline 1}} {name}(tag: int, value: {ty})
  modifies {CURSOR};
{{
  assume {TAG}({CURSOR}) == tag && {VALUE}{kind}({CURSOR}) == {listed};
  {CURSOR} := {NEXT}({CURSOR});
  assume {{:print \"{name} \", tag, \" \", value}} true;
  call {{:cexpr \"{TAG}\"}} boogie_si_record_int(tag);
  call {{:cexpr \"{VALUE}{kind}\"}} {for_corral}(value);
}}
"
            );
            self.recorders.insert(name.clone(), declaration);
        }
        name
    }

    pub(crate) fn declare(self, out: &mut String) {
        out.push('\n');
        out.extend(self.functions.into_values());
        out.push_str(&format!(
            "
// Makes the recorded values appear in a counterexample.
type seqc.node;
const {FIRST}: seqc.node;
var {CURSOR}: seqc.node;
function {NEXT}(seqc.node) returns (seqc.node);
function {TAG}(seqc.node) returns (int);
"
        ));
        out.extend(self.recorders.into_values());
    }
}
