/* The teams of OpenMP: how they start, share work, wait for each other and end. The front end outlines each region, and
   calls these around it.

   The teams of a league, the lanes of a `simd` loop and the tasks of a `taskloop` are run as teams too. */

/* The front end names these as well. */
enum { OMP_PARALLEL, OMP_TEAMS, OMP_TARGET, OMP_LANES, OMP_TASKLOOP };

/* By team. Row 0 is that of a thread outside any region. `taken` counts the iterations and sections that have been
   given out, `turn` the ordered iterations that are over, and `idle` has a bit for each thread that waits at a barrier
   and runs no task. The rest is inherited, and is what the routines tell. */
extern struct {
  int arrived, passed, ended, level, active_level, thread_limit, wanted, split, thread_number, thread_others, league_number, league_others;
  unsigned long long taken, turn, idle;
  _Bool is_league, is_borrowed, is_combining;
} __seqc_teams[];

/* A stack, with a row for each region and task that the thread is in. `others` is the size of its team less one. `given`
   and `turns` are the team's `taken` and `turn` as of the end of the thread's last construct. */
extern _Thread_local struct {
  int team, number, others, barriers, wanted, task, group, records;
  unsigned long long given, turns, crossed, iteration;
  _Bool has_passed, is_final;
} __seqc_frames[];

/* These have one row. */
extern _Thread_local struct {
  int depth, records, seconds, locks;
  unsigned long long nanoseconds;
} __seqc_omp_thread[];

extern struct {
  int names, further_levels;
} __seqc_omp_process[];

/* By team, task or group of tasks: how many tasks it waits for. */
extern struct {
  int pending;
} __seqc_omp_counters[];

static int __seqc_omp_top(void) { return __seqc_omp_thread[0].depth; }
static int __seqc_omp_team(void) { return __seqc_frames[__seqc_omp_top()].team; }
static int __seqc_omp_others(void) { return __seqc_frames[__seqc_omp_top()].others; }
int __seqc_omp_number(void) { return __seqc_frames[__seqc_omp_top()].number; }
static int __seqc_omp_new_name(void) { return ++__seqc_omp_process[0].names; }
static int __seqc_omp_has_tasks(void) { return __seqc_uses("__seqc_omp_task"); }
static int __seqc_omp_has_leagues(void) { return __seqc_uses("__seqc_omp_teams"); }

/* Only if a task can tell which thread runs it does it have to wait for one. */
static int __seqc_omp_seats_tasks(void) { return __seqc_omp_has_tasks() && __seqc_uses("omp_get_thread_num"); }

static int __seqc_omp_default_size(void) {
  if (!__seqc_names_team_size())
    __seqc_may_pass_limit("the size of a team is not varied; --threads sets it");
  return __seqc_team_size();
}

int omp_get_max_threads(void) {
  int wanted = __seqc_uses("omp_set_num_threads") ? __seqc_frames[__seqc_omp_top()].wanted : 0;
  return wanted ? wanted : __seqc_omp_default_size();
}

static int __seqc_omp_threads(int has_request, int requested) {
  int team = __seqc_omp_team(), limit = __seqc_uses("__seqc_omp_thread_limit") ? __seqc_teams[team].thread_limit : 0;
  if (__seqc_teams[team].active_level > __seqc_omp_process[0].further_levels)
    return 1;
  int size = has_request ? requested : omp_get_max_threads();
  return limit && limit < size ? limit : size;
}

int __seqc_omp_size(int kind, int has_request, int requested) {
  if (has_request && requested < 1)
    __seqc_violate("a team of {} threads is asked for", requested);
  if (kind == OMP_PARALLEL)
    return __seqc_omp_threads(has_request, requested);
  if (kind == OMP_TEAMS && requested > __seqc_team_size())
    __seqc_may_pass_limit("a league has no more teams than --threads says");
  if (kind == OMP_TEAMS)
    return has_request && requested <= __seqc_team_size() ? requested : __seqc_omp_default_size();
  if (kind == OMP_LANES)
    return 2;
  __seqc_may_pass_limit("a `taskloop` has two tasks at most, and is awaited at once");
  return __seqc_omp_others() && !__seqc_uses("omp_get_thread_num") && !(has_request && requested == 1) ? 2 : 1;
}

