/* Output succeeds and is dropped. It follows no pointer, so a fault or race in a printed string goes unnoticed.
   The functions that write to memory, such as sprintf, have no model. */

static char __seqc_streams[3];
void *stdin = __seqc_streams, *stdout = __seqc_streams + 1, *stderr = __seqc_streams + 2;

static int __seqc_any_length(void) { return __seqc_choose(31); }

int printf(void) { return __seqc_any_length(); }
int fprintf(void) { return __seqc_any_length(); }
int dprintf(void) { return __seqc_any_length(); }
int vprintf(void) { return __seqc_any_length(); }
int vfprintf(void) { return __seqc_any_length(); }
int __printf_chk(void) { return __seqc_any_length(); }
int __fprintf_chk(void) { return __seqc_any_length(); }
int puts(void) { return __seqc_any_length(); }
int fputs(void) { return __seqc_any_length(); }

int putchar(int c) { return (unsigned char)c; }
int putc(int c) { return (unsigned char)c; }
int fputc(int c) { return (unsigned char)c; }
int _IO_putc(int c) { return (unsigned char)c; }

unsigned long fwrite(void *items, unsigned long size, unsigned long count) { return size ? count : 0; }

int fflush(void) { return 0; }
int setvbuf(void) { return 0; }
void setbuf(void) {}
void setlinebuf(void) {}
void perror(void) {}
void syslog(void) {}
void warn(void) {}
void warnx(void) {}
