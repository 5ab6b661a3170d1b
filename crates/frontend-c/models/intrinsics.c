/* What the models are made of. The front end implements these functions itself.

   A model is inlined at each call. It names no library type, so it depends on no header's layout: the state of a
   mutex, say, lives in ghost slots of its address. Ghost operations cause no switch and no race, so each operation
   of the library is one switch point followed by them. A check may get a switch point of its own, so it comes
   first, or stands in a branch that only a failing execution takes. */

/* A switch point. The first also drains the store buffer, as does all else that synchronises. */
void __seqc_yield(void);
void __seqc_switch(void);
/* In an MPI program those two are none, and this is. */
void __seqc_switch_ranks(void);
/* Says that the rank's segment could go otherwise if it ran later, or may keep another rank from some step. A search
   runs all other segments in one order. */
void __seqc_depend_on_timing(void);
void __seqc_fence(void);
void __seqc_atomic_begin(void);
void __seqc_atomic_end(void);
/* A switch point, from which the thread resumes only when the pure condition holds. */
void __seqc_await(int condition);
/* The same, until either holds. Gives whether the first does. */
int __seqc_await_unless(int ready, int interrupted);
/* The same, where the wait cannot end unless the holder of the address moves, if it has one. A cycle of such waits,
   locks and joins is a deadlock, whatever other threads do. */
int __seqc_await_holder(void *address, int ready, int interrupted);

void __seqc_assume(int condition);
void __seqc_assert(int condition);
/* It is a run-time error if the condition is false. */
void __seqc_require(int condition);
/* It is a run-time error unless this points into a live object. */
void __seqc_valid(void *pointer);
/* For the normal end of the process. It is a leak if the condition is false, or if a block is unreachable. */
void __seqc_require_joined(int condition);
/* The constant promises that no call of the user's is unfinished, in any thread. */
void __seqc_check_leaks(int all_have_returned);
/* The library keeps this pointer, so its block cannot leak. */
void __seqc_keep(void *pointer);
/* Cuts the execution, and has the verdict say why. The second is for a limit, which leaves the verdict `bounded`. */
void __seqc_unmodelled(const char *literal_reason);
void __seqc_pass_limit(const char *literal_reason);
/* A run-time error, and a leak. Each `{}` of the text stands for the next of the numbers that follow it. */
void __seqc_violate(const char *literal_text, ...);
void __seqc_leak(const char *literal_text, ...);
/* A race of the permission that was noted last with another thread's. */
void __seqc_conflict(void);
/* An arbitrary unsigned value of 1 to 64 bits. */
unsigned long long __seqc_choose(int bits);

/* Side storage of an address, which starts at zero. */
unsigned long __seqc_ghost(void *address, int slot);
void __seqc_set_ghost(void *address, int slot, unsigned long value);

/* The start of the object that a pointer points into, or null. */
void *__seqc_object_start(const void *pointer);
/* Whether, in some execution, these bits may come from a pointer to an object. */
int __seqc_may_be_pointer(unsigned long long bits);

/* An `extern` array of structs without a length is a table. It has a row for every integer, which starts at zero and is
   only ever used as `table[key].member`. As with ghost slots, that is pure, and causes no switch and no race. One that
   is not _Thread_local keeps a pointer as a mere number. This sets a row to zero again. */
void __seqc_clear(/* row */);

/* Calls a model without inlining it. It must neither fail nor choose. */
int __seqc_outlined(void *model, ...);

/* A checked load and store of a byte of the user's, within the current step: no switch point, race or store buffer. */
unsigned char __seqc_peek(void *pointer);
void __seqc_poke(void *pointer, unsigned char byte);

/* Each address also has a holder, which is a thread or none. Of these, only the first is a switch point. */
void __seqc_lock(void *address);
void __seqc_unlock(void *address);
int __seqc_held(void *address);
int __seqc_held_by_self(void *address);
void __seqc_take(void *address);
/* These two change the holder and order nothing. */
void __seqc_hold(void *address);
void __seqc_reset(void *address);

/* Under RC11, what a thread has done before it releases to a channel of an address happens before what any thread does
   after it has later acquired from there. The channels are 0 to 3. A lock, take or unlock uses channel 0, and
   __seqc_spawn and __seqc_join need none. These are no switch points. Under other models they are nothing, and their
   operands are not evaluated. */
void __seqc_release_to(void *address, int channel);
void __seqc_acquire_from(void *address, int channel);
/* The same for the one lock that all the user's atomic sections take. */
void __seqc_enter_section(void);
void __seqc_leave_section(void);

/* The new thread runs __seqc_thread_begin, start and __seqc_thread_end. */
void __seqc_spawn(void *descriptor, void *(*start)(void *), void *arg);
void __seqc_join(void *descriptor);
/* Returns from all the thread's calls, then runs __seqc_thread_end. */
void __seqc_thread_exit(void *result);
/* An object of its own for this call, which lives until the user's function returns. */
void *__seqc_frame(void);
/* Gives 0, and then again the value of each jump to the frame, which returns from all the calls in between. */
int __seqc_land(void *frame);
void __seqc_jump(void *frame, int value);
/* From here on no other thread runs, and a wait that blocks is a deadlock. */
void __seqc_become_child(void);
/* Calls the functions that have the attribute `destructor`. */
void __seqc_run_destructors(void);
int __seqc_has_destructors(void);

void *__seqc_alloc(unsigned long size, int zeroed);
/* The same, of a block that the program has to free. */
void *__seqc_alloc_block(unsigned long size, int zeroed);
/* The same, of a block to which a write is a run-time error. */
void *__seqc_alloc_read_only(unsigned long size, int zeroed);
/* A block that lives until the user's function returns. */
void *__seqc_alloca(unsigned long size);
/* Has a block that was just allocated start at a multiple of so many bytes. */
void __seqc_align(void *block, unsigned long bytes);
void __seqc_free(void *pointer);
unsigned long __seqc_size_of(void *pointer);

/* Constants: the options, and whether code that the entry function may reach names the function. */
int __seqc_malloc_may_fail(void);
int __seqc_has_spurious_events(void);
int __seqc_has_spurious_wakeups(void);
int __seqc_has_weak_memory(void);
int __seqc_follows_orders(void);
/* The number of MPI's ranks, or 0. */
int __seqc_ranks(void);
/* The size of a team of OpenMP, and whether the user has given it. */
int __seqc_team_size(void);
int __seqc_names_team_size(void);
/* Whether OpenMP's iterations are tasks, as for the scheme `depth-first`. */
int __seqc_has_tasks_for_teams(void);
/* That of the user's call. */
int __seqc_line(void);
int __seqc_checks(const char *literal_property);
int __seqc_uses(const char *literal_name);

/* Tells a trace of a `Fact` of the IR. The operands are pointers, or numbers that the model has at hand anyway. */
void __seqc_note(const char *literal_fact, const char *literal_text, ...);
