// Workers never end: the library is linked so that it is never unloaded, and so they outlive every
// Lua state. A forked child has none of them, and begins again with an empty pool.
#include "cpu/pool.h"

#include <stdatomic.h>

#include "core/memory.h"
#include "os/threads.h"
#include "threading/threading.h"

// About as long as it takes to sleep and be woken.
enum { SPINS_BEFORE_SLEEP = 40000 };

typedef struct {
  pp_task task;
  void *context;
  int64_t count;
  _Atomic int64_t next;
} job;

static struct {
  pp_mutex lock;
  pp_condition seats_offered;
  pp_condition helpers_left;
  job *current;
  int workers;
  bool is_on_one_cpu;
  int seats;           // helpers that the current job would still take
  _Atomic int helpers; // workers inside the current job
} pool = {
    .lock = PP_MUTEX_INIT, .seats_offered = PP_CONDITION_INIT, .helpers_left = PP_CONDITION_INIT};

static pp_worker workers[PP_MAX_THREADS];
static bool survives_fork;

static void lock_pool(void) {
  pp_lock(&pool.lock);
}

static void unlock_pool(void) {
  pp_unlock(&pool.lock);
}

static void forget_workers(void) {
  pp_condition_reset(&pool.seats_offered);
  pp_condition_reset(&pool.helpers_left);
  pool.current = NULL;
  pool.workers = pool.seats = 0;
  pool.helpers = 0;
  pool.is_on_one_cpu = false;
  unlock_pool();
}

// On loading, not on first use: a fork that is already under way would miss new handlers.
__attribute__((constructor)) static void install_fork_handlers(void) {
  survives_fork = pp_on_fork(lock_pool, unlock_pool, forget_workers);
}

// Relaxed, since the lock does the ordering. More would hide races of tasks from ThreadSanitizer.
static int64_t take_task(job *work) {
  return atomic_fetch_add_explicit(&work->next, 1, memory_order_relaxed);
}

static void run_tasks(job *work) {
  for (int64_t index; (index = take_task(work)) < work->count;)
    work->task(work->context, index);
}

static void serve(void) {
  lock_pool();
  for (;;) {
    while (pool.seats == 0)
      pp_condition_wait(&pool.seats_offered, &pool.lock);
    job *work = pool.current;
    pool.seats--;
    pool.helpers++;
    unlock_pool();
    run_tasks(work);
    lock_pool();
    if (--pool.helpers == 0)
      pp_condition_signal(&pool.helpers_left);
  }
}

static void start_workers(int wanted) {
  int64_t most = pp_min(pp_min(wanted, PP_MAX_THREADS), pp_room_for_workers());
  while (pool.workers < most && !pp_allocation_must_fail() &&
         pp_start_worker(workers + pool.workers, serve))
    pool.workers++;
}

static bool offer(job *work, int helpers) {
  if (!survives_fork)
    return false;
  lock_pool();
  int seats = 0;
  if (!pool.current) {
    int placed = pool.workers;
    if (pool.workers < helpers)
      start_workers(helpers);
    if (pool.workers > placed || pool.is_on_one_cpu)
      pool.is_on_one_cpu = !pp_place_workers(workers, placed, pool.workers);
    seats = pool.seats = (int)pp_min(helpers, pool.workers);
    pool.current = seats ? work : NULL;
  }
  unlock_pool();
  for (int seat = 0; seat < seats; seat++)
    pp_condition_signal(&pool.seats_offered);
  return seats > 0;
}

// Waits only for workers that have joined: one that is slow to wake costs the caller nothing.
static void withdraw(void) {
  for (int spins = 0; pool.helpers > 0 && spins < SPINS_BEFORE_SLEEP; spins++) {
  }
  lock_pool();
  pool.seats = 0;
  while (pool.helpers > 0)
    pp_condition_wait(&pool.helpers_left, &pool.lock);
  pool.current = NULL;
  unlock_pool();
}

void pp_pool_run(int threads, int64_t count, pp_task task, void *context) {
  job work = {.task = task, .context = context, .count = count};
  int helpers = (int)pp_min(threads, count) - 1;
  bool shared = helpers > 0 && offer(&work, helpers);
  run_tasks(&work);
  if (shared)
    withdraw();
}

int pp_pool_workers(void) {
  lock_pool();
  int count = pool.workers;
  unlock_pool();
  return count;
}
