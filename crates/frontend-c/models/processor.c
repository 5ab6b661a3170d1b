/* What the front end's own instructions and mathematical functions need of the library. */

/* The time-stamp counter runs with the clock, at about one tick in a nanosecond. */
unsigned long long __seqc_timestamp(void) {
  long now[2];
  __seqc_read_clock(now, 1);
  return (unsigned long long)now[0] << 30 | now[1];
}

void __seqc_domain_error(void) { __seqc_errno = 33; /* EDOM */ }
