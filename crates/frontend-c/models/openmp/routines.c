/* The routines of <omp.h>. */

int omp_get_thread_num(void) {
  int team = __seqc_omp_team();
  return __seqc_omp_borrows() && __seqc_teams[team].is_borrowed ? __seqc_teams[team].thread_number : __seqc_omp_number();
}

int omp_get_num_threads(void) {
  int team = __seqc_omp_team();
  return 1 + (__seqc_omp_borrows() && __seqc_teams[team].is_borrowed ? __seqc_teams[team].thread_others : __seqc_omp_others());
}

/* Whether some team is none to the program. */
static int __seqc_omp_borrows(void) {
  return __seqc_omp_has_leagues() || __seqc_uses("__seqc_omp_simd") || __seqc_uses("__seqc_omp_taskloop");
}

int omp_get_team_num(void) {
  int team = __seqc_omp_team();
  return __seqc_teams[team].is_league ? __seqc_omp_number() : __seqc_teams[team].league_number;
}

int omp_get_num_teams(void) { return __seqc_teams[__seqc_omp_team()].league_others + 1; }
int omp_get_level(void) { return __seqc_teams[__seqc_omp_team()].level; }
int omp_get_active_level(void) { return __seqc_teams[__seqc_omp_team()].active_level; }
int omp_in_parallel(void) { return omp_get_active_level() > 0; }
int omp_in_final(void) { return __seqc_frames[__seqc_omp_top()].is_final; }
int omp_get_num_procs(void) { return __seqc_omp_default_size(); }
int omp_get_num_devices(void) { return 0; }
int omp_is_initial_device(void) { return 1; }
int omp_get_cancellation(void) { return 0; }

void omp_set_num_threads(int threads) {
  if (threads < 1)
    __seqc_violate("a team of {} threads is asked for", threads);
  __seqc_frames[__seqc_omp_top()].wanted = threads;
}

void omp_set_dynamic(int is_dynamic) {
  if (is_dynamic)
    __seqc_may_pass_limit("a team never has fewer threads than are asked for");
}

void omp_set_max_active_levels(int levels) { __seqc_omp_process[0].further_levels = levels - 1; }
int omp_get_max_active_levels(void) { return __seqc_omp_process[0].further_levels + 1; }
void omp_set_nested(int may_nest) { omp_set_max_active_levels(may_nest ? 255 : 1); }
int omp_get_nested(void) { return __seqc_omp_process[0].further_levels > 0; }

/* As tasks, a program has only the values that matter, so there the time can be any. */
double omp_get_wtime(void) {
  if (__seqc_has_tasks_for_teams())
    return (__seqc_omp_thread[0].nanoseconds += __seqc_choose(46)) * 1e-9;
  __seqc_may_pass_limit("the time is not varied: it goes up by a second at each call");
  return ++__seqc_omp_thread[0].seconds;
}

double omp_get_wtick(void) { return 1e-9; }

void omp_init_lock(void *lock) { pthread_spin_init(lock); }
void omp_init_lock_with_hint(void *lock, int hint) { omp_init_lock(lock); }
void omp_destroy_lock(void *lock) { pthread_spin_destroy(lock); }

void omp_set_lock(void *lock) {
  __seqc_approach(lock);
  __seqc_lock_as("lock", lock);
  __seqc_expect_life(lock, INITIALISED);
  __seqc_omp_thread[0].locks++;
}

int omp_test_lock(void *lock) {
  int is_taken = !__seqc_try_lock(lock, "lock", INITIALISED, EBUSY);
  __seqc_omp_thread[0].locks += is_taken;
  return is_taken;
}

void omp_unset_lock(void *lock) {
  __seqc_omp_thread[0].locks--;
  pthread_spin_unlock(lock);
}

void omp_init_nest_lock(void *lock) { omp_init_lock(lock); }
void omp_init_nest_lock_with_hint(void *lock, int hint) { omp_init_lock(lock); }
void omp_destroy_nest_lock(void *lock) { omp_destroy_lock(lock); }

/* Gives how often the caller now holds it. */
static int __seqc_omp_nest(void *lock, int more) {
  int depth = __seqc_ghost(lock, NEST_LOCK_DEPTH) + more;
  __seqc_set_ghost(lock, NEST_LOCK_DEPTH, depth);
  return depth;
}

void omp_set_nest_lock(void *lock) {
  __seqc_switch();
  if (!__seqc_held_by_self(lock))
    omp_set_lock(lock);
  __seqc_omp_nest(lock, 1);
}

int omp_test_nest_lock(void *lock) {
  __seqc_switch();
  return __seqc_held_by_self(lock) || omp_test_lock(lock) ? __seqc_omp_nest(lock, 1) : 0;
}

void omp_unset_nest_lock(void *lock) {
  __seqc_switch();
  if (!__seqc_held_by_self(lock) || !__seqc_omp_nest(lock, -1))
    omp_unset_lock(lock);
}
