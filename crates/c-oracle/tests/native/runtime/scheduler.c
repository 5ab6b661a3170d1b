/* Lets one thread of a run go at a time.

   It knows no lock or other object of the library. A thread makes glibc's own call, and is blocked if the kernel
   says that it sleeps. */

#include "runtime.h"
#include <sys/wait.h>

enum { MAX_TURNS = 2000, MAX_POINTS_IN_STATEMENT = 12 };

static pid_t process;
static struct plan *plan;

static int below(int limit) { return rand_r(&plan->seed) % limit; }

static int has_exited(void) {
  siginfo_t child = {0};
  waitid(P_PID, process, &child, WEXITED | WNOHANG | WNOWAIT);
  return child.si_pid != 0;
}

/* The kernel's letter for a thread's state. */
static char kernel_state(int number) {
  char text[128];
  int tid = run->threads[number].tid;
  if (!tid)
    return has_exited() ? 'Z' : 'R';
  sprintf(text, "/proc/%d/task/%d/stat", tid, tid);
  int file = open(text, O_RDONLY), length = read(file, text, sizeof text);
  close(file);
  return length > 0 ? ((char *)memrchr(text, ')', length))[2] : 'Z';
}

/* Whether each thread is parked, has ended or sleeps. */
static int is_quiet(void) {
  int parkings = run->parkings;
  for (int number = 0; number < run->thread_count; number++) {
    struct thread *thread = &run->threads[number];
    if (thread->state != LOOSE)
      continue;
    char state = kernel_state(number);
    if (state == 'Z')
      thread->state = ENDED;
    else if (state == 'S')
      thread->credit = 0;
    else
      return 0;
  }
  return parkings == run->parkings;
}

/* A thread may wake one that has been looked at already, so it takes two looks. */
static void await_quiet(void) {
  struct timespec patience = {0, 50000};
  for (int parkings = run->parkings; !is_quiet() || !is_quiet(); parkings = run->parkings) {
    sleep_on(&run->parkings, parkings, &patience);
    if (patience.tv_nsec < 1000000)
      patience.tv_nsec *= 2;
  }
}

static int count_in(enum state state) {
  int count = 0;
  for (int number = 0; number < run->thread_count; number++)
    count += run->threads[number].state == state;
  return count;
}

/* Lets a parked thread pass its switch point, and so many more unless it might wake another meanwhile. */
static void advance(struct thread *thread, int credit) {
  int parkings = run->parkings;
  thread->credit = count_in(LOOSE) ? 0 : credit;
  thread->state = LOOSE;
  wake(&thread->state);
  sleep_on(&run->parkings, parkings, &(struct timespec){0, 50000});
  await_quiet();
}

/* Each turn is for a few switch points, of any thread that can move. Says whether there was one. */
static int take_random_turn(int longest) {
  int choices = count_in(PARKED);
  if (!choices)
    return 0;
  struct thread *thread = run->threads;
  for (int skip = below(choices); thread->state != PARKED || skip--;)
    thread++;
  advance(thread, choices == 1 ? longest : below(longest));
  return 1;
}

/* The first step after `step` that is of the same thread, and on `line` unless that is 0. */
static const struct step *later(const struct step *step, int line) {
  for (const struct step *it = step + 1; it < plan->steps + plan->step_count; it++)
    if (it->thread == step->thread && (!line || it->line == line))
      return it;
  return NULL;
}

/* Every third attempt puts off most of the statements that are interrupted. */
static int guess_points(const struct step *step, const struct thread *thread) {
  if (plan->attempt % 3 == 2 && below(4))
    return 0;
  if (plan->attempt && below(2))
    return below(step->segments + 4 + plan->attempt % 100 / 8);
  return step->segments + thread->is_at_start;
}

static void follow(const struct step *step) {
  if (step->thread >= run->thread_count)
    return;
  struct thread *thread = &run->threads[step->thread];
  /* A trace leaves out statements that show nothing. */
  for (int turns = 0; turns < MAX_POINTS_IN_STATEMENT; turns++)
    if (thread->state == PARKED && thread->line != step->line && !later(step, thread->line))
      advance(thread, 0);
  /* Where a statement is interrupted, gcc's accesses and seqc's need not be as many, so later attempts guess. */
  int points = MAX_POINTS_IN_STATEMENT;
  const struct step *next = later(step, 0);
  if (next ? next->line == step->line : plan->attempt && below(2))
    points = guess_points(step, thread);
  while (points-- && thread->state == PARKED && thread->line == step->line) {
    advance(thread, 0);
    if (thread->is_at_start)
      break;
  }
}

enum ending schedule(pid_t child, struct plan *given) {
  process = child;
  plan = given;
  await_quiet();
  /* A trace does not show where a wait began, so some attempts leave it early. */
  int count = plan->attempt % 8 == 7 ? below(plan->step_count + 1) : plan->step_count;
  for (int position = 0; position < count; position++)
    follow(&plan->steps[position]);
  int longest = 3 << below(3);
  for (int turns = 0; turns < MAX_TURNS; turns++) {
    if (take_random_turn(longest))
      continue;
    await_quiet();
    if (!count_in(PARKED))
      return count_in(LOOSE) ? DEADLOCKED : EXITED;
  }
  return ENDLESS;
}
