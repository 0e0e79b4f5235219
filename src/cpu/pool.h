// The process's one pool of worker threads. It starts none until a job asks for them.
#ifndef PP_CPU_POOL_H
#define PP_CPU_POOL_H

#include <stdatomic.h>

#include "core/common.h"

typedef void (*pp_task)(void *context, int64_t index);

// Runs tasks 0 to count - 1 on up to `threads` threads, the caller's among them. Where the pool is
// busy or a thread cannot start, fewer threads do the same work. A task must not allocate: malloc
// would reserve 64 MiB for each worker.
void pp_pool_run(int threads, int64_t count, pp_task task, void *context);

// Likewise, for tasks that need room of their own. `seat` is below `threads`, and tasks that run
// at the same time have different ones.
typedef void (*pp_seated_task)(void *context, int64_t index, int seat);

void pp_pool_run_seated(int threads, int64_t count, pp_seated_task task, void *context);

// The most threads that a job of the present call has had; 0 between calls. Only the pool sets it.
extern _Atomic int pp_threads_of_call;

// After a job, workers stay awake for a moment, as the call may have another. This lets them sleep.
static inline void pp_pool_end_call(void) {
  if (atomic_load_explicit(&pp_threads_of_call, memory_order_relaxed) > 0)
    pp_threads_of_call = 0;
}

int pp_pool_workers(void);

// What the jobs of more than one thread have taken. Times are the CPU's, in nanoseconds.
typedef struct {
  int64_t jobs, most_threads;
  int64_t work; // of all their tasks
  int64_t span; // had each thread a core of its own, and taken the next task whenever it was free
} pp_job_times;

// For benchmarks on one thread: while this is on, the caller runs and times all tasks itself.
// Returns the times since the last call.
pp_job_times pp_time_jobs(bool is_on);

#endif
