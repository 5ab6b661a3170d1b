//! `printf`, `scanf`, `strftime` and streams. What is `Safe` holds with glibc too.

use seqc_ir::Claim::*;
use seqc_ir::StmtKind;

use crate::harness::Verdict::*;
use crate::harness::{check, compile, run};

/// The arguments of `printf`, and its text.
const TEXTS: &[(&str, &str)] = &[
    (r#""%d %i %u", 0, -12, -1"#, "0 -12 4294967295"),
    (r#""%lld|%llx", LLONG_MIN, -1ull"#, "-9223372036854775808|ffffffffffffffff"),
    (r#""%5d|%-5d|%05d|%+d|% d", 42, 42, -42, 7, 7"#, "   42|42   |-0042|+7| 7"),
    (r#""%.3d|%06.3d|%.0d|%*d|%*d|", 5, -5, 0, 3, 1, -3, 2"#, "005|  -005||  1|2  |"),
    (r#""%x %#X %#x %o %#o %#.3o %#o", 255, 255, 0, 8, 8, 8, 0"#, "ff 0XFF 0 10 010 010 0"),
    (r#""%hhd %hu %zu %ld", 255, 65537, sizeof(int), -3l"#, "-1 1 4 -3"),
    (r#""%c%3c%-2c%%", 'a', 'b', 'c'"#, "a  bc %"),
    (r#""%s|%4s|%-4s|%.2s|%.*s", "a", "b", "c", "def", 1, "gh""#, "a|   b|c   |de|g"),
    (r#""%s %p %p", (char *)0, (void *)0, (void *)16"#, "(null) (nil) 0x10"),
    (r#""%f %.2f %.0f %.0f %07.1f", 1.5, 0.125, 2.5, 0.51, -9.96"#, "1.500000 0.12 2 1 -0010.0"),
    (r#""%.9f %.3f", 1e-9, 1e-30"#, "0.000000001 0.000"),
];

/// Checks all of `TEXTS`, as formatted by the function `print`.
fn check_texts(print: &str) {
    let line = |(args, text): &(&str, &str)| {
        format!("assert(print(to, 60, {args}) == {} && !strcmp(to, \"{text}\"));\n", text.len())
    };
    let lines: String = TEXTS.iter().map(line).collect();
    check(
        &format!("#include <stdarg.h>\n{print}\nint main(void) {{ char to[60];\n{lines} }}"),
        Safe,
    );
}

#[test]
fn a_literal_format_gives_the_text_of_glibc() {
    check_texts("#define print snprintf");
}

#[test]
fn so_does_one_that_is_passed_on() {
    check_texts(
        "int print(char *to, int size, const char *format, ...) {
          va_list args;
          va_start(args, format);
          return vsnprintf(to, size, format, args);
        }",
    );
}

#[test]
fn so_does_one_that_is_computed() {
    check_texts(
        "int print(char *to, int size, const char *format, ...) {
          char copy[60];
          va_list args;
          va_start(args, format);
          return vsnprintf(to, size, strcpy(copy, format), args);
        }",
    );
}

#[test]
fn printing_numbers_and_literals_costs_nothing() {
    let count = |output: &str| {
        let program = format!(
            r#"#include <stdarg.h>
            int x; const char *names[] = {{"a", "b"}};
            void say(const char *format, ...) {{
              va_list args; va_start(args, format); vprintf(format, args);
            }}
            void *worker(void *arg) {{ int seen = x++; {output} x = 0; return 0; }}
            int main(void) {{ pthread_t t; pthread_create(&t, 0, worker, 0); worker(0); }}"#
        );
        let (program, _) = run(&compile(&program).0, &[]);
        let is_loop = |stmt: &seqc_ir::Stmt| matches!(stmt.kind, StmtKind::Loop(_));
        program.stmts().filter(|stmt| stmt.is_switch_point() || is_loop(stmt)).count()
    };
    let output = r#"printf("%d %s\n", seen, "a"); (void)fprintf(stderr, "%5s", arg ? "a" : "b");
        puts("a");"#;
    assert_eq!(count(output), count(""));
    // The list that a logger passes on is checked.
    assert_eq!(count(r#"say("%s", "a");"#), count("") + 1);
}

cases! {
    text_is_cut_to_size_and_counted: Safe, r#"
        int main(void) {
          char to[5] = "zzzz", *made;
          int count, (*indirect)(char *, const char *, ...) = sprintf;
          assert(snprintf(to, 3, "%d%n!", 1234, &count) == 5 && count == 4);
          assert(!strcmp(to, "12") && to[3] == 'z' && snprintf(0, 0, "%s", to) == 2);
          assert(asprintf(&made, "%2$s-%1$d", 7, to) == 4 && !strcmp(made, "12-7"));
          assert(indirect(to, "%x", 171) == 2 && !strcmp(to, "ab") && printf("%s\n", made) == 5);
          free(made);
        }"#;

    sprintf_overflows: Fails(ValidAccess), r#"
        int main(void) {
          char to[4];
          sprintf(to, "t%d", 99);
          sprintf(to, "t%d", 100); // here
        }"#;

    other_floats_have_a_bounded_length: Safe, r#"
        int main(void) {
          assert(snprintf(0, 0, "%e", 1.5) == 12 && snprintf(0, 0, "%g", 0.1) <= 12);
          assert(snprintf(0, 0, "%.1f", 2e12) <= 16);
        }"#;

    a_logger_reads_its_strings: Fails(ValidAccess), r#"
        #include <stdarg.h>
        void say(const char *format, ...) {
          va_list args;
          va_start(args, format);
          vfprintf(stderr, format, args); // here
        }
        int main(void) {
          char *name = strdup("a");
          free(name);
          say("%d %f %p", 1, 0.5, name);
          say("%d %s", 1, name);
        }"#;

    a_string_needs_its_terminator: Fails(ValidAccess), r#"
        int main(void) {
          char name[3] = "abc";
          printf("%.3s", name);
          puts(name); // here
        }"#;

    a_printed_string_races: Fails(NoRace), r#"
        char name[] = "abcdefghij";
        void *worker(void *arg) { printf("%s", name); return 0; }
        int main(void) { pthread_t t; pthread_create(&t, 0, worker, 0); name[9] = 'x'; }"#;

    what_follows_the_terminator_does_not: Safe, r#"
        char name[8] = "ab";
        void *worker(void *arg) { printf("%s", name); return 0; }
        int main(void) { pthread_t t; pthread_create(&t, 0, worker, 0); name[3] = 'x'; }"#;

    sscanf_is_exact: Safe, r#"
        int main(void) {
          int a = 0, b = 0, used;
          char word[4], rest[4], c;
          unsigned char small;
          assert(sscanf(" -12, 0x1f", "%d,%i%n", &a, &b, &used) == 2 && a == -12 && b == 31 && used == 10);
          assert(sscanf("1234 ff", "%2d%*d %hhx", &a, &small) == 2 && a == 12 && small == 255);
          assert(sscanf("abcde:f%", "%3s%[a-e]%c%*[^%]%%", word, rest, &c) == 3);
          assert(!strcmp(word, "abc") && !strcmp(rest, "de") && c == ':');
          assert(sscanf(" ", "%d", &a) == EOF && sscanf("x", "%d", &a) == 0 && sscanf("1", "%d%d", &a, &b) == 1);
        }"#;

    a_word_from_a_stream_fits_only_its_width: Fails(ValidAccess), r#"
        int main(void) {
          char word[4];
          scanf("%3s", word);
          scanf("%4s", word); // here
        }"#;

    dates_are_exact: Safe, r#"
        int main(void) {
          char text[40];
          time_t leap_day = 951829509, before = -1;
          struct tm date;
          gmtime_r(&leap_day, &date);
          assert(strftime(text, 40, "%F %T %j %A %B", &date) == 0);
          assert(strftime(text, 40, "%F %r %j %A", &date) && !strcmp(text, "2000-02-29 01:05:09 PM 060 Tuesday"));
          assert(!strcmp(asctime(gmtime(&before)), "Wed Dec 31 23:59:59 1969\n"));
          date.tm_mon += 12;
          assert(timegm(&date) == leap_day + 366 * 86400 && date.tm_mday == 1 && date.tm_yday == 59);
          assert(mktime(localtime(&leap_day)) == leap_day);
        }"#;

    a_stream_lock_is_recursive: Safe, r#"
        int lines;
        void *worker(void *arg) {
          flockfile(stdout);
          assert(!ftrylockfile(stdout));
          funlockfile(stdout);
          printf("%d\n", ++lines);
          funlockfile(stdout);
          return 0;
        }
        int main(void) {
          pthread_t t;
          pthread_create(&t, 0, worker, 0);
          worker(0);
          pthread_join(t, 0);
          assert(lines == 2);
        }"#;

    output_waits_for_the_lock: Fails(NoDeadlock), r#"
        void *worker(void *arg) { puts("a"); return 0; }
        int main(void) {
          pthread_t t;
          flockfile(stdout);
          pthread_create(&t, 0, worker, 0);
          pthread_join(t, 0);
        }"#;

    a_closed_stream_is_gone: Fails(ValidAccess), r#"
        int main(void) {
          FILE *log = fopen("log", "w");
          if (!log) return 1;
          fclose(log);
          fprintf(log, "late"); // here
        }"#;

    input_ends_or_fits: SafeInModel, r#"
        int main(void) {
          char line[3], block[4];
          if (!fgets(line, sizeof line, stdin)) assert(feof(stdin) || ferror(stdin));
          assert(ungetc('a', stdin) == 'a' && getchar() == 'a' && fread(block, 2, 2, stdin) <= 2);
        }"#;

    a_number_that_is_printed_must_be_given: Fails(ValidCall), r#"
        int main(void) {
          printf("%d %d", 1); // here
        }"#;
}
