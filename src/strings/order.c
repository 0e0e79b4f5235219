// Strings are sorted a few bytes at a time, from the front. Each word holds those bytes, how many
// of them the string has, and its index. Strings that tie and go on are sorted again by their next
// bytes, after skipping whatever they all share.
#include "strings/order.h"

#include "cpu/threading.h"
#include "set/ops.h"
#include "sort/cpu_quicksort.h"
#include "sort/sort.h"

enum { LENGTH_BITS = 3, LENGTH_MASK = (1 << LENGTH_BITS) - 1, MOST_BYTES = LENGTH_MASK - 1 };
enum { AHEAD = 8, FAR_AHEAD = 16 }; // for prefetches

// Two or more strings that are the same up to `depth`.
typedef struct {
  int32_t begin, end;
  size_t depth;
} tie;

typedef struct {
  const pp_byte_string *strings;
  int64_t *words;
  int index_bits;
  size_t step;  // the bytes in a word
  tie *waiting; // they never overlap, so there is at most one for every two strings
  int64_t waiting_count;
} string_sort;

static int64_t index_at(const string_sort *job, int64_t place) {
  return job->words[place] & ((INT64_C(1) << job->index_bits) - 1);
}

// Ties are broken from the last to the first, so what is fetched ahead may be the next one's.
PP_ALWAYS_INLINE pp_byte_string fetch(const string_sort *job, int64_t place, size_t depth) {
  if (place >= FAR_AHEAD) {
    __builtin_prefetch(job->strings + index_at(job, place - FAR_AHEAD));
    const pp_byte_string *next = job->strings + index_at(job, place - AHEAD);
    __builtin_prefetch(next->bytes + (depth < next->length ? depth : 0));
  }
  pp_byte_string string = job->strings[index_at(job, place)];
  return (pp_byte_string){string.bytes + depth, string.length - depth};
}

static uint64_t load(const char *bytes) {
  uint64_t word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

static size_t shared_bytes(const char *a, const char *b, size_t most) {
  size_t at = 0;
  while (at + 8 <= most && load(a + at) == load(b + at))
    at += 8;
  while (at < most && a[at] == b[at])
    at++;
  return at;
}

// In strides that double, so a stride that falls short costs no more than those before it.
static size_t skip_shared_bytes(const string_sort *job, tie group) {
  for (size_t stride = 64;; stride *= 2) {
    pp_byte_string last = fetch(job, group.end - 1, group.depth);
    size_t shared = last.length < stride ? last.length : stride;
    for (int64_t place = group.end - 2; place >= group.begin && shared > 0; place--) {
      pp_byte_string other = fetch(job, place, group.depth);
      shared = shared_bytes(last.bytes, other.bytes, other.length < shared ? other.length : shared);
    }
    group.depth += shared;
    if (shared < stride)
      return group.depth;
  }
}

// The first 8 bytes of what is left after `depth`, the first one highest, padded with zeros.
static uint64_t leading_bytes(pp_byte_string rest, size_t depth) {
  if (rest.length >= 8)
    return __builtin_bswap64(load(rest.bytes));
  if (rest.length > 0 && depth + rest.length >= 8)
    return __builtin_bswap64(load(rest.bytes + rest.length - 8)) << 8 * (8 - rest.length);
  uint64_t word = 0;
  for (size_t at = 0; at < rest.length; at++)
    word |= (uint64_t)(unsigned char)rest.bytes[at] << 8 * (7 - at);
  return word;
}

// The length is cut to one more than the step, which then means that the string goes on.
static int64_t word_for(const string_sort *job, int64_t place, size_t depth) {
  pp_byte_string rest = fetch(job, place, depth);
  int64_t word = (int64_t)(leading_bytes(rest, depth) >> 8 * (8 - job->step));
  word = word << LENGTH_BITS | pp_min((int64_t)rest.length, (int64_t)job->step + 1);
  return word << job->index_bits | index_at(job, place);
}

static void break_tie(string_sort *job, tie group) {
  size_t depth = skip_shared_bytes(job, group);
  int64_t *words = job->words, count = group.end - group.begin;
  for (int64_t place = group.end - 1; place >= group.begin; place--)
    words[place] = word_for(job, place, depth);
  pp_quicksort(words + group.begin, sizeof *words, count, pp_threads_for(count, PP_SORT_GRAIN));
  for (int32_t begin = group.begin, end = begin; begin < group.end; begin = end) {
    int64_t text = words[begin] >> job->index_bits;
    while (end < group.end && words[end] >> job->index_bits == text)
      end++;
    if (end - begin > 1 && (size_t)(text & LENGTH_MASK) > job->step)
      job->waiting[job->waiting_count++] = (tie){begin, end, depth + job->step};
  }
}

// Sorts the indices that the first `count` words hold.
static void sort_indices(string_sort *job, int64_t count) {
  if (count > 1)
    break_tie(job, (tie){0, (int32_t)count, 0});
  while (job->waiting_count > 0)
    break_tie(job, job->waiting[--job->waiting_count]);
  for (int64_t place = 0; place < count; place++)
    job->words[place] = index_at(job, place);
}

// A sample gives a threshold that, almost surely, a few more strings pass than are wanted. Gives
// the count of those, whose indices the words then hold; or 0 if too many are wanted to gain.
static int64_t shortlist(string_sort *job, int64_t count, pp_wanted_strings wanted) {
  enum { STRETCH = 32, MARGIN = 16 };
  int64_t samples = count / STRETCH, rank = wanted.count / STRETCH * 5 / 4 + MARGIN, passed = 0;
  if (rank > samples / 2)
    return 0;
  uint64_t seed = pp_hash_seed();
  for (int64_t nth = 0; nth < samples; nth++)
    job->words[nth] = nth * STRETCH + pp_home_bucket((uint64_t)nth, seed, STRETCH);
  sort_indices(job, samples);
  pp_byte_string bar = job->strings[job->words[wanted.are_largest ? samples - 1 - rank : rank]];
  for (int64_t index = 0; index < count; index++) {
    __builtin_prefetch(job->strings[pp_min(index + FAR_AHEAD, count - 1)].bytes);
    job->words[passed] = index;
    passed += pp_string_precedes(job->strings[index], bar, false) != wanted.are_largest;
  }
  return passed;
}

_Static_assert(sizeof(tie) == 2 * sizeof(int64_t),
               "the ties take the second half of the work space");

int64_t pp_order_strings(const pp_byte_string *strings, int64_t count, pp_wanted_strings wanted,
                         int64_t *work) {
  if (count == 0 || wanted.count == 0)
    return 0;
  int index_bits = pp_bits_for((uint64_t)count - 1);
  string_sort job = {.strings = strings,
                     .words = work,
                     .index_bits = index_bits,
                     .step = (size_t)pp_min(MOST_BYTES, (63 - LENGTH_BITS - index_bits) / 8),
                     .waiting = (tie *)(work + count)};
  int64_t ordered = shortlist(&job, count, wanted);
  if (ordered < wanted.count)
    for (ordered = 0; ordered < count; ordered++)
      work[ordered] = ordered;
  if (!wanted.in_any_order)
    sort_indices(&job, ordered);
  return ordered;
}
