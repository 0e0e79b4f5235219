// The process's one pool of worker threads. It starts none until a job asks for them.
#ifndef PP_CPU_POOL_H
#define PP_CPU_POOL_H

#include "core/common.h"

typedef void (*pp_task)(void *context, int64_t index);

// Runs tasks 0 to count - 1 on up to `threads` threads, the caller's among them. Where the pool is
// busy or a thread cannot start, fewer threads do the same work. A task must not allocate: malloc
// would reserve 64 MiB for each worker.
void pp_pool_run(int threads, int64_t count, pp_task task, void *context);

int pp_pool_workers(void);

#endif
