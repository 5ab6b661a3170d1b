/* Pipes and pairs of stream sockets. Each end has a ring of the bytes that were sent to it.

   How much Linux holds before a write blocks depends on the sizes of earlier writes. The limits here are below that in
   every case, so a write never blocks and is always atomic, and one that goes beyond them is cut. */

enum { RING_SIZE = 4096, MAX_SOCKET_WRITES = 64, MAX_UNROLLED_BYTES = 32 };

static char __seqc_rings[MAX_FILES * RING_SIZE];
/* For each end. The last counts the writes since the ring was empty. */
static char __seqc_ring_starts[MAX_FILES], __seqc_ring_lengths[MAX_FILES], __seqc_ring_writes[MAX_FILES];

static unsigned long __seqc_unread(files end) {
  return __seqc_file_is(end, FILLED_FILES) ? __seqc_get(__seqc_entry(__seqc_ring_lengths, end)) : 0;
}

static void __seqc_set_unread(files end, unsigned long start, unsigned long length) {
  __seqc_set(__seqc_entry(__seqc_ring_starts, end), length ? start % RING_SIZE : 0);
  __seqc_set(__seqc_entry(__seqc_ring_lengths, end), length);
  __seqc_mark_files(end, FILLED_FILES, length != 0);
}

static char *__seqc_ring_of(files end) { return __seqc_rings + (__seqc_bit_position(end) & MAX_FILES - 1) * RING_SIZE; }

/* Sends `count` bytes of a buffer, which are all of them. */
static void __seqc_send_bytes(files end, char *from, unsigned long size, unsigned long count) {
  files peer = __seqc_peers(end);
  char *ring = __seqc_ring_of(peer);
  unsigned long start = __seqc_get(__seqc_entry(__seqc_ring_starts, peer)), length = __seqc_unread(peer);
  if (size > RING_SIZE - length)
    __seqc_unmodelled("more than 4096 unread bytes in a pipe or socket");
  for (unsigned long i = 0; i < size; i++)
    __seqc_set(ring + (start + length + i & RING_SIZE - 1), (unsigned char)from[i]);
  __seqc_set_unread(peer, start, length + size);
}

/* Receives `count` bytes into a buffer. If that is small, its size gives the loop a constant number of trips. A byte
   that was read is cleared, so that a search meets the same state again. */
static void __seqc_receive_bytes(files end, char *to, unsigned long size, unsigned long count) {
  char *ring = __seqc_ring_of(end);
  unsigned long start = __seqc_get(__seqc_entry(__seqc_ring_starts, end));
  for (unsigned long i = 0; i < (size <= MAX_UNROLLED_BYTES ? size : count); i++) {
    if (i == count)
      break;
    to[i] = __seqc_get(ring + (start + i & RING_SIZE - 1));
    __seqc_set(ring + (start + i & RING_SIZE - 1), 0);
  }
  __seqc_set_unread(end, start + count, __seqc_unread(end) - count);
}

static void __seqc_before_sending(files end) {
  if (__seqc_file_is(end, SOCKETS)) {
    char *writes = __seqc_entry(__seqc_ring_writes, end);
    __seqc_set(writes, __seqc_unread(__seqc_peers(end)) ? __seqc_get(writes) + 1 : 1);
    if (__seqc_get(writes) > MAX_SOCKET_WRITES)
      __seqc_unmodelled("more than 64 writes to a socket that is not drained");
  }
  __seqc_notify(__seqc_peers(end), POLLIN);
}

/* A socket tells its writer of room whenever the whole of some write has been read. */
static void __seqc_after_receiving(files end) {
  if (__seqc_file_is(end, SOCKETS) && (!__seqc_unread(end) || __seqc_uses("epoll_ctl") && __seqc_choose(1)))
    __seqc_notify(__seqc_peers(end), POLLOUT);
}

/* What a read gives if there is nothing to read. A reset is reported once. */
static long __seqc_receive_nothing(files end) {
  if (__seqc_reset_sockets() & end) {
    __seqc_set_unread(__seqc_peers(end), 0, 0);
    return -ECONNRESET;
  }
  return __seqc_file_is(__seqc_peers(end), OPEN_FILES) ? -EAGAIN : 0;
}

static int __seqc_open_ends(int *ends, int kind, int flags) {
  if (flags & ~(O_NONBLOCK | O_CLOEXEC))
    return -EINVAL;
  __seqc_atomic_begin();
  files first = __seqc_new_file(kind, flags);
  if (kind == PIPES) {
    __seqc_mark_files(first, UNWRITABLE_FILES, 1);
    __seqc_mark_files(first << 1, UNREADABLE_FILES, 1);
  }
  int one = __seqc_new_descriptor_from(0, first, flags), other = __seqc_new_descriptor_from(0, first << 1, flags);
  __seqc_atomic_end();
  ends[0] = one;
  ends[1] = other;
  return 0;
}

static int __seqc_pipe(int *ends, int flags) {
  enum { O_DIRECT = 040000 };
  if (flags & O_DIRECT)
    __seqc_unmodelled("a pipe of packets");
  return __seqc_open_ends(ends, PIPES, flags);
}

int pipe(int *ends) { return __seqc_pipe(ends, 0); }
int pipe2(int *ends, int flags) { return __seqc_outcome(__seqc_pipe(ends, flags)); }

int socketpair(int domain, int type, int protocol, int *ends) {
  enum { AF_UNIX = 1, SOCK_STREAM = 1, SOCK_TYPE_MASK = 15 };
  if (domain != AF_UNIX || (type & SOCK_TYPE_MASK) != SOCK_STREAM || protocol)
    __seqc_unmodelled("a pair of sockets that are not local streams");
  return __seqc_outcome(__seqc_open_ends(ends, SOCKETS, type & ~SOCK_TYPE_MASK));
}

void shutdown(void) { __seqc_unmodelled("the shutdown of a socket"); }
