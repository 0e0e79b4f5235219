#include "core/memory.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "os/mapping.h"

enum { HUGE_PAGES_FROM = 4 << 20 };

static _Atomic int64_t live_blocks;
static _Atomic int64_t attempts_to_failure;

void pp_fail_allocations_from(int64_t nth) {
  attempts_to_failure = nth;
}

bool pp_allocation_must_fail(void) {
  int64_t left = attempts_to_failure;
  while (left > 1 && !atomic_compare_exchange_weak(&attempts_to_failure, &left, left - 1)) {
  }
  return left == 1;
}

// Aligned by hand, with malloc's own pointer kept just below the block: posix_memalign is slower,
// and the slivers that it splits off keep large freed blocks from being used again.
pp_status pp_allocate(size_t bytes, void **block, pp_error *error) {
  bool possible = bytes <= PTRDIFF_MAX - PP_CACHE_LINE && !pp_allocation_must_fail();
  char *start = possible ? malloc(bytes + PP_CACHE_LINE) : NULL;
  if (!start)
    return PP_FAIL(error, PP_NO_MEMORY, "out of memory: cannot allocate %zu bytes", bytes);
  *block = start + PP_CACHE_LINE - (uintptr_t)start % PP_CACHE_LINE;
  ((void **)*block)[-1] = start;
  if (bytes >= HUGE_PAGES_FROM)
    pp_prefer_huge_pages(*block, bytes);
  live_blocks++;
  return PP_OK;
}

void pp_release(void *block) {
  if (!block)
    return;
  free(((void **)block)[-1]);
  live_blocks--;
}

int64_t pp_live_allocations(void) {
  return live_blocks;
}
