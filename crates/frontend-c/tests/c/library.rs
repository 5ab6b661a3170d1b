//! The models that have nothing to do with threads, and functions that have no model.

use seqc_ir::Claim::*;

use crate::harness::Verdict::*;

cases! {
    bytes_are_copied_set_and_compared: Safe, r#"
        int main(void) {
          char a[8] = "abcdefg", b[8];
          int size = 3;
          assert(memcpy(b, a, 8) == b && !memcmp(a, b, 8));
          memmove(a + 1, a, size);
          memmove(b, b + 1, size);
          assert(!strcmp(a, "aabcefg") && !strcmp(b, "bcddefg"));
          assert(memset(a, 0xff, size) == a && a[2] == -1 && a[3] == 'c' && memcmp(a, b, size) > 0);
          assert(memchr(b, 'd', 8) == b + 2 && !memchr(b, 'd', 2));
        }"#;

    typed_objects_are_copied_and_set: Safe, r"
        struct node { char tag; int *value; long cells[2]; };
        int main(void) {
          int x = 4, words[3], count = 2;
          struct node a = {1, &x, {2, 3}}, b, c;
          memcpy(&b, &a, sizeof a);
          size_t size = sizeof a;
          memcpy((void *)&c, (void *)&b, size);
          memset(&a, 0, sizeof a);
          assert(!a.value && !a.cells[1] && *b.value == 4 && *c.value == 4 && c.cells[1] == 3);
          memset(words, 1, sizeof words);
          memset(words, 0, count * sizeof *words);
          assert(words[1] == 0 && words[2] == 0x01010101);
        }";

    scanf_stores_as_many_integers_as_it_says: SafeInModel, r#"
        int main(void) {
          signed char a = 1;
          unsigned char b = 2;
          int count = fscanf(stdin, "%hhd, %hhx", &a, &b);
          assert(count >= EOF && count <= 2 && (count >= 1 || a == 1) && (count == 2 || b == 2));
        }"#;

    scanf_may_store_any_integer: Fails(Assertion), r#"
        int main(void) {
          long n = 0;
          if (scanf("%ld", &n) == 1) assert(n != -77); // here
        }"#;

    scanf_races: Fails(NoRace), r#"
        int n;
        void *reader(void *arg) { scanf("%d", &n); return 0; }
        int main(void) {
          pthread_t thread;
          pthread_create(&thread, 0, reader, 0);
          n = 1;
        }"#;

    strings_are_built: Safe, r#"
        int main(void) {
          char text[8] = "zzzzzzz";
          assert(strncpy(text, "ab", 4) == text && !text[3] && text[4] == 'z');
          assert(!strcmp(strcat(strcpy(text, "x"), "yz"), "xyz") && strlen(text) == 3);
          assert(!strcmp(strncat(text, "123", 2), "xyz12") && strnlen(text, 2) == 2);
          char *copy = strdup(text), *start = strndup(text, 2);
          assert(copy != text && !strcmp(copy, text) && !strcmp(start, "xy"));
          free(copy);
        }"#;

    strings_are_searched: Safe, r#"
        int main(void) {
          char text[] = "a,b,,cb";
          assert(strcmp("a", "ab") < 0 && strcmp("\xff", "a") > 0 && !strncmp("ab", "ac", 1));
          assert(!strcasecmp("aB", "Ab") && strncasecmp("ab", "AC", 2) < 0);
          assert(strchr(text, 'b') == text + 2 && strrchr(text, 'b') == text + 6);
          assert(strchr(text, 0) == text + 7 && !strchr(text, 'z'));
          assert(strstr(text, ",,") == text + 3 && strstr(text, "") == text && !strstr(text, "bb"));
          assert(strspn(text, ",a") == 2 && strcspn(text, "c") == 5 && strpbrk(text, "cb") == text + 2);
          assert(!strcmp(strtok(text, ","), "a") && !strcmp(strtok(0, ","), "b"));
          assert(!strcmp(strtok(0, ","), "cb") && !strtok(0, ","));
        }"#;

    a_string_can_overflow_its_buffer: Fails(ValidAccess), r#"
        int main(void) {
          char text[3];
          strcpy(text, "abc"); // here
        }"#;

    numbers_are_parsed: Safe, r#"
        int main(void) {
          char *end, *none = "-x";
          assert(atoi(" -12a") == -12 && atol("+7") == 7 && strtol("0x1Fg", &end, 0) == 31 && *end == 'g');
          assert(strtol("017", 0, 0) == 15 && strtol("z", 0, 36) == 35 && strtoul("-1", 0, 10) == ULONG_MAX);
          assert(!strtol(none, &end, 10) && end == none && !strtol("0x", &end, 16) && *end == 'x');
          errno = 0;
          assert(strtoll("-9223372036854775808", 0, 10) == LLONG_MIN && !errno);
          assert(strtoll("9223372036854775808", 0, 10) == LLONG_MAX && errno == ERANGE);
          assert(abs(-3) == 3 && labs(4) == 4 && llabs(-1ll << 40) == 1ll << 40);
          assert(!ffs(0) && ffs(12) == 3 && ffs(INT_MIN) == 32 && ffsll(1ll << 40) == 41);
        }"#;

    character_macros_and_functions_agree: Safe, r"
        #define SAME(test) assert(!test(c) == !(test)(c))
        int main(void) {
          for (int c = EOF; c <= 128; c++) {
            SAME(isalnum); SAME(isalpha); SAME(isblank); SAME(iscntrl); SAME(isdigit); SAME(isgraph);
            SAME(islower); SAME(isprint); SAME(ispunct); SAME(isspace); SAME(isupper); SAME(isxdigit);
          }
          assert(isdigit('9') && !isdigit(':') && isspace('\r') && ispunct('~') && !isprint(127));
          assert(toupper('z') == 'Z' && tolower('A') == 'a' && tolower('[') == '[');
        }";

    output_and_sleep_are_harmless: Safe, r#"
        int main(void) {
          char text[] = "a";
          printf("%s %d %f\n", text, 1, 0.5);
          fprintf(stderr, "%s", "");
          puts(text);
          assert(putchar('x') == 'x' && !fflush(stdout) && text[0] == 'a');
          sleep(0), usleep(1), sched_yield(), srand(1);
        }"#;

    the_arguments_of_output_are_evaluated: Fails(ValidAccess), r#"
        int *nowhere;
        int main(void) {
          printf("%d", *nowhere); // here
        }"#;

    rand_gives_any_number: Fails(Assertion), r"
        int main(void) {
          int value = rand();
          assert(value >= 0);
          assert(value != 41); // here
        }";

    time_moves_forward: Fails(Assertion), r"
        int main(void) {
          time_t before, after;
          time(&before);
          after = time(0);
          assert(after >= before);
          assert(after == before); // here
        }";

    a_clock_gives_a_valid_time: Fails(Assertion), r"
        int main(void) {
          struct timespec now;
          clock_gettime(CLOCK_MONOTONIC, &now);
          assert(now.tv_sec > 0 && now.tv_nsec >= 0 && now.tv_nsec < 1000000000);
          assert(now.tv_nsec != 7); // here
        }";

    exit_and_abort_end_the_process: NeverReturns, r"
        _Bool __VERIFIER_nondet_bool(void);
        int main(void) {
          if (__VERIFIER_nondet_bool()) exit(1); else if (__VERIFIER_nondet_bool()) _exit(2); else abort();
          assert(0);
        }";

    assumptions_narrow_arbitrary_values: SafeInModel, r#"
        unsigned char __VERIFIER_nondet_uchar(void);
        int main(void) {
          int x = __VERIFIER_nondet_uchar();
          __VERIFIER_assume(x > 250);
          __CPROVER_assume((long long)(x & 1) << 40);
          __CPROVER_assert(x == 251 || x == 253 || x == 255, "odd");
        }"#;

    reaching_the_error_is_a_bug: Fails(Assertion), r"
        void reach_error(void) {}
        int __VERIFIER_nondet_int(void);
        int main(void) {
          if (__VERIFIER_nondet_int() == -77)
            reach_error(); // here
        }";

    a_definition_overrides_a_model: Safe, r"
        int rand(void) { return 4; }
        int main(void) { assert(rand() == 4); }";

    a_model_has_an_address: Safe, r#"
        int main(void) {
          int (*compare)(const char *, const char *) = strcmp;
          void (*release)(void *) = free;
          release(malloc(1));
          assert(compare("a", "b") < 0);
        }"#;

    an_unknown_function_may_write_through_a_pointer: Fails(Assertion), r"
        void unknown(const char *in, char *out);
        int main(void) {
          char in = 1, out = 1;
          unknown(&in, &out);
          assert(in == 1);
          assert(out == 1); // here
        }";

    an_unknown_function_is_named: Cut, r"
        void unknown(void), unreached(void);
        void unused(void) { unreached(); }
        int main(void) {
          unknown(); // here
        }";
}
