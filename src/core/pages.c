#include "core/pages.h"

#include <string.h>

#include "os/mapping.h"
#include "os/threads.h"

// The same bounds as glibc's malloc has for the blocks that it reuses, and for what it keeps. An
// array of exactly 32 MiB takes one more huge page, as a header comes before it.
enum { LARGEST_KEPT = (32 << 20) + PP_HUGE_PAGE, MOST_SPARE_BYTES = 64 << 20 };

enum { MOST_EXTENTS = 64 };

// Its start and its bytes are multiples of PP_PAGE_UNIT.
typedef struct {
  char *start;
  size_t bytes;
} extent;

static struct {
  pp_mutex lock;
  int count;
  size_t bytes;
  extent extents[MOST_EXTENTS]; // oldest first, and no two adjacent
} spare = {.lock = PP_MUTEX_INIT};

static bool survives_fork;

static void lock_spare(void) {
  pp_lock(&spare.lock);
}

static void unlock_spare(void) {
  pp_unlock(&spare.lock);
}

__attribute__((constructor)) static void install_fork_handlers(void) {
  survives_fork = pp_on_fork(lock_spare, unlock_spare, unlock_spare);
}

// In whole huge pages where that wastes little, as a tail of small ones is slower to use.
static size_t in_units(size_t bytes) {
  size_t unit = -bytes % PP_HUGE_PAGE <= bytes / 16 ? PP_HUGE_PAGE : PP_PAGE_UNIT;
  return (bytes + unit - 1) / unit * unit;
}

// Takes the first `bytes` of the nth extent out of the list, and gives their start.
static char *cut(int nth, size_t bytes) {
  extent *from = spare.extents + nth;
  char *start = from->start;
  *from = (extent){start + bytes, from->bytes - bytes};
  spare.bytes -= bytes;
  if (from->bytes == 0)
    memmove(from, from + 1, (size_t)(--spare.count - nth) * sizeof *from);
  return start;
}

// Drops the oldest pages, and of a large extent only as many huge pages as it must.
static void keep_at_most(size_t bytes) {
  while (spare.bytes > bytes || spare.count == MOST_EXTENTS) {
    size_t dropped = spare.extents[0].bytes;
    if (spare.count < MOST_EXTENTS && spare.bytes - bytes + PP_HUGE_PAGE < dropped)
      dropped = (spare.bytes - bytes + PP_HUGE_PAGE - 1) / PP_HUGE_PAGE * PP_HUGE_PAGE;
    pp_unmap(cut(0, dropped), dropped);
  }
}

// From the smallest extent that is large enough, so that a call's scratch memory does not break up
// the one that its result needs. Among equals the newest is the likeliest to be in the cache.
static char *reuse(size_t bytes) {
  lock_spare();
  int best = -1;
  for (int nth = 0; nth < spare.count; nth++)
    if (spare.extents[nth].bytes >= bytes &&
        (best < 0 || spare.extents[nth].bytes <= spare.extents[best].bytes))
      best = nth;
  char *start = best < 0 ? NULL : cut(best, bytes);
  unlock_spare();
  return start;
}

static void keep(extent freed) {
  lock_spare();
  keep_at_most(MOST_SPARE_BYTES - freed.bytes);
  for (int nth = spare.count - 1; nth >= 0; nth--) {
    extent other = spare.extents[nth];
    bool is_below = other.start + other.bytes == freed.start;
    if (is_below || freed.start + freed.bytes == other.start) {
      cut(nth, other.bytes);
      freed = (extent){is_below ? other.start : freed.start, freed.bytes + other.bytes};
    }
  }
  spare.extents[spare.count++] = freed;
  spare.bytes += freed.bytes;
  unlock_spare();
}

void *pp_take_pages(size_t bytes) {
  char *start = reuse(in_units(bytes));
  if (!start)
    start = pp_map_memory(in_units(bytes));
  if (start)
    pp_advise_huge_pages(start, in_units(bytes), true);
  return start;
}

void pp_give_back_pages(void *start, size_t bytes) {
  extent freed = {start, in_units(bytes)};
  if (freed.bytes > LARGEST_KEPT || !survives_fork) {
    pp_unmap(freed.start, freed.bytes);
    return;
  }
  pp_advise_huge_pages(freed.start, freed.bytes, false);
  keep(freed);
}

bool pp_drop_spare_pages(void) {
  lock_spare();
  bool had_any = spare.count > 0;
  keep_at_most(0);
  unlock_spare();
  return had_any;
}
