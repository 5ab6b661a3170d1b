//! Descriptors, and transfers through pipes, socket pairs, eventfds and ordinary files.

use seqc_ir::Claim::*;

use crate::harness::Verdict::*;

macro_rules! with_descriptors {
    ($program:literal) => {
        concat!(
            "#include <fcntl.h>
            #include <poll.h>
            #include <sys/epoll.h>
            #include <sys/eventfd.h>
            #include <sys/ioctl.h>
            #include <sys/socket.h>
            #include <sys/uio.h>
            #define FAILS(call, error) assert((call) == -1 && errno == error)
            int ends[2];
            pthread_t t, u;",
            $program
        )
    };
}
pub(crate) use with_descriptors;

cases! {
    a_pipe_carries_bytes_in_order: Safe, with_descriptors!(r#"
        int main(void) {
          char got[64];
          int unread;
          assert(!pipe(ends) && write(ends[1], "abc", 3) == 3 && write(ends[1], "de", 2) == 2);
          assert(!ioctl(ends[0], FIONREAD, &unread) && unread == 5 && read(ends[0], got, 0) == 0);
          assert(read(ends[0], got, 2) == 2 && read(ends[0], got + 2, 62) == 3 && !memcmp(got, "abcde", 5));
          struct iovec out[] = {{"f", 1}, {"gh", 2}}, in[] = {{got, 2}, {got + 4, 9}};
          assert(writev(ends[1], out, 2) == 3 && readv(ends[0], in, 2) == 3 && !memcmp(got, "fgcdh", 5));
          FAILS(read(ends[1], got, 1), EBADF);
          FAILS(write(ends[0], got, 1), EBADF);
          FAILS(recv(ends[0], got, 1, 0), ENOTSOCK);
        }"#);

    a_pipe_hands_over_pointers_whole: Safe, with_descriptors!(r"
        void *produce(void *arg) {
          int *made = malloc(sizeof *made);
          *made = (long)arg;
          write(ends[1], &made, sizeof made);
          return 0;
        }
        int consume(void) { int *got; assert(read(ends[0], &got, sizeof got) == sizeof got); return *got; }
        int main(void) {
          pipe(ends);
          pthread_create(&t, 0, produce, (void *)1), pthread_create(&u, 0, produce, (void *)2);
          assert(consume() + consume() == 3);
        }");

    the_end_of_a_pipe_comes_with_its_last_writer: Safe, with_descriptors!(r#"
        int main(void) {
          char byte;
          pipe2(ends, O_NONBLOCK);
          int copy = dup(ends[1]);
          close(ends[1]);
          FAILS(read(ends[0], &byte, 1), EAGAIN);
          write(copy, "x", 1), close(copy);
          assert(read(ends[0], &byte, 1) == 1 && read(ends[0], &byte, 1) == 0);
        }"#);

    a_reader_wakes_when_the_writer_closes: Safe, with_descriptors!(r"
        void *finish(void *arg) { close(ends[1]); return 0; }
        int main(void) { char byte; pipe(ends); pthread_create(&t, 0, finish, 0); assert(!read(ends[0], &byte, 1)); }");

    closing_its_descriptor_does_not_wake_a_reader: Fails(NoDeadlock), with_descriptors!(r"
        void *finish(void *arg) { close(ends[0]); return 0; }
        int main(void) { char byte; pipe(ends); pthread_create(&t, 0, finish, 0); read(ends[0], &byte, 1); }");

    one_byte_is_too_few_for_two_readers: Fails(NoDeadlock), with_descriptors!(r#"
        void *take(void *arg) { char byte; assert(read(ends[0], &byte, 1) == 1); return 0; }
        int main(void) { pipe(ends); write(ends[1], "x", 1); pthread_create(&t, 0, take, 0); take(0); pthread_join(t, 0); }"#);

    two_reads_into_one_buffer_race: Fails(NoRace), with_descriptors!(r#"
        char buffer[2];
        void *take(void *arg) { read(ends[0], buffer, 1); return 0; }
        int main(void) { pipe(ends); write(ends[1], "xy", 2); pthread_create(&t, 0, take, 0); take(0); }"#);

    a_read_beyond_its_buffer_fails: Fails(ValidAccess), with_descriptors!(r#"
        int main(void) {
          char small[2];
          pipe(ends), write(ends[1], "xyz", 3);
          read(ends[0], small, 3); // here
        }"#);

    a_write_without_a_reader_raises_a_signal: Safe, with_descriptors!(r#"
        volatile sig_atomic_t caught;
        void note(int number) { caught = number; }
        int main(void) {
          signal(SIGPIPE, note), pipe(ends), close(ends[0]);
          FAILS(write(ends[1], "x", 1), EPIPE);
          assert(caught == SIGPIPE);
        }"#);

    a_cancelled_reader_lets_go_of_its_pipe: Safe, with_descriptors!(r#"
        void *take(void *arg) { char byte; read(ends[0], &byte, 1); assert(0); }
        int main(void) {
          signal(SIGPIPE, SIG_IGN), pipe(ends);
          pthread_create(&t, 0, take, 0), pthread_cancel(t), pthread_join(t, 0), close(ends[0]);
          FAILS(write(ends[1], "x", 1), EPIPE);
        }"#);

    a_handler_can_write_to_the_pipe_that_its_thread_reads: Safe, with_descriptors!(r#"
        void forward(int number) { write(ends[1], "x", 1); }
        void *take(void *arg) { char byte; assert(read(ends[0], &byte, 1) == 1); return 0; }
        int main(void) {
          signal(SIGUSR1, forward), pipe(ends);
          pthread_create(&t, 0, take, 0), pthread_kill(t, SIGUSR1), pthread_join(t, 0);
        }"#);

    a_pipe_of_two_processes_is_cut: Cut, with_descriptors!(r"
        int main(void) {
          char byte;
          pipe(ends), fork();
          read(ends[0], &byte, 1); // here
        }");

    descriptors_are_the_lowest_free: Safe, with_descriptors!(r"
        int main(void) {
          pipe(ends);
          assert(ends[0] > 2 && ends[1] > ends[0] && !close(ends[0]));
          FAILS(close(ends[0]), EBADF);
          FAILS(close(-1), EBADF);
          FAILS(dup(ends[0]), EBADF);
          FAILS(dup3(ends[1], ends[1], 0), EINVAL);
          FAILS(pipe2(ends, 1), EINVAL);
          assert(eventfd(0, 0) == ends[0] && fcntl(ends[1], F_DUPFD_CLOEXEC, 20) == 20);
          assert(!close(0) && dup(20) == 0 && dup2(ends[0], 20) == 20 && !eventfd_write(20, 1));
        }");

    status_belongs_to_the_file_and_cloexec_to_the_descriptor: Safe, with_descriptors!(r"
        int main(void) {
          int off = 0;
          pipe2(ends, O_CLOEXEC);
          int copy = dup(ends[1]);
          assert(fcntl(ends[1], F_GETFD) == FD_CLOEXEC && !fcntl(copy, F_GETFD));
          assert(!ioctl(copy, FIOCLEX) && fcntl(copy, F_GETFD) == FD_CLOEXEC);
          assert(!fcntl(copy, F_SETFL, O_NONBLOCK) && fcntl(ends[1], F_GETFL) == (O_WRONLY | O_NONBLOCK));
          assert(fcntl(ends[0], F_GETFL) == O_RDONLY);
          assert(!ioctl(copy, FIONBIO, &off) && fcntl(ends[1], F_GETFL) == O_WRONLY);
        }");

    pipes_can_be_made_for_ever: NeverReturns, with_descriptors!(r#"
        int main(void) {
          for (char byte;; close(ends[0]), close(ends[1])) {
            pipe2(ends, O_NONBLOCK);
            FAILS(read(ends[0], &byte, 1), EAGAIN);
            write(ends[1], "x", 1);
          }
        }"#);

    a_pipe_that_may_be_full_is_cut: Cut, with_descriptors!(r"
        char much[5000];
        int main(void) {
          pipe(ends);
          write(ends[1], much, sizeof much); // here
        }");

    an_eventfd_counts: Safe, with_descriptors!(r"
        int main(void) {
          eventfd_t got;
          int sum = eventfd(2, EFD_NONBLOCK), units = eventfd(2, EFD_NONBLOCK | EFD_SEMAPHORE);
          assert(!eventfd_write(sum, 1ull << 40) && !eventfd_read(sum, &got) && got == (1ull << 40) + 2);
          FAILS(eventfd_read(sum, &got), EAGAIN);
          FAILS(read(sum, &got, 4), EINVAL);
          FAILS(eventfd_write(sum, -1ull), EINVAL);
          assert(!eventfd_write(sum, -2ull));
          FAILS(eventfd_write(sum, 1), EAGAIN);
          assert(!eventfd_read(units, &got) && got == 1 && !eventfd_read(units, &got) && got == 1);
          FAILS(eventfd_read(units, &got), EAGAIN);
        }");

    an_eventfd_orders_accesses: Safe, with_descriptors!(r"
        int event, answer;
        void *work(void *arg) { answer = 42; eventfd_write(event, 1); return 0; }
        int main(void) {
          eventfd_t got;
          event = eventfd(0, 0);
          pthread_create(&t, 0, work, 0);
          assert(!eventfd_read(event, &got) && answer == 42);
        }");

    sockets_carry_bytes_both_ways: Safe, with_descriptors!(r#"
        int main(void) {
          char byte;
          assert(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
          FAILS(recv(ends[0], &byte, 1, MSG_DONTWAIT), EAGAIN);
          assert(send(ends[0], "a", 1, 0) == 1 && write(ends[1], "bc", 2) == 2);
          assert(read(ends[1], &byte, 1) == 1 && byte == 'a' && recv(ends[0], &byte, 1, 0) == 1 && byte == 'b');
          close(ends[1]);
          FAILS(send(ends[0], "d", 1, MSG_NOSIGNAL), EPIPE);
          assert(read(ends[0], &byte, 1) == 1 && byte == 'c' && read(ends[0], &byte, 1) == 0);
        }"#);

    opening_a_file_may_fail: Fails(Assertion), with_descriptors!(r#"
        int main(void) {
          assert(open("/dev/null", O_RDONLY) >= 0); // here
        }"#);

    a_file_gives_at_most_what_is_asked: Safe, with_descriptors!(r#"
        int main(void) {
          char got[2] = {0, 7};
          int file = open("/dev/zero", O_RDONLY);
          if (file < 0) return 0;
          assert(read(file, got, 1) <= 1 && got[1] == 7 && write(1, "a", 1) != 0);
          FAILS(write(file, got, 1), EBADF);
          assert(!close(file));
        }"#);

    a_file_gives_any_bytes: Fails(Assertion), with_descriptors!(r"
        int main(void) {
          char got = 0;
          read(0, &got, 1);
          assert(got != 1); // here
        }");
}

cases! {
    only_an_ordinary_file_has_positions: Safe, with_descriptors!(r#"
        int main(void) {
          char byte;
          struct iovec piece = {&byte, 1};
          pipe(ends);
          FAILS(lseek(ends[0], 0, SEEK_CUR), ESPIPE), FAILS(lseek(ends[0], 0, 9), EINVAL);
          FAILS(pread(ends[0], &byte, 1, 0), ESPIPE), FAILS(pwritev(ends[1], &piece, 1, 0), ESPIPE);
          FAILS(pwrite(ends[1], &byte, 1, -1), EINVAL), FAILS(lseek(20, 0, SEEK_SET), EBADF);
          assert(lseek(eventfd(0, 0), 5, SEEK_SET) == 0);
          int file = open("/dev/zero", O_RDONLY);
          assert(lseek(file, 5, SEEK_SET) <= 5 && pread(file, &byte, 1, 7) <= 1);
        }"#);

    a_read_at_a_position_writes_its_buffer: Fails(Assertion), with_descriptors!(r"
        int main(void) {
          char byte = 0;
          pread(0, &byte, 1, 0);
          assert(!byte); // here
        }");

    a_wait_without_a_model_is_cut: Cut, with_descriptors!(r"
        int main(void) {
          waitid(P_ALL, 0, 0, WEXITED); // here
        }");
}
