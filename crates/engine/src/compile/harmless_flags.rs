//! The compiler's flags that change nothing that a program with defined behaviour does.

/// Those whose value is the next word.
#[rustfmt::skip]
pub const WITH_VALUE: &[&str] = &[
    "-o", "-MF", "-MT", "-MQ", "-MJ", "-L", "-l", "-T", "-u", "-z", "-e", "-B", "--param", "--output", "-dumpbase",
    "-dumpbase-ext", "-dumpdir", "-aux-info", "-include-pch", "--serialize-diagnostics", "-serialize-diagnostics",
];

/// How the others start: warnings, debugging, dependencies, output and linking.
#[rustfmt::skip]
const GENERAL: &[&str] = &[
    "-W", "-pedantic", "--pedantic", "-g", "-M", "-o", "-L", "-l", "-B", "-R", "-Q", "--param", "--output", "-pipe",
    "-save-temps", "--save-temps", "-shared", "-static", "-pie", "-no-pie", "-rdynamic", "-nostdlib",
    "-nodefaultlibs", "-nostartfiles", "-no-canonical-prefixes", "-no-integrated-", "-integrated-", "--coverage",
    "-coverage", "--gcc-toolchain", "-emit-llvm", "-emit-pch", "-rtlib", "--rtlib", "-stdlib", "--verbose",
    "--start-no-unused", "--end-no-unused", "-m32", "-m64",
];
const LETTERS: &[&str] = &["-c", "-S", "-E", "-P", "-H", "-w", "-v", "-s", "-p", "-pg", "-", "--"];

/// How those start that follow `-f` or `-fno-`.
#[rustfmt::skip]
const FEATURES: &[&str] = &[
    // Messages and debugging.
    "analyzer", "ansi-escape", "callgraph-info", "caret-", "color-", "coverage", "cs-profile", "debug-",
    "diagnostics-", "dump-", "dwarf2-", "eliminate-unused", "emit-", "error-limit", "file-prefix-map", "ident",
    "limit-debug", "macro-", "max-errors", "mem-report", "merge-debug", "message-length", "opt-info", "pch-",
    "permissive", "profile", "auto-profile", "random-seed", "record-", "show-", "stack-usage", "standalone-debug",
    "syntax-only", "test-coverage", "time-", "track-macro", "var-tracking", "verbose-asm", "working-directory",
    "canonical-system-headers", "canon-prefix-map",
    // Code for the linker and the loader.
    "addrsig", "asynchronous-unwind-tables", "common", "data-sections", "direct-access",
    "fat-lto", "function-sections", "gnu-unique", "integrated-", "keep-", "lto", "plt", "semantic-interposition",
    "split-", "tls-model", "unique-", "unwind-tables", "use-init-array", "use-ld", "use-linker-plugin", "visibility",
    "whole-program", "zero-initialized-in-bss",
    // Hardening, which acts only once behaviour is undefined.
    "cf-protection", "harden", "patchable-function", "sanitize", "stack-check", "stack-clash", "stack-limit",
    "stack-protector", "strict-flex-arrays", "trivial-auto-var-init", "zero-call-used-regs", "zero-init-padding",
    // What the optimiser may assume.
    "aggressive-loop", "allow-store-data-races", "builtin", "delete-", "finite-loops", "isolate-erroneous",
    "lifetime-dse", "strict-aliasing", "strict-overflow", "wrapv",
    // What it does.
    "align-", "branch-", "caller-saves", "code-hoisting", "combine-stack", "conserve-stack", "cprop-",
    "crossjumping", "cse-", "dce", "defer-pop", "devirtualize", "dse", "early-inlining", "expensive-",
    "forward-propagate", "gcse", "graphite", "guess-branch", "if-conversion", "indirect-inlining", "inline", "ipa-",
    "ira-", "ivopts", "jump-tables", "loop-", "merge-constants", "min-function-alignment", "modulo-sched",
    "move-loop", "omit-frame-pointer", "optimize-", "partial-inlining", "peel-", "peephole", "predictive-",
    "prefetch-", "rename-", "reorder-", "rerun-", "sched", "shrink-wrap", "slp-", "stack-reuse", "store-merging",
    "thread-jumps", "toplevel-reorder", "tracer", "tree-", "unit-at-a-time", "unroll-", "unswitch-", "vect", "web",
    // Floating point, short of its results.
    "excess-precision=standard", "float-store", "fp-contract", "fp-exception", "math-errno", "rounding-math",
    "signaling-nans", "trapping-math",
    // Only for C++, or what is so anyway.
    "rtti", "threadsafe-statics", "asm", "dollars-in-identifiers", "extended-identifiers", "exec-charset=UTF-8",
    "exec-charset=utf-8",
];

/// How those start that follow `-m` or `-mno-`.
#[rustfmt::skip]
const MACHINE: &[&str] = &[
    "tune", "accumulate-outgoing-args", "align-stringops", "branches-within", "cet-switch", "cld", "cmodel",
    "direct-extern-access", "fentry", "fpmath=sse", "function-return", "harden-sls", "incoming-stack-boundary",
    "indirect-branch", "inline-", "manual-endbr", "nop-mcount", "omit-leaf-frame-pointer", "prefer-",
    "preferred-stack-boundary", "record-mcount", "red-zone", "regparm", "retpoline", "skip-rax-setup", "stack-",
    "stackrealign", "tls-", "vzeroupper", "asm=att",
];

pub fn is_harmless(flag: &str) -> bool {
    let has_start =
        |text: &str, starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
    let follows = |letter: &str, starts: &[&str]| {
        let name = flag.strip_prefix(letter).map(|name| name.strip_prefix("no-").unwrap_or(name));
        name.is_some_and(|name| has_start(name, starts))
    };
    let value = |name: &str| flag.trim_start_matches('-').strip_prefix(name);
    match flag {
        // These two have the linker put one symbol in the place of another.
        _ if flag.starts_with("-Wl,") => !flag.contains("-wrap") && !flag.contains("-defsym"),
        // Fedora and Debian keep their hardening flags in such files.
        _ if let Some(file) = value("specs=") => {
            file.contains("/redhat-") || file.contains("/dpkg/")
        }
        _ if let Some(target) = value("target=") => {
            target.starts_with("x86_64-") && target.contains("linux") && !target.ends_with("x32")
        }
        "-xc" | "-xnone" => true,
        _ => {
            LETTERS.contains(&flag)
                || has_start(flag, GENERAL)
                || follows("-f", FEATURES)
                || follows("-m", MACHINE)
        }
    }
}
