//! A compilation database gives the program that its build compiles. The real compiler is the judge of that.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::sandbox::{BUG, OK, Sandbox};

/// It fails if `CONDITION` holds for the preprocessor.
const PROGRAM: &str =
    "#include <assert.h>\nint main(void) {\n#if CONDITION\n  assert(0);\n#endif\n}\n";

fn with_commands(sandbox: &Sandbox, file: &str, commands: &[&str]) {
    let entry = |flags: &&str| json!({"directory": sandbox.path(""), "file": file, "command": format!("cc {flags} -c {file}")});
    sandbox.write(
        "compile_commands.json",
        json!(Vec::from_iter(commands.iter().map(entry))).to_string(),
    );
}

#[test]
fn each_flag_has_the_effect_that_it_has_on_the_compiler() {
    for (flags, condition, fails) in [
        ("", "defined X || defined __OPTIMIZE__ || defined __AVX2__", false),
        ("@outer.rsp", "X == 3 && Y", true),
        ("-Wp,-DX=3,-DY", "X == 3 && Y", true),
        ("-fPIC -fstack-protector-strong", "defined __SSP_STRONG__ && !defined __PIE__", true),
        ("-Wp,-DX -UX", "defined X", true),
        ("-Xpreprocessor -DX", "X", true),
        ("--include=config.h", "X", true),
        ("--define-macro=X=3 --define-macro Y --undefine-macro=Y", "X == 3 && !defined Y", true),
        ("-O2", "__OPTIMIZE__", true),
        ("-O2 -O0", "__OPTIMIZE__", false),
        ("-march=haswell", "__AVX2__", true),
        ("-mcx16", "__GCC_HAVE_SYNC_COMPARE_AND_SWAP_16", true),
        ("-funsigned-char -fsigned-char", "__CHAR_UNSIGNED__", false),
    ] {
        let sandbox = Sandbox::with_files(&[
            ("in.c", &PROGRAM.replace("CONDITION", condition)),
            ("config.h", "#define X 1\n"),
            ("outer.rsp", "'-DX=1 + 2'\r\n@inner.rsp\r\n"),
            ("inner.rsp", "-DY"),
        ]);
        with_commands(&sandbox, "in.c", &[flags]);
        let native = sandbox
            .run("sh", &["-c", &format!("cc {flags} -E -P in.c | grep -q '__assert_fail (\"0\"'")]);
        assert_eq!(native.status == Some(0), fails, "{flags}");
        sandbox.seqc("check compile_commands.json").exits(if fails { BUG } else { OK });
    }
}

