#include "cpu/threading.h"

#include <stdatomic.h>

#include "core/decimal.h"
#include "cpu/pool.h"
#include "os/threads.h"
#include "threading/threading.h"

// Enough that a thread which starts late, or runs slowly, holds the others up only briefly.
enum { RANGES_PER_THREAD = 16 };

static _Atomic int max_threads = 1;
static _Atomic bool eager_threads;

int pp_max_threads(void) {
  return max_threads;
}

int pp_set_max_threads(int cap) {
  return atomic_exchange(&max_threads, cap);
}

int pp_automatic_max_threads(void) {
  return (int)pp_min(pp_usable_cpus(""), PP_MAX_THREADS);
}

pp_status pp_configure_threads(const char *setting, pp_error *error) {
  if (!setting || !*setting)
    return PP_OK;
  pp_scalar count;
  if (strcmp(setting, "auto") == 0)
    count = pp_integer_scalar(pp_automatic_max_threads());
  else if (!pp_parse_integer(setting, strlen(setting), &count) || count.integer < 1 ||
           count.integer > PP_MAX_THREADS)
    return PP_REFUSE(error,
                     "PARPRIM_MAX_THREADS must be \"auto\" or a count from 1 to %d, got \"%.40s\"",
                     PP_MAX_THREADS, setting);
  max_threads = (int)count.integer;
  return PP_OK;
}

bool pp_set_eager_threads(bool eager) {
  return atomic_exchange(&eager_threads, eager);
}

int pp_threads_for(int64_t work, int64_t grain) {
  return (int)pp_calculate_num_threads(work, max_threads, eager_threads ? 1 : grain);
}

typedef struct {
  pp_range_task task;
  void *context;
  int64_t count;
  int64_t range_length;
  int64_t threads, ranges_per_thread;
} ranges;

// Ranges that run at the same time lie far apart. Threads that came to one new huge page together
// would each have the system clear one.
static void run_range(void *context, int64_t index) {
  const ranges *all = context;
  const int64_t range = index % all->threads * all->ranges_per_thread + index / all->threads;
  const int64_t begin = range * all->range_length;
  if (begin < all->count)
    all->task(all->context, begin, pp_min(begin + all->range_length, all->count));
}

void pp_for_ranges(int threads, int64_t count, int64_t unit, pp_range_task task, void *context) {
  if (threads <= 1 || count <= unit) {
    if (count > 0)
      task(context, 0, count);
    return;
  }
  int64_t units = pp_max(1, count / unit / ((int64_t)threads * RANGES_PER_THREAD));
  const int64_t length = units * unit, range_count = pp_divide_up(count, length);
  const int64_t used = pp_min(threads, range_count), each = pp_divide_up(range_count, used);
  pp_pool_run(threads, used * each, run_range, &(ranges){task, context, count, length, used, each});
}

void pp_for_elements(int64_t count, int64_t grain, pp_range_task task, void *context) {
  pp_for_ranges(pp_threads_for(count, grain), count, PP_CHUNK, task, context);
}

void pp_note_invalid(_Atomic int64_t *first, int64_t index) {
  int64_t known = *first;
  while (index < known && !atomic_compare_exchange_weak(first, &known, index)) {
  }
}