/* A lock is a task's, but here it is a thread's. */
static void __seqc_omp_expect_no_lock(void) {
  if (__seqc_omp_thread[0].locks)
    __seqc_may_pass_limit("a task or a region that starts under a lock is not made to wait for it");
}

/* Gives the new team. */
int __seqc_omp_open(int kind, int size, int thread_limit) {
  if (__seqc_follows_orders())
    __seqc_unmodelled("OpenMP under rc11");
  if (size > 64 && __seqc_omp_seats_tasks())
    __seqc_pass_limit("more than 64 threads that run tasks");
  __seqc_omp_expect_no_lock();
  __seqc_fence();
  int outer = __seqc_omp_team(), team = __seqc_omp_new_name(), is_nested = kind != OMP_TARGET;
  int is_parallel = kind == OMP_PARALLEL;
  if (is_nested) {
    __seqc_teams[team].level = __seqc_teams[outer].level + is_parallel;
    __seqc_teams[team].active_level = __seqc_teams[outer].active_level + (is_parallel && size > 1);
  }
  if (__seqc_uses("__seqc_omp_thread_limit"))
    __seqc_teams[team].thread_limit = thread_limit ? thread_limit : __seqc_teams[outer].thread_limit;
  if (__seqc_uses("omp_set_num_threads"))
    __seqc_teams[team].wanted = __seqc_frames[__seqc_omp_top()].wanted;
  if (__seqc_omp_has_leagues() && is_nested) {
    __seqc_teams[team].is_league = kind == OMP_TEAMS;
    __seqc_teams[team].league_number = omp_get_team_num();
    __seqc_teams[team].league_others = kind == OMP_TEAMS ? size - 1 : __seqc_teams[outer].league_others;
  }
  if (!is_parallel && is_nested) {
    __seqc_teams[team].is_borrowed = 1;
    __seqc_teams[team].thread_number = omp_get_thread_num();
    __seqc_teams[team].thread_others = omp_get_num_threads() - 1;
  }
  return team;
}

static int __seqc_omp_push(int team, int number, int others) {
  int top = ++__seqc_omp_thread[0].depth;
  __seqc_frames[top].team = team;
  __seqc_frames[top].number = number;
  __seqc_frames[top].others = others;
  if (__seqc_uses("omp_set_num_threads"))
    __seqc_frames[top].wanted = __seqc_teams[team].wanted;
  return top;
}

static void __seqc_omp_pop(void) {
  int top = __seqc_omp_thread[0].depth--;
  __seqc_clear(__seqc_frames[top]);
}

/* For a new thread. */
void __seqc_omp_begin(void) { __seqc_thread_begin(__seqc_names_all_threads() ? __seqc_alloc(1, 1) : 0); }

void __seqc_omp_enter(int team, int number, int size) {
  int top = __seqc_omp_push(team, number, size - 1);
  if (__seqc_omp_has_tasks())
    __seqc_frames[top].task = __seqc_omp_new_task_name();
}

/* A thread's bit in `idle`. Another thread may run before a shift, so this must not come amid a change of the team. */
static unsigned long long __seqc_omp_seat(int number) { return __seqc_omp_seats_tasks() ? 1ull << (number & 63) : 0; }

static void __seqc_omp_go_idle(int team, int number) {
  unsigned long long seat = __seqc_omp_seat(number);
  __seqc_yield();
  if (__seqc_omp_seats_tasks())
    __seqc_teams[team].idle |= seat;
}

/* The first thread to see that all have come and that no task is left says so, since the next tasks may then start. */
void __seqc_omp_synchronise(void) {
  int top = __seqc_omp_top(), team = __seqc_omp_team(), number = __seqc_omp_number(), size = __seqc_omp_team_size();
  if (size == 1)
    return;
  int barriers = ++__seqc_frames[top].barriers, all = barriers * size, is_seated = __seqc_omp_seats_tasks();
  unsigned long long seat = __seqc_omp_seat(number);
  __seqc_omp_go_idle(team, number);
  __seqc_teams[team].arrived++;
  __seqc_note("expects", "the rest of its team to come to the barrier");
  if (!__seqc_omp_has_tasks()) {
    __seqc_await(__seqc_teams[team].arrived >= all);
    return;
  }
  __seqc_await((__seqc_teams[team].passed == barriers | __seqc_teams[team].arrived == all & !__seqc_omp_counters[team].pending) &
               (!is_seated | (__seqc_teams[team].idle & seat) != 0));
  __seqc_teams[team].passed = barriers;
  if (is_seated)
    __seqc_teams[team].idle &= ~seat;
}

