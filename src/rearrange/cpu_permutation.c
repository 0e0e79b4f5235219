// The argsort of random keys, which are known to be spread evenly. So their top bits deal them into
// buckets that fit the cache, the next bits deal a bucket into bins, and an insertion sort has
// little left to do. Keys are never stored, as drawing them again is cheaper.
#include <string.h>

#include "array/cpu_generate.h"
#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/pool.h"
#include "cpu/threading.h"

// A word holds the bits of a key that follow its bucket's, above its index.
enum { INDEX_BITS = 40, KEY_BITS = 64 - INDEX_BITS };
#define INDEX_MASK ((UINT64_C(1) << INDEX_BITS) - 1)
_Static_assert(PP_MAX_LENGTH - 1 <= INDEX_MASK, "a word must hold any index");

enum { USUAL_BUCKET = 1024, LARGEST_BUCKET = 2 * USUAL_BUCKET, BINS_PER_WORD = 2 };
enum { GRAIN = 20000, BUCKETS_AT_ONCE = 256 };

typedef struct {
  uint64_t seed;
  int base, bucket_bits;
  const pp_array *out;
  uint64_t *words; // in `out` itself, if that is wide enough
  int64_t buckets, *ends;
  // Each thread draws one share of the keys, and has its own cursor in each bucket.
  int64_t shares, share_length;
  int64_t *cursors;
  bool is_counting;
} shuffle;

static void deal_share(void *context, int64_t share) {
  const shuffle job = *(const shuffle *)context;
  int64_t *cursors = job.cursors + share * job.buckets;
  const int64_t end = pp_min((share + 1) * job.share_length, job.out->length);
  if (job.is_counting)
    memset(cursors, 0, (size_t)job.buckets * sizeof *cursors);
  for (int64_t first = share * job.share_length; first < end; first += PP_BATCH) {
    const int64_t count = pp_min(PP_BATCH, end - first);
    pp_batch keys;
    pp_draw(job.seed, first, count, &keys);
    for (int64_t i = 0; i < count; i++) {
      const uint64_t key = keys.words[i];
      const int64_t place = cursors[key >> 1 >> (63 - job.bucket_bits)]++;
      if (!job.is_counting) {
        job.words[place] = (key << job.bucket_bits & ~INDEX_MASK) | (uint64_t)(first + i);
        __builtin_prefetch(job.words + place + 8, 1);
      }
    }
  }
}

static uint64_t key_of(uint64_t seed, uint64_t word) {
  const pp_draws draws = pp_philox(seed, (word & INDEX_MASK) / 2, 0);
  return word % 2 ? draws.odd : draws.even;
}

static PP_COLD bool key_is_lower(uint64_t seed, uint64_t word, uint64_t other) {
  return key_of(seed, word) < key_of(seed, other);
}

// Stable, as equal keys come in the order of their indices.
static void insertion_sort(uint64_t seed, uint64_t *words, int64_t count) {
  for (int64_t next = 1; next < count; next++) {
    const uint64_t word = words[next];
    if ((word & ~INDEX_MASK) > words[next - 1])
      continue;
    int64_t at = next;
    for (;
         at > 0 && ((word ^ words[at - 1]) > INDEX_MASK ? word < words[at - 1]
                                                        : key_is_lower(seed, word, words[at - 1]));
         at--)
      words[at] = words[at - 1];
    words[at] = word;
  }
}

// Each word's bin is worked out once, as another process may change the words in `out`.
static void deal_into_bins(const uint64_t *bucket, int64_t count, uint64_t *dealt) {
  const uint64_t bins = (uint64_t)count * BINS_PER_WORD;
  uint16_t bin_of[LARGEST_BUCKET], cursors[LARGEST_BUCKET * BINS_PER_WORD];
  memset(cursors, 0, bins * sizeof *cursors);
  for (int64_t i = 0; i < count; i++) {
    bin_of[i] = (uint16_t)((bucket[i] >> INDEX_BITS) * bins >> KEY_BITS);
    cursors[bin_of[i]]++;
  }
  for (uint64_t bin = 0, start = 0; bin < bins; bin++) {
    const uint16_t members = cursors[bin];
    cursors[bin] = (uint16_t)start;
    start += members;
  }
  for (int64_t i = 0; i < count; i++)
    dealt[cursors[bin_of[i]]++] = bucket[i];
}

