//! Sorts attributes into those that have a meaning, those that are harmless, and the rest.

use std::ops::Range;

use crate::brackets::Code;
use crate::dialect;

/// They can change what a program does, and the front end knows how.
#[rustfmt::skip]
const MEANINGFUL: &[&str] = &[
    "alias", "aligned", "cleanup", "constructor", "destructor", "mode", "noreturn", "packed", "section",
    "vector_size", "weak", "weakref",
];

/// No program with defined behaviour can tell that they are dropped.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    // For warnings.
    "access", "availability", "deprecated", "designated_init", "diagnose_if", "enum_extensibility", "error",
    "fallthrough", "fd_arg", "fd_arg_read", "fd_arg_write", "flag_enum", "format", "format_arg", "maybe_unused",
    "nodiscard", "nonstring", "null_terminated_string_arg", "sentinel", "unavailable", "unused",
    "warn_if_not_aligned", "warn_unused", "warn_unused_result", "warning",
    // For static analysers.
    "acquire_capability", "acquire_shared_capability", "acquired_after", "acquired_before", "analyzer_noreturn",
    "annotate", "assert_capability", "assert_exclusive_lock", "assert_shared_capability", "assert_shared_lock",
    "bitwise", "bounded", "btf_decl_tag", "btf_type_tag", "callback", "capability", "context",
    "exclusive_lock_function", "exclusive_locks_required", "exclusive_trylock_function", "force", "guarded_by",
    "guarded_var", "lock_returned", "lockable", "locks_excluded", "no_thread_safety_analysis", "nocast", "noderef",
    "ownership_holds", "ownership_returns", "ownership_takes", "pt_guarded_by", "pt_guarded_var",
    "release_capability", "release_generic_capability", "release_shared_capability", "require_constant_initialization",
    "requires_capability", "requires_shared_capability", "scoped_lockable", "shared_lock_function",
    "shared_locks_required", "shared_trylock_function", "suppress", "tainted_args", "try_acquire_capability",
    "try_acquire_shared_capability", "unlock_function",
    // Promises to the optimiser.
    "alloc_align", "alloc_size", "assume", "assume_aligned", "const", "counted_by", "leaf", "malloc", "may_alias",
    "noescape", "nonnull", "nonnull_if_nonzero", "nothrow", "pure", "reproducible", "returns_nonnull",
    "returns_twice", "strict_flex_array", "uninitialized", "unsequenced",
    // How code is generated.
    "always_inline", "artificial", "cf_check", "cold", "disable_sanitizer_instrumentation", "disable_tail_calls",
    "fentry_name", "fentry_section", "flatten", "function_return", "gnu_inline", "hot", "indirect_branch",
    "indirect_return", "likely", "min_vector_width", "minsize", "ms_hook_prologue", "musttail",
    "no_address_safety_analysis", "no_builtin", "no_icf", "no_instrument_function",
    "no_profile_instrument_function", "no_reorder", "no_sanitize", "no_sanitize_address", "no_sanitize_coverage",
    "no_sanitize_memory", "no_sanitize_thread", "no_sanitize_undefined", "no_split_stack", "no_stack_limit",
    "no_stack_protector", "nocf_check", "noclone", "nodebug", "noinline", "noipa", "nomerge", "noplt",
    "not_tail_called", "optnone", "patchable_function_entry", "simd", "stack_protect", "target", "target_clones",
    "unlikely", "zero_call_used_regs",
    // Calling conventions. Any argument may be passed for a union of its type.
    "callee_pop_aggregate_return", "cdecl", "fastcall", "force_align_arg_pointer", "ms_abi",
    "no_caller_saved_registers", "preserve_all", "preserve_most", "regparm", "sseregparm", "stdcall", "sysv_abi",
    "thiscall", "transparent_union",
    // For the linker, of a program that is linked whole.
    "common", "dllexport", "dllimport", "externally_visible", "nocommon", "nodirect_extern_access", "retain",
    "symver", "tls_model", "used", "visibility",
    // What is so anyway.
    "gcc_struct", "no_randomize_layout",
];

/// One item in the list of an `__attribute__((..))` or a `[[..]]`.
pub enum Attribute {
    /// Its name without underscores, and the tokens of its arguments with their parentheses.
    Meaningful(&'static str, Range<usize>),
    Unmodelled(String),
}

/// The items of the attribute that `tokens` are, but for the harmless ones.
pub fn items(code: &Code, tokens: Range<usize>) -> Vec<Attribute> {
    let is_standard = code.at(tokens.start) == "[";
    let list = tokens.start + if is_standard { 2 } else { 3 }..tokens.end - 2;
    let parts: Vec<usize> = code.outermost(list).collect();
    let items = parts.split(|&at| code.at(at) == ",");
    items.filter_map(|item| classify(code, item, is_standard)).collect()
}

fn classify(code: &Code, item: &[usize], is_standard: bool) -> Option<Attribute> {
    let (words, arguments) = match item {
        [words @ .., open] if code.at(*open) == "(" => (words, *open..code.partner(*open) + 1),
        _ => (item, 0..0),
    };
    let words: Vec<&str> = words.iter().map(|&at| code.at(at).trim_matches('_')).collect();
    // gcc takes only the standard's own attributes without a prefix.
    let (name, may_mean) = match words[..] {
        [] => return None,
        ["noreturn" | "Noreturn"] => ("noreturn", true),
        [name] => (name, !is_standard),
        [prefix, ":", ":", name] => (name, prefix == "gnu"),
        _ => return Some(Attribute::Unmodelled(words.concat())),
    };
    if let Some(name) = MEANINGFUL.iter().find(|known| may_mean && **known == name) {
        return Some(Attribute::Meaningful(name, arguments));
    }
    let is_harmless = match name {
        "optimize" => dialect::only_optimises(arguments.map(|at| code.at(at))),
        _ => HARMLESS.contains(&name),
    };
    (!is_harmless).then(|| Attribute::Unmodelled(words.concat()))
}
