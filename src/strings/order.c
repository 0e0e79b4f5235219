// Strings are sorted a few bytes at a time, from the front. Each word holds those bytes, how many
// of them the string has, and its index. Strings that tie and go on are sorted again by their next
// bytes, after skipping whatever they all share.
#include "strings/order.h"

#include <string.h>

#include "cpu/threading.h"
#include "sort/cpu_quicksort.h"
#include "sort/sort.h"

enum { LENGTH_BITS = 3, LENGTH_MASK = (1 << LENGTH_BITS) - 1, MOST_BYTES = LENGTH_MASK - 1 };

// Two or more strings that are the same up to `depth`.
typedef struct {
  int32_t begin, end;
  size_t depth;
} tie;

typedef struct {
  const pp_byte_string *strings;
  int64_t *words, *codes;
  int index_bits;
  size_t step;  // the bytes in a word
  tie *waiting; // they never overlap, so there is at most one for every two strings
  int64_t waiting_count;
} string_sort;

static int64_t index_at(const string_sort *job, int64_t place) {
  return job->words[place] & ((INT64_C(1) << job->index_bits) - 1);
}

static bool all_share(const string_sort *job, tie group, size_t bytes) {
  const pp_byte_string *first = job->strings + index_at(job, group.begin);
  if (first->length < group.depth + bytes)
    return false;
  for (int64_t place = group.begin + 1; place < group.end; place++) {
    const pp_byte_string *other = job->strings + index_at(job, place);
    if (other->length < group.depth + bytes ||
        (other->bytes != first->bytes &&
         memcmp(other->bytes + group.depth, first->bytes + group.depth, bytes) != 0))
      return false;
  }
  return true;
}

// In strides that double, so a stride that fails costs no more than those before it.
static size_t skip_shared_bytes(const string_sort *job, tie group) {
  for (size_t stride = job->step; all_share(job, group, stride); stride *= 2)
    group.depth += stride;
  return group.depth;
}

// The length is cut to one more than the step, which then means that the string goes on.
static int64_t word_for(const string_sort *job, int64_t index, size_t depth) {
  const pp_byte_string *string = job->strings + index;
  size_t left = string->length - depth;
  int64_t word = 0;
  for (size_t at = 0; at < job->step; at++)
    word = word << 8 | (at < left ? (unsigned char)string->bytes[depth + at] : 0);
  word = word << LENGTH_BITS | pp_min((int64_t)left, (int64_t)job->step + 1);
  return word << job->index_bits | index;
}

static void break_tie(string_sort *job, tie group) {
  size_t depth = skip_shared_bytes(job, group);
  int64_t *words = job->words, count = group.end - group.begin;
  for (int64_t place = group.begin; place < group.end; place++)
    words[place] = word_for(job, index_at(job, place), depth);
  pp_quicksort(words + group.begin, sizeof *words, count, pp_threads_for(count, PP_SORT_GRAIN));
  for (int32_t begin = group.begin, end = begin; begin < group.end; begin = end) {
    int64_t text = words[begin] >> job->index_bits;
    while (end < group.end && words[end] >> job->index_bits == text)
      end++;
    if (end - begin > 1 && (size_t)(text & LENGTH_MASK) > job->step)
      job->waiting[job->waiting_count++] = (tie){begin, end, depth + job->step};
    else
      for (int64_t place = begin; place < end; place++)
        job->codes[index_at(job, place)] = begin;
  }
}

_Static_assert(sizeof(tie) == 2 * sizeof(int64_t),
               "the ties take the second half of the work space");

void pp_order_strings(const pp_byte_string *strings, int64_t count, int64_t *work, int64_t *codes) {
  if (count == 0)
    return;
  int index_bits = pp_bits_for((uint64_t)count - 1);
  string_sort job = {.strings = strings,
                     .words = work,
                     .codes = codes,
                     .index_bits = index_bits,
                     .step = (size_t)pp_min(MOST_BYTES, (63 - LENGTH_BITS - index_bits) / 8),
                     .waiting = (tie *)(work + count)};
  for (int64_t index = 0; index < count; index++)
    job.words[index] = index;
  break_tie(&job, (tie){0, (int32_t)count, 0});
  while (job.waiting_count > 0)
    break_tie(&job, job.waiting[--job.waiting_count]);
}
