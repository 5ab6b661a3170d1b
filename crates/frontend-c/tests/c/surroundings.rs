//! What the library's calls can tell of files, clocks and other processes.

use seqc_ir::Claim::*;

use crate::harness::Verdict::*;

cases! {
    output_may_be_a_cancellation_point: Fails(Assertion), r#"
        void *worker(void *arg) { puts("x"); fflush(stdout); return 0; }
        int main(void) {
          pthread_t t;
          void *result;
          pthread_create(&t, 0, worker, 0), pthread_cancel(t), pthread_join(t, &result);
          assert(result != PTHREAD_CANCELED); // here
        }"#;

    output_to_a_file_may_fail: Fails(Assertion), r#"
        int main(void) {
          FILE *file = fopen("/dev/full", "w");
          if (!file) return 0;
          fputs("x", file);
          assert(!fclose(file)); // here
        }"#;

    a_stream_has_an_open_descriptor: Safe, r"
        #include <fcntl.h>
        int main(void) {
          FILE *file = tmpfile();
          if (!file) return 0;
          int descriptor = fileno(file);
          assert(descriptor == fileno(file) && fcntl(descriptor, F_GETFD) >= 0);
          fclose(file);
          assert(fcntl(descriptor, F_GETFD) < 0);
        }";

    a_pushed_byte_starts_the_next_line: SafeInModel, r"
        int main(void) {
          char line[2];
          ungetc('a', stdin);
          assert(fgets(line, 2, stdin) && line[0] == 'a');
        }";

    printing_to_a_pipe_is_cut: Cut, r#"
        int main(void) {
          int ends[2];
          pipe(ends);
          dprintf(ends[1], "x"); // here
        }"#;

    so_is_reading_one_as_a_stream: Cut, r"
        int main(void) {
          int ends[2];
          pipe(ends), dup2(ends[0], 0);
          getchar(); // here
        }";

    so_is_a_timeout_on_a_socket: Cut, r"
        #include <sys/socket.h>
        int main(void) {
          int ends[2];
          socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
          setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){1}, sizeof(struct timeval)); // here
        }";

    open_reads_all_of_its_path: Fails(NoRace), r#"
        #include <fcntl.h>
        char path[4] = "ab";
        void *worker(void *arg) { path[1] = 'c'; return 0; }
        int main(void) { pthread_t t; pthread_create(&t, 0, worker, 0); open(path, O_RDONLY); }"#;

    an_unknown_error_is_described_in_the_buffer: Fails(Assertion), r"
        int main(void) {
          char text[2];
          assert(strerror_r(EINVAL, text, 2) != text);
          assert(strerror_r(9999, text, 2) != text); // here
        }";

    the_date_is_ahead_of_the_uptime: Fails(Assertion), r"
        int main(void) {
          struct timespec date, uptime;
          clock_gettime(CLOCK_REALTIME, &date), clock_gettime(CLOCK_MONOTONIC, &uptime);
          assert(uptime.tv_sec >= date.tv_sec); // here
        }";

    only_a_child_can_be_waited_for: Safe, r"
        int main(void) {
          pid_t child = fork();
          if (!child) _exit(0);
          assert(waitpid(getpid(), 0, 0) == -1 && errno == ECHILD && waitpid(child, 0, 0) == child);
        }";

    to_ignore_a_signal_drops_it: Safe, r"
        void handler(int number) { assert(0); }
        int main(void) {
          sigset_t set;
          sigemptyset(&set), sigaddset(&set, SIGUSR1), sigprocmask(SIG_BLOCK, &set, 0);
          raise(SIGUSR1), signal(SIGUSR1, SIG_IGN), signal(SIGUSR1, handler);
          sigprocmask(SIG_UNBLOCK, &set, 0);
        }";

    a_join_closes_a_cycle_where_threads_are_cancelled: Fails(NoDeadlock), r"
        pthread_mutex_t m;
        atomic_int trips;
        void *locker(void *arg) { pthread_mutex_lock(&m); return 0; }
        void *runner(void *arg) { for (;;) trips ^= 1; }
        int main(void) {
          pthread_t t, u;
          pthread_create(&u, 0, runner, 0), pthread_mutex_lock(&m), pthread_create(&t, 0, locker, 0);
          pthread_join(t, 0), pthread_cancel(u);
        }";

    but_not_if_the_joiner_can_be: Safe, r"
        pthread_mutex_t m;
        pthread_t inner;
        void unlock(void *arg) { pthread_mutex_unlock(&m); }
        void *locker(void *arg) { pthread_mutex_lock(&m); return 0; }
        void *joiner(void *arg) {
          pthread_mutex_lock(&m);
          pthread_cleanup_push(unlock, 0);
          pthread_create(&inner, 0, locker, 0), pthread_join(inner, 0);
          pthread_cleanup_pop(0);
          return 0;
        }
        int main(void) {
          pthread_t t;
          pthread_create(&t, 0, joiner, 0), pthread_cancel(t), pthread_join(t, 0), pthread_join(inner, 0);
        }";

    zero_has_no_count_of_leading_zeros: Fails(ValidCall), r"
        int main(void) {
          volatile unsigned zero = 0;
          return __builtin_clz(zero); // here
        }";

    an_address_may_lie_on_either_side_of_a_number: Cut, r"
        int main(void) {
          uintptr_t block = (uintptr_t)malloc(1);
          assert(block > 4096 && block < -4096ul);
          if (block < 0x50000000) exit(0); // here
        }";

    a_call_that_cannot_run_is_not_opaque: SafeInModel, r"
        int missing(void), mode;
        int main(void) { return mode ? missing() : 0; }";

    each_error_has_the_text_of_glibc: Safe, r#"
        int main(void) {
          char text[8];
          assert(!strcmp(strerror(ENOENT), "No such file or directory") && !strcmp(strerror(0), "Success"));
          assert(strlen(strerror(EILSEQ)) == 49 && strlen(strerror(ENOTSOCK)) == 30);
          errno = EPIPE;
          assert(snprintf(text, sizeof text, "%m") == strlen("Broken pipe"));
        }"#;

    a_text_that_is_not_listed_may_fit: Fails(Assertion), r"
        int __xpg_strerror_r(int, char *, size_t);
        int main(void) {
          char text[20];
          assert(__xpg_strerror_r(ENOENT, text, sizeof text) == ERANGE);
          assert(__xpg_strerror_r(EPROTO, text, sizeof text) == ERANGE); // here
        }";

    there_are_no_options: Safe, r#"
        int main(void) { assert(getopt(1, (char *[]){"a", 0}, "n:") == -1 && optind == 1); }"#;

    the_list_of_variables_is_cut: Cut, r"
        int main(void) {
          return !*environ; // here
        }";

    to_close_a_stream_closes_its_descriptor: Safe, r#"
        #include <fcntl.h>
        int main(void) {
          int ends[2];
          char byte;
          pipe(ends), fclose(fdopen(ends[1], "w")), fclose(stdin);
          assert(read(ends[0], &byte, 1) == 0 && fcntl(0, F_GETFD) < 0 && !fdopen(ends[1], "w"));
        }"#;

    flushing_all_streams_is_cut_if_some_may_be_locked: Cut, r"
        int main(void) {
          FILE *file = tmpfile();
          if (file) flockfile(file);
          fflush(0); // here
        }";

    a_read_only_mapping_can_be_read_and_unmapped: Safe, r"
        #include <sys/mman.h>
        int main(void) {
          char *pages = mmap(0, 8, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
          assert(!pages[3] && !munmap(pages, 8));
        }";

    but_not_written: Fails(ValidAccess), r"
        #include <sys/mman.h>
        int main(void) {
          char *pages = mmap(0, 8, PROT_READ, MAP_PRIVATE, 0, 0);
          if (pages != MAP_FAILED) pages[3] = 0; // here
        }";
}