#[test]
fn the_library_keeps_its_models_in_an_optimised_build() {
    let source = "#include <assert.h>\n#include <ctype.h>\n#include <pthread.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>
        int main(void) {
          char text[4];
          strcpy(text, \"a1\");
          printf(\"%s\", text);
          putchar(text[0]);
          assert(toupper(text[0]) == 'A' && tolower('B') == 'b' && isdigit(text[1]) && atoi(text + 1) == 1);
          assert(pthread_equal(pthread_self(), pthread_self()));
        }";
    let sandbox = Sandbox::with_files(&[("in.c", source)]);
    with_commands(&sandbox, "in.c", &["-O2 -Wp,-D_FORTIFY_SOURCE=2"]);
    assert_eq!(
        sandbox.seqc("check compile_commands.json --format json").exits(OK).json()["verdict"],
        "safe"
    );
}

#[test]
fn what_cannot_be_followed_is_refused() {
    let sandbox = Sandbox::with_files(&[
        ("in.c", PROGRAM),
        ("loop.rsp", "@loop.rsp"),
        ("char.rsp", "-fno-signed-char"),
    ]);
    for (flags, cause) in [
        ("@char.rsp", "-fno-signed-char"),
        ("-O2 -fsingle-precision-constant", "-fsingle-precision-constant"),
        ("-x c++", "does not read C++"),
        ("@gone.rsp", "gone.rsp"),
        ("@loop.rsp", "files of flags"),
    ] {
        with_commands(&sandbox, "in.c", &[flags]);
        sandbox.seqc("check compile_commands.json").refuses(cause);
    }
}

#[test]
fn exceptions_keep_the_handlers_of_threads_and_cut_other_cleanups() {
    let source = "#include <assert.h>\n#include <pthread.h>
        int x;
        void set(void *p) { x = 1; }
        void *f(void *p) {
          int guard ATTRIBUTE;
          pthread_cleanup_push(set, 0); pthread_exit(0); pthread_cleanup_pop(0);
        }
        int main(void) { pthread_t t; pthread_create(&t, 0, f, 0); pthread_join(t, 0); assert(x); }";
    for (attribute, verdict) in [("", "safe"), ("__attribute__((cleanup(set)))", "unknown")] {
        let sandbox = Sandbox::with_files(&[("in.c", &source.replace("ATTRIBUTE", attribute))]);
        with_commands(&sandbox, "in.c", &["-fexceptions"]);
        assert_eq!(
            sandbox.seqc("check compile_commands.json --format json").json()["verdict"],
            verdict
        );
    }
}

#[test]
fn cpp_is_refused_as_such() {
    let sandbox = Sandbox::with_files(&[
        ("in.cpp", "int main() {}"),
        ("in.C", "int main() {}"),
        ("header.c", "#include <thread>\nint main() {}"),
        ("text.i", "namespace n { int x; }"),
    ]);
    with_commands(&sandbox, "in.cpp", &[""]);
    for input in ["in.cpp", "in.C", "header.c", "text.i", "compile_commands.json"] {
        sandbox.seqc(&format!("check {input}")).refuses("does not read C++");
    }
}

#[test]
fn a_c_file_that_the_build_compiles_as_cpp_is_left_out() {
    let sandbox = Sandbox::with_files(&[("copy.c", "class C {};"), ("test.c", "int main() {}")]);
    with_commands(&sandbox, "copy.c", &["-x c++"]);
    let run = sandbox.seqc("check test.c compile_commands.json").exits(OK);
    assert!(run.stderr.contains("`copy.c` is left out"), "{run}");
}

#[test]
fn a_project_may_have_its_own_pthread_h() {
    let header = "typedef int pthread_t; typedef struct { char locked; } pthread_mutex_t;
        typedef char pthread_once_t; int pthread_once(pthread_once_t *, void (*)(void));
        #define PTHREAD_MUTEX_INITIALIZER {0}
        int pthread_create(pthread_t *, void *, void *(*)(void *), void *), pthread_join(pthread_t, void **);
        int pthread_mutex_lock(pthread_mutex_t *), pthread_mutex_unlock(pthread_mutex_t *);";
    let source = "#include <assert.h>\n#include <pthread.h>\n#include <stdlib.h>
        pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER;
        int x;
        pthread_once_t once;
        void nothing(void) {}
        void *f(void *p) { pthread_once(&once, nothing); pthread_mutex_lock(&m); x++; pthread_mutex_unlock(&m); return 0; }
        int main(void) { pthread_t t; pthread_create(&t, 0, f, 0); f(0); pthread_join(t, 0); assert(x == N); }";
    let sandbox = Sandbox::with_files(&[("in.c", source), ("own/pthread.h", header)]);
    sandbox.seqc("check in.c -I own -D N=2").exits(OK);
    sandbox.seqc("check in.c -I own -D N=1").exits(BUG);
}

#[test]
fn a_linked_source_finds_the_headers_beside_the_link() {
    let sandbox = Sandbox::with_files(&[
        ("shared/in.c", &format!("#include \"config.h\"\n{PROGRAM}")),
        ("shared/config.h", "#define CONDITION 0\n"),
        ("board/config.h", "#define CONDITION 1\n"),
    ]);
    symlink("../shared/in.c", sandbox.path("board/in.c")).unwrap();
    with_commands(&sandbox, "board/in.c", &[""]);
    for input in ["compile_commands.json", "-p . board/in.c", "-p . shared/in.c"] {
        sandbox.seqc(&format!("check {input}")).exits(BUG);
    }
}

#[test]
fn a_file_that_is_built_twice_takes_a_choice() {
    let sandbox = Sandbox::with_files(&[("in.c", PROGRAM)]);
    with_commands(&sandbox, "in.c", &["-o plain.dir/in.o", "-DCONDITION -o threaded.dir/in.o"]);
    let unchosen = sandbox.seqc("check compile_commands.json").exits(OK);
    assert!(
        unchosen.stderr.contains("`threaded.dir/in.o`")
            && unchosen.stderr.contains("--build-target"),
        "{unchosen}"
    );
    assert_eq!(sandbox.seqc("check in.c -p . --build-target threaded").exits(BUG).stderr, "");
    sandbox.seqc("check in.c -p . --build-target other").refuses("names none");
    sandbox.seqc("check in.c --build-target threaded").refuses("needs a compilation database");

    with_commands(&sandbox, "in.c", &["-o static/in.o", "-g -o shared/in.o"]);
    assert_eq!(sandbox.seqc("check compile_commands.json").exits(OK).stderr, "");
}

#[test]
fn a_test_of_a_library_is_linked_with_its_database() {
    let sandbox = Sandbox::with_files(&[
        ("lib.c", "int size(void) { return SIZE; }"),
        ("demo.c", "int main(void) {}"),
        ("test.c", "#include <assert.h>\nint size(void);\nint main(void) { assert(size() == N); }"),
    ]);
    let entry = |file| json!({"directory": ".", "file": file, "command": "cc -DSIZE=3 -c"});
    sandbox.write("compile_commands.json", json!(["lib.c", "demo.c"].map(entry)).to_string());
    sandbox.seqc("check test.c compile_commands.json -D N=3").refuses("`main`");
    sandbox.seqc("check test.c compile_commands.json -D N=3 --exclude demo").exits(OK);
    sandbox.seqc("check compile_commands.json test.c -D N=2 --exclude demo").exits(BUG);
    sandbox.seqc("check compile_commands.json --exclude dem0").refuses("no file in");
    sandbox.seqc("check compile_commands.json --exclude .c").refuses("no C file");
    sandbox.seqc("check test.c --exclude demo").refuses("needs a compilation database");
}

#[test]
fn a_note_on_many_files_is_given_once() {
    let sandbox = Sandbox::with_files(&[("a.c", "int a;"), ("b.c", "int b;"), ("in.c", PROGRAM)]);
    let entries = [("a.c", "-DNDEBUG"), ("a.c", ""), ("b.c", "-DNDEBUG"), ("b.c", "")].map(
        |(file, flag)| json!({"directory": ".", "file": file, "command": format!("cc {flag}")}),
    );
    sandbox.write("compile_commands.json", json!(entries).to_string());
    let run = sandbox.seqc("check in.c compile_commands.json").exits(OK);
    assert_eq!(run.stderr.lines().count(), 2, "{run}");
    assert!(run.stderr.contains("1 more likewise") && run.stderr.contains("2 of 3 files"), "{run}");
}
