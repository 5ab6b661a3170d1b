/* The functions that must not pass for opaque ones, since they do more than return a value and change their
   arguments. A function that is given a callback needs no line here. */

/* Calls that may wait for another thread or process, in a way that has no model. */
void accept(void) { __seqc_unmodelled("`accept`, which may block"); }
void accept4(void) { __seqc_unmodelled("`accept4`, which may block"); }
void connect(void) { __seqc_unmodelled("`connect`, which may block"); }
void recvfrom(void) { __seqc_unmodelled("`recvfrom`, which may block"); }
void recvmsg(void) { __seqc_unmodelled("`recvmsg`, which may block"); }
void recvmmsg(void) { __seqc_unmodelled("`recvmmsg`, which may block"); }
void sendto(void) { __seqc_unmodelled("`sendto`, which may block"); }
void sendmsg(void) { __seqc_unmodelled("`sendmsg`, which may block"); }
void sendmmsg(void) { __seqc_unmodelled("`sendmmsg`, which may block"); }
void sendfile(void) { __seqc_unmodelled("`sendfile`, which may block"); }
void sendfile64(void) { __seqc_unmodelled("`sendfile64`, which may block"); }
void splice(void) { __seqc_unmodelled("`splice`, which may block"); }
void tee(void) { __seqc_unmodelled("`tee`, which may block"); }
void vmsplice(void) { __seqc_unmodelled("`vmsplice`, which may block"); }
void flock(void) { __seqc_unmodelled("`flock`, which may block"); }
void lockf(void) { __seqc_unmodelled("`lockf`, which may block"); }
void lockf64(void) { __seqc_unmodelled("`lockf64`, which may block"); }
void mq_receive(void) { __seqc_unmodelled("`mq_receive`, which may block"); }
void mq_timedreceive(void) { __seqc_unmodelled("`mq_timedreceive`, which may block"); }
void mq_send(void) { __seqc_unmodelled("`mq_send`, which may block"); }
void mq_timedsend(void) { __seqc_unmodelled("`mq_timedsend`, which may block"); }
void msgrcv(void) { __seqc_unmodelled("`msgrcv`, which may block"); }
void msgsnd(void) { __seqc_unmodelled("`msgsnd`, which may block"); }
void semop(void) { __seqc_unmodelled("`semop`, which may block"); }
void semtimedop(void) { __seqc_unmodelled("`semtimedop`, which may block"); }
void aio_suspend(void) { __seqc_unmodelled("`aio_suspend`, which may block"); }
void lio_listio(void) { __seqc_unmodelled("`lio_listio`, which may block"); }
void gai_suspend(void) { __seqc_unmodelled("`gai_suspend`, which may block"); }
void tcdrain(void) { __seqc_unmodelled("`tcdrain`, which may block"); }
void preadv2(void) { __seqc_unmodelled("`preadv2`, which may block"); }
void preadv64v2(void) { __seqc_unmodelled("`preadv64v2`, which may block"); }
void pwritev2(void) { __seqc_unmodelled("`pwritev2`, which may block"); }
void pwritev64v2(void) { __seqc_unmodelled("`pwritev64v2`, which may block"); }
void waitid(void) { __seqc_unmodelled("`waitid`, which may block"); }
void wait3(void) { __seqc_unmodelled("`wait3`, which may block"); }
void wait4(void) { __seqc_unmodelled("`wait4`, which may block"); }
void sigpause(void) { __seqc_unmodelled("`sigpause`, which may block"); }
void __xpg_sigpause(void) { sigpause(); }
void pclose(void) { __seqc_unmodelled("`pclose`, which may block"); }

/* Calls that start threads or processes. */
void clone(void) { __seqc_unmodelled("`clone`, which starts a thread or a program"); }
void daemon(void) { __seqc_unmodelled("`daemon`, which starts a thread or a program"); }
void system(void) { __seqc_unmodelled("`system`, which starts a thread or a program"); }
void popen(void) { __seqc_unmodelled("`popen`, which starts a thread or a program"); }
void posix_spawn(void) { __seqc_unmodelled("`posix_spawn`, which starts a thread or a program"); }
void posix_spawnp(void) { __seqc_unmodelled("`posix_spawnp`, which starts a thread or a program"); }
void fexecve(void) { __seqc_unmodelled("`fexecve`, which starts a thread or a program"); }
void aio_read(void) { __seqc_unmodelled("`aio_read`, which starts a thread or a program"); }
void aio_write(void) { __seqc_unmodelled("`aio_write`, which starts a thread or a program"); }
void aio_fsync(void) { __seqc_unmodelled("`aio_fsync`, which starts a thread or a program"); }
void getaddrinfo_a(void) { __seqc_unmodelled("`getaddrinfo_a`, which starts a thread or a program"); }
void mq_notify(void) { __seqc_unmodelled("`mq_notify`, which starts a thread or a program"); }

/* Calls that move control. */
void makecontext(void) { __seqc_unmodelled("`makecontext`, which prepares a jump"); }
