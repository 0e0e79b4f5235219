#include "core/memory.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "core/pages.h"

// AddressSanitizer sees the bounds of malloc's blocks only.
#ifdef __SANITIZE_ADDRESS__
#define OWN_PAGES_FROM SIZE_MAX
#else
#define OWN_PAGES_FROM (4 << 20)
#endif

// Kept just below each block.
typedef struct {
  void *start;
  size_t bytes;
} origin;

_Static_assert(sizeof(origin) <= _Alignof(max_align_t), "it must fit in what aligning skips");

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

// glibc's malloc returns free memory to the system once there is twice as much as the largest block
// yet freed. A call with several blocks of one size would so fault them in anew each time, unless a
// larger one has come and gone. This one is never touched.
static void let_malloc_keep_scratch(size_t bytes) {
  enum { WORTHWHILE_FROM = 32 << 10, LARGER_BLOCK = 8 << 20 };
  static _Atomic bool is_done;
  if (bytes >= WORTHWHILE_FROM && !is_done) {
    is_done = true;
    void *volatile block = malloc(LARGER_BLOCK);
    free(block);
  }
}

static char *obtain(size_t bytes) {
  return bytes >= OWN_PAGES_FROM ? pp_take_pages(bytes) : malloc(bytes);
}

// Aligned by hand: posix_memalign is slower, and the slivers that it splits off keep large freed
// blocks from being used again.
pp_status pp_allocate(size_t bytes, void **block, pp_error *error) {
  bool possible = bytes <= PTRDIFF_MAX - PP_CACHE_LINE && !pp_allocation_must_fail();
  size_t padded = bytes + PP_CACHE_LINE;
  let_malloc_keep_scratch(bytes);
  char *start = possible ? obtain(padded) : NULL;
  if (!start && possible && pp_drop_spare_pages())
    start = obtain(padded);
  if (!start)
    return PP_FAIL(error, PP_NO_MEMORY, "out of memory: cannot allocate %zu bytes", bytes);
  *block = start + PP_CACHE_LINE - (uintptr_t)start % PP_CACHE_LINE;
  ((origin *)*block)[-1] = (origin){start, padded};
  live_blocks++;
  return PP_OK;
}

void pp_release(void *block) {
  if (!block)
    return;
  origin from = ((origin *)block)[-1];
  if (from.bytes >= OWN_PAGES_FROM)
    pp_give_back_pages(from.start, from.bytes);
  else
    free(from.start);
  live_blocks--;
}

int64_t pp_live_allocations(void) {
  return live_blocks;
}