/* Only the thread that has started the team waits for the others. */
void __seqc_omp_leave(int team, int number, int size) {
  if (size > 1) {
    __seqc_omp_go_idle(team, number);
    __seqc_teams[team].ended++;
  }
  if (size > 1 && !number) {
    __seqc_note("expects", "the rest of its team to come to the end of the region");
    __seqc_await(__seqc_teams[team].ended == size & !__seqc_omp_counters[team].pending);
  }
  if (!number)
    __seqc_clear(__seqc_teams[team]);
  __seqc_omp_pop();
}

/* Gives the first of `chunk` iterations that are the caller's, or else `count`, after which it must not ask again. Its
   last chunk has ended at `done`. All threads come to the same constructs in the same order, so one counter serves. */
unsigned long long __seqc_omp_take(unsigned long long done, unsigned long long count, unsigned long long chunk) {
  int top = __seqc_omp_top(), team = __seqc_frames[top].team;
  if (!__seqc_frames[top].others)
    return done;
  __seqc_switch();
  unsigned long long first = __seqc_teams[team].taken - __seqc_frames[top].given;
  if (first >= count) {
    __seqc_frames[top].given += count;
    return count;
  }
  __seqc_teams[team].taken += count - first < chunk ? count - first : chunk;
  return first;
}

void __seqc_omp_keep_order(unsigned long long count, unsigned long long chunk) {
  if (__seqc_omp_others() && count > chunk * __seqc_omp_team_size())
    __seqc_may_pass_limit("iterations and sections do not start in every order");
}

/* Whether each thread gets one block of a loop that names no schedule. A team chooses once. */
int __seqc_omp_has_blocks(unsigned long long count) {
  int team = __seqc_omp_team();
  if (!__seqc_omp_others() || count <= __seqc_omp_team_size())
    return 0;
  __seqc_switch();
  if (!__seqc_teams[team].split)
    __seqc_teams[team].split = 1 + __seqc_choose(1);
  return __seqc_teams[team].split - 1;
}

unsigned long long __seqc_omp_grains(unsigned long long count, unsigned long long size) {
  return count < size ? 1 : count / size;
}

/* Whether `copyprivate` has anyone to copy to. */
int __seqc_omp_broadcasts(void) {
  if (__seqc_omp_others() && (omp_get_active_level() > 1 || omp_get_num_teams() > 1))
    __seqc_unmodelled("`copyprivate` in one of several teams");
  return __seqc_omp_others();
}

void __seqc_omp_begin_combining(void) {
  int team = __seqc_omp_team();
  if (__seqc_omp_others()) {
    __seqc_await(!__seqc_teams[team].is_combining);
    __seqc_teams[team].is_combining = 1;
  }
}

void __seqc_omp_end_combining(void) {
  if (__seqc_omp_others()) {
    __seqc_yield();
    __seqc_teams[__seqc_omp_team()].is_combining = 0;
  }
}

/* Whether the caller runs a `single` or a section. */
int __seqc_omp_takes_block(void) {
  int top = __seqc_omp_top(), team = __seqc_frames[top].team;
  if (!__seqc_frames[top].others)
    return 1;
  __seqc_switch();
  int is_first = __seqc_teams[team].taken == __seqc_frames[top].given++;
  __seqc_teams[team].taken += is_first;
  return is_first;
}

int __seqc_omp_team_size(void) { return __seqc_omp_others() + 1; }

/* Each team of a league has locks of its own. */
static void *__seqc_omp_critical_lock(char *locks) { return __seqc_omp_has_leagues() ? locks + omp_get_team_num() : locks; }

void __seqc_omp_enter_critical(void *locks) {
  __seqc_lock_as("critical section", __seqc_omp_critical_lock(locks));
  __seqc_omp_thread[0].locks++;
}

void __seqc_omp_leave_critical(void *locks) {
  void *lock = __seqc_omp_critical_lock(locks);
  __seqc_omp_thread[0].locks--;
  __seqc_yield();
  __seqc_unlock(lock);
  __seqc_note("released", "", lock);
}

void __seqc_omp_fence(void) { __seqc_fence(); }
void __seqc_omp_may_pass_limit(const char *literal_reason) { __seqc_may_pass_limit(literal_reason); }
