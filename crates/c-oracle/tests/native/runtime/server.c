/* Runs the programs of a batch on request, each time in a process of its own. `native.rs` is the client. */

#include "runtime.h"
#include <execinfo.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* ThreadSanitizer's exit status. */
enum { RACE_STATUS = 66 };

extern int (*const programs[])(void);

struct run *run;

const char *__tsan_default_options(void) {
  return "halt_on_error=1 symbolize=0 atexit_sleep_ms=0 handle_segv=0 detect_deadlocks=0 report_mutex_bugs=0 "
         "report_destroy_locked=0 report_signal_unsafe=0 report_thread_leaks=0";
}

/* On one processor, memory is sequentially consistent and switches are cheap. The rest saves each run some work. */
static void prepare(void) {
  cpu_set_t processors = {0};
  CPU_SET(sched_getcpu(), &processors);
  sched_setaffinity(0, sizeof processors, &processors);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  mallopt(M_ARENA_MAX, 1);
  backtrace(&(void *){0}, 1); /* It loads the unwinder, which pthread_exit needs. */
  run = mmap(NULL, sizeof *run, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

static int read_request(int *program, struct plan *plan) {
  if (scanf("%d %u %d %d", program, &plan->seed, &plan->attempt, &plan->step_count) != 4)
    return 0;
  for (struct step *step = plan->steps; step < plan->steps + plan->step_count; step++)
    if (step == plan->steps + MAX_STEPS || scanf("%d %d %d", &step->thread, &step->line, &step->segments) != 3)
      return 0;
  return 1;
}

static const char *run_once(int program, struct plan *plan) {
  *run = (struct run){.thread_count = 1};
  pid_t child = fork();
  if (!child) {
    enter_thread(&run->threads[0]);
    exit(programs[program]());
  }
  enum ending ending = schedule(child, plan);
  int status;
  if (ending != EXITED)
    kill(child, SIGKILL);
  waitpid(child, &status, 0);
  if (run->has_concluded)
    return "outcome";
  if (WIFEXITED(status) && WEXITSTATUS(status) == RACE_STATUS)
    return "race";
  return ending == EXITED ? "crash" : ending == DEADLOCKED ? "deadlock" : "endless";
}

int main(void) {
  static struct plan plan;
  prepare();
  for (int program; read_request(&program, &plan); fflush(stdout)) {
    const char *ending = run_once(program, &plan);
    printf("%s %lu ", ending, run->outcome);
    for (struct sight *it = run->sights; it < run->sights + run->sight_count && it < run->sights + MAX_SIGHTS; it++)
      printf("thread %d saw %ld on line %d; ", it->thread, it->value, it->line);
    printf("\n");
  }
  _exit(0);
}
