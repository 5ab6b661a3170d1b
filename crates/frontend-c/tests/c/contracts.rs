//! The contracts of the library, its hidden state, and functions without a body.

use seqc_ir::Claim::*;

use crate::harness::Verdict::*;
use crate::harness::check;

/// Two threads make this call.
fn twice(call: &str) -> String {
    format!(
        "#include <arpa/inet.h>
        time_t then; unsigned seed;
        void *worker(void *arg) {{ struct tm date; char text[32] = \"a b\"; {call}; return 0; }}
        int main(void) {{ pthread_t t; pthread_create(&t, 0, worker, &t); worker(0); pthread_join(t, 0); }}"
    )
}

#[test]
fn hidden_state_races_where_glibc_has_no_lock() {
    let racy = [
        "gmtime(&then)",
        "arg ? localtime(&then) : gmtime(&then)",
        "asctime(gmtime_r(&then, &date))",
        "rand_r(&seed)",
        "lrand48()",
        "strtok(text, \" \")",
        "arg ? (void)setenv(\"A\", \"1\", 1) : (void)getenv(\"B\")",
    ];
    racy.into_iter().for_each(|call| check(&twice(call), Fails(NoRace)));
    let locked = "rand(), strerror(1), setenv(\"A\", \"1\", 1), inet_ntoa((struct in_addr){1}),
        asctime_r(gmtime_r(&then, &date), text)";
    check(&twice(locked), Safe);
}

cases! {
    the_environment_keeps_what_is_set: Safe, r#"
        const char *get(const char *name) { return getenv(name); }
        int main(void) {
          char name[] = "A", value[] = "2";
          static char entry[] = "B=3";
          assert(!setenv("A", value, 1) && !setenv(name, "4", 0) && setenv("A=", "", 1) == -1);
          value[0] = 0;
          assert(atoi(get("A")) == 2 && getenv(name) == getenv("A"));
          assert(!putenv(entry) && getenv("B") == entry + 2 && !unsetenv("B") && !getenv("B"));
        }"#;

    a_variable_may_be_set: Fails(Assertion), r#"
        int main(void) {
          const char *value = getenv("A");
          assert(value == getenv("A"));
          assert(!value || *value != '7'); // here
        }"#;

    a_variable_may_be_unset: Fails(ValidAccess), r#"
        int main(void) {
          return *getenv("A"); // here
        }"#;

    the_system_keeps_its_contracts: Safe, r#"
        #include <arpa/inet.h>
        #include <gnu/libc-version.h>
        #include <sys/resource.h>
        #include <sys/stat.h>
        #include <sys/utsname.h>
        int main(void) {
          struct rlimit limit;
          struct utsname names;
          struct timespec bad = {0, 1000000000};
          assert(getpagesize() == 4096 && sysconf(_SC_PAGESIZE) == 4096 && *gnu_get_libc_version() == '2');
          if (access("/nowhere", R_OK)) assert(errno && errno != EINTR);
          assert(getrlimit(99, &limit) && errno == EINVAL);
          assert(!uname(&names) && !strcmp(names.sysname, "Linux"));
          assert(nanosleep(&bad, 0) == -1 && errno == EINVAL);
          assert(!strcmp(inet_ntoa((struct in_addr){htonl(0x7f00ff01)}), "127.0.255.1"));
        }"#;

    there_may_be_many_processors: Fails(Assertion), r"
        int main(void) {
          long count = sysconf(_SC_NPROCESSORS_ONLN);
          assert(count > 0 && count == sysconf(_SC_NPROCESSORS_ONLN));
          assert(count <= 64); // here
        }";

    the_processor_clock_counts_microseconds: Fails(Assertion), r"
        int main(void) {
          clock_t start = clock();
          assert(clock() - start < CLOCKS_PER_SEC); // here
        }";

    settings_are_read_back: Safe, r#"
        int main(void) {
          pthread_attr_t attributes;
          size_t size;
          char name[16];
          pthread_attr_init(&attributes);
          assert(pthread_attr_setstacksize(&attributes, 100) == EINVAL);
          assert(!pthread_attr_setguardsize(&attributes, 0) && !pthread_attr_getguardsize(&attributes, &size) && !size);
          assert(pthread_setname_np(pthread_self(), "sixteen letters.") == ERANGE);
          pthread_setname_np(pthread_self(), "main");
          assert(!pthread_getname_np(pthread_self(), name, 16) && !strcmp(name, "main"));
        }"#;

    a_mapping_is_zero_pages_until_unmapped: Fails(ValidAccess), r"
        #include <sys/mman.h>
        int main(void) {
          char *pages = mmap(0, 10, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
          assert(pages != MAP_FAILED && !pages[4095] && !munmap(pages, 10));
          return *pages; // here
        }";

    sorting_calls_back: Safe, r"
        struct entry { int key; const char *name; };
        int calls;
        int compare(const void *a, const void *b) { calls++; return *(int *)a - *(int *)b; }
        int main(void) {
          int numbers[] = {3, 1, 2}, two = 2, four = 4;
          char a, b;
          struct entry entries[] = {{2, &a}, {1, &b}};
          qsort(numbers, 3, sizeof *numbers, compare);
          qsort(entries, 2, sizeof *entries, compare);
          assert(numbers[0] == 1 && numbers[2] == 3 && entries[0].name == &b && calls >= 3);
          assert(bsearch(&two, numbers, 3, 4, compare) == numbers + 1 && !bsearch(&four, numbers, 3, 4, compare));
        }";

    an_unknown_pointer_is_valid: Cut, r"
        struct node { char *name; struct node *next; };
        struct node *first(int *count, char **owner);
        int main(void) {
          int count;
          char *owner;
          struct node *list = first(&count, &owner); // here
          *owner = 0;
          for (struct node *at = list; at; at = at->next) at->name[3] = 0;
          free(list);
        }";

    or_null: Fails(ValidAccess), r"
        int *find(void);
        int main(void) {
          *find() = 1; // here
        }";

    a_callback_is_not_dropped: Cut, r"
        void run(void (*)(void));
        int ran;
        void task(void) { ran = 1; }
        int main(void) {
          run(task); // here
          assert(ran);
        }";

    a_call_that_blocks_is_cut: Cut, r"
        #include <sys/file.h>
        int main(void) {
          flock(3, LOCK_EX); // here
          assert(0);
        }";

    a_nondet_function_is_an_input: SafeInModel, r"
        _Bool nondet_bool(void);
        int main(void) { assert(nondet_bool() < 2); }";
}
