//! `poll`, `select` and `epoll`.

use seqc_ir::Claim::*;

use crate::descriptors::with_descriptors;
use crate::harness::Verdict::*;

cases! {
    poll_tells_the_state_of_each_end: Safe, with_descriptors!(r#"
        int events(int descriptor) {
          struct pollfd entry = {descriptor, POLLIN | POLLOUT | POLLRDHUP};
          assert(poll(&entry, 1, 0) == (entry.revents != 0));
          return entry.revents;
        }
        int main(void) {
          pipe(ends);
          assert(!events(ends[0]) && events(ends[1]) == POLLOUT && !events(-1));
          write(ends[1], "x", 1), close(ends[1]);
          assert(events(ends[0]) == (POLLIN | POLLHUP) && events(ends[1]) == POLLNVAL);
          pipe(ends), close(ends[0]);
          assert(events(ends[1]) == (POLLOUT | POLLERR) && events(eventfd(1, 0)) == (POLLIN | POLLOUT));
          socketpair(AF_UNIX, SOCK_STREAM, 0, ends), close(ends[0]);
          assert(events(ends[1]) == (POLLIN | POLLOUT | POLLHUP | POLLRDHUP));
        }"#);

    poll_and_select_wait_for_any_descriptor: Safe, with_descriptors!(r#"
        int answer;
        void *work(void *arg) { answer = 42; write(ends[1], "x", 1); return 0; }
        int main(void) {
          int idle = eventfd(0, 0);
          pipe(ends);
          pthread_create(&t, 0, work, 0);
          struct pollfd entries[] = {{idle, POLLIN}, {ends[0], POLLIN}};
          assert(ppoll(entries, 2, 0, 0) == 1 && !entries[0].revents && entries[1].revents == POLLIN && answer == 42);
          fd_set reads, writes;
          FD_ZERO(&reads);
          FD_ZERO(&writes);
          FD_SET(idle, &reads), FD_SET(ends[0], &reads), FD_SET(ends[1], &writes);
          assert(select(FD_SETSIZE, &reads, &writes, 0, 0) == 2);
          assert(!FD_ISSET(idle, &reads) && FD_ISSET(ends[0], &reads) && FD_ISSET(ends[1], &writes));
          close(ends[1]);
          FAILS(select(ends[1] + 1, 0, &writes, 0, 0), EBADF);
        }"#);

    a_poll_that_nothing_ends_is_a_deadlock: Fails(NoDeadlock), with_descriptors!(r"
        int main(void) { struct pollfd entry = {eventfd(0, 0), POLLIN}; poll(&entry, 1, -1); }");

    any_timeout_may_pass: Fails(Assertion), with_descriptors!(r#"
        void *work(void *arg) { write(ends[1], "x", 1); return 0; }
        int main(void) {
          pipe(ends);
          pthread_create(&t, 0, work, 0);
          struct pollfd entry = {ends[0], POLLIN};
          assert(poll(&entry, 1, 1000)); // here
        }"#);

    a_signal_that_only_the_wait_unmasks_is_not_lost: Safe, with_descriptors!(r"
        void ignore(int number) {}
        void *sleeper(void *mask) { FAILS(ppoll(0, 0, 0, mask), EINTR); return 0; }
        int main(void) {
          sigset_t none, one;
          sigemptyset(&none), sigemptyset(&one), sigaddset(&one, SIGUSR1);
          signal(SIGUSR1, ignore), pthread_sigmask(SIG_BLOCK, &one, 0);
          pthread_create(&t, 0, sleeper, &none), pthread_kill(t, SIGUSR1), pthread_join(t, 0);
        }");

    waiting_for_another_kind_of_descriptor_is_cut: Cut, with_descriptors!(r"
        int main(void) {
          struct pollfd entry = {0, POLLIN};
          poll(&entry, 1, -1); // here
        }");

    epoll_reports_levels_edges_and_single_shots: Safe, with_descriptors!(r#"
        int epoll;
        int ready(void) { struct epoll_event got; return epoll_wait(epoll, &got, 1, 0); }
        int watch(int operation, unsigned events) {
          return epoll_ctl(epoll, operation, ends[0], &(struct epoll_event){events});
        }
        int main(void) {
          epoll = epoll_create1(0), pipe(ends);
          assert(!watch(EPOLL_CTL_ADD, EPOLLIN) && !ready());
          write(ends[1], "x", 1);
          assert(ready() && ready());
          assert(!watch(EPOLL_CTL_MOD, EPOLLIN | EPOLLET) && ready() && !ready());
          write(ends[1], "x", 1);
          assert(ready() && !ready());
          assert(!watch(EPOLL_CTL_MOD, EPOLLIN | EPOLLONESHOT) && ready());
          write(ends[1], "x", 1);
          assert(!ready() && !watch(EPOLL_CTL_MOD, EPOLLET) && !ready());
          close(ends[1]);
          assert(ready() && !ready() && !watch(EPOLL_CTL_MOD, EPOLLIN));
          close(ends[0]), pipe(ends), write(ends[1], "x", 1);
          assert(!ready() && !watch(EPOLL_CTL_ADD, EPOLLIN) && !watch(EPOLL_CTL_DEL, 0) && !ready());
        }"#);

    epoll_errors: Safe, with_descriptors!(r"
        int main(void) {
          struct epoll_event event = {EPOLLIN};
          int epoll = epoll_create(1), counter = eventfd(0, 0);
          FAILS(epoll_create(0), EINVAL);
          FAILS(epoll_ctl(epoll, EPOLL_CTL_MOD, counter, &event), ENOENT);
          FAILS(epoll_ctl(epoll, EPOLL_CTL_ADD, 30, &event), EBADF);
          FAILS(epoll_ctl(epoll, EPOLL_CTL_ADD, epoll, &event), EINVAL);
          assert(!epoll_ctl(epoll, EPOLL_CTL_ADD, counter, &event));
          FAILS(epoll_ctl(epoll, EPOLL_CTL_ADD, counter, &event), EEXIST);
          FAILS(epoll_wait(epoll, &event, 0, 0), EINVAL);
          FAILS(epoll_wait(counter, &event, 1, -1), EINVAL);
          FAILS(epoll_wait(30, &event, 1, -1), EBADF);
        }");

    epoll_keeps_pointers: Safe, with_descriptors!(r"
        struct source { int counter, answer; } sources[2];
        void *work(void *arg) {
          for (int i = 0; i < 2; i++) sources[i].answer = 42, eventfd_write(sources[i].counter, 1);
          return 0;
        }
        int main(void) {
          int unused = epoll_create1(0), epoll = epoll_create1(0);
          for (int i = 0; i < 2; i++) {
            struct epoll_event event = {EPOLLIN | EPOLLONESHOT, {.ptr = sources + i}};
            epoll_ctl(epoll, EPOLL_CTL_ADD, sources[i].counter = eventfd(0, 0), &event);
          }
          pthread_create(&t, 0, work, 0);
          for (int left = 2; left;) {
            struct epoll_event got[4];
            int count = epoll_pwait(epoll, got, 4, -1, 0);
            assert(count > 0 && count <= left);
            for (int i = 0; i < count; i++, left--)
              assert(got[i].events == EPOLLIN && ((struct source *)got[i].data.ptr)->answer == 42);
          }
        }");

    input_that_an_edge_left_unread_is_a_deadlock: Fails(NoDeadlock), with_descriptors!(r#"
        int main(void) {
          struct epoll_event event = {EPOLLIN | EPOLLET};
          int epoll = epoll_create1(0);
          pipe(ends), epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event), write(ends[1], "xy", 2);
          for (char byte; epoll_wait(epoll, &event, 1, -1) && read(ends[0], &byte, 1) && byte != 'y';) {}
        }"#);
}

cases! {
    epoll_takes_a_timespec: Safe, with_descriptors!(r"
        void *work(void *arg) { eventfd_write(ends[0], 1); return 0; }
        int main(void) {
          int epoll = epoll_create1(0);
          struct epoll_event event = {EPOLLIN};
          epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0] = eventfd(0, 0), &event);
          assert(epoll_pwait2(epoll, &event, 1, &(struct timespec){0, 1}, 0) == 0);
          FAILS(epoll_pwait2(epoll, &event, 1, &(struct timespec){-1}, 0), EINVAL);
          pthread_create(&t, 0, work, 0);
          assert(epoll_pwait2(epoll, &event, 1, 0, 0) == 1 && event.events == EPOLLIN);
          pthread_join(t, 0);
        }");
}