static void sort_buckets(void *context, int64_t first, int64_t last) {
  const shuffle job = *(const shuffle *)context;
  for (int64_t bucket = first; bucket < last; bucket++) {
    const int64_t start = bucket > 0 ? job.ends[bucket - 1] : 0, count = job.ends[bucket] - start;
    uint64_t room[LARGEST_BUCKET], *words = job.words + start;
    if (count <= LARGEST_BUCKET) { // by chance, all but one in 2^500 are
      deal_into_bins(words, count, room);
      words = room;
    }
    insertion_sort(job.seed, words, count);
    for (int64_t i = 0; i < count; i++)
      job.words[start + i] = (words[i] & INDEX_MASK) + (uint64_t)job.base;
    for (int64_t i = start; job.words != job.out->data && i < start + count; i++)
      ((uint32_t *)job.out->data)[i] = (uint32_t)job.words[i];
  }
}

static void add_up_counts(void *context, int64_t first, int64_t last) {
  const shuffle job = *(const shuffle *)context;
  memset(job.ends + first, 0, (size_t)(last - first) * sizeof *job.ends);
  for (int64_t share = 0; share < job.shares; share++)
    for (int64_t bucket = first; bucket < last; bucket++)
      job.ends[bucket] += job.cursors[share * job.buckets + bucket];
}

// Turns the counts into the places where each share starts in each bucket.
static void place_cursors(void *context, int64_t first, int64_t last) {
  const shuffle job = *(const shuffle *)context;
  const int64_t *later = job.ends;
  for (int64_t share = job.shares - 1; share >= 0; share--) {
    int64_t *cursors = job.cursors + share * job.buckets;
    for (int64_t bucket = first; bucket < last; bucket++)
      cursors[bucket] = later[bucket] - cursors[bucket];
    later = cursors;
  }
}

pp_status pp_cpu_permutation(uint64_t seed, int base, const pp_array *out, pp_error *error) {
  shuffle job = {.seed = seed, .base = base, .out = out, .is_counting = true};
  while (out->length >> job.bucket_bits > USUAL_BUCKET)
    job.bucket_bits++;
  job.buckets = INT64_C(1) << job.bucket_bits;
  const int threads = (int)pp_min(pp_threads_for(out->length, GRAIN), job.buckets);
  job.shares = threads;
  job.share_length = pp_divide_up(out->length, job.shares * PP_BATCH) * PP_BATCH;
  const bool is_narrow = pp_width(out->dtype) < 8;
  const size_t cursor_bytes = (size_t)((job.shares + 1) * job.buckets) * sizeof(int64_t);
  void *scratch;
  PP_TRY(pp_allocate(cursor_bytes + (is_narrow ? 2 * pp_array_bytes(out) : 0), &scratch, error));
  job.cursors = scratch;
  job.ends = job.cursors + job.shares * job.buckets;
  job.words = is_narrow ? (void *)((char *)scratch + cursor_bytes) : out->data;
  pp_pool_run(threads, job.shares, deal_share, &job);
  pp_for_ranges(threads, job.buckets, BUCKETS_AT_ONCE, add_up_counts, &job);
  for (int64_t bucket = 1; bucket < job.buckets; bucket++)
    job.ends[bucket] += job.ends[bucket - 1];
  pp_for_ranges(threads, job.buckets, BUCKETS_AT_ONCE, place_cursors, &job);
  job.is_counting = false;
  pp_pool_run(threads, job.shares, deal_share, &job);
  pp_for_ranges(threads, job.buckets, 1, sort_buckets, &job);
  pp_release(scratch);
  return PP_OK;
}
