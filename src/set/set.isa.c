// A look-up compares a whole bucket at once, and branches only where that bucket is full, which is
// rare. A batch is hashed first, so that its buckets can be fetched well before they are needed.
#include "cpu/simd/byte_set.h"
#include "set/cpu.h"

typedef uint64_t slots PP_VECTOR;
_Static_assert(PP_BUCKET_SLOTS % PP_LANES(uint64_t) == 0, "a bucket must fill whole vectors");

enum { LOOK_AHEAD = 32 };

// Smaller tables stay in the cache, where fetching ahead is wasted work.
enum { PREFETCH_FROM_BUCKETS = 4096 };

PP_INLINE uint32_t slots_holding(const uint64_t *bucket, uint64_t word) {
  uint32_t bits = 0;
  for (int slot = 0; slot < PP_BUCKET_SLOTS; slot += PP_LANES(uint64_t))
    bits |= pp_lane_bits((pp_bytes)(*(const slots *)(bucket + slot) == word), 8) << slot;
  return bits;
}

// The set by value: the results that a loop writes could alias the original.
typedef struct {
  uint64_t *words;
  int64_t buckets;
  uint64_t seed, vacant;
} table;

PP_INLINE table table_of(const pp_set *set) {
  return (table){set->words.data, set->buckets, set->seed, set->vacant};
}

PP_INLINE uint64_t *bucket_at(table t, int64_t bucket) {
  return t.words + bucket * PP_BUCKET_SLOTS;
}

// The home buckets of a batch, with the last one repeated so that looking ahead needs no test.
PP_INLINE void hash_batch(table t, const uint64_t *words, int64_t count, int64_t *homes) {
  for (int64_t i = 0; i < count; i++)
    homes[i] = pp_home_bucket(words[i], t.seed, t.buckets);
  for (int64_t i = 0; i < pp_min(count, LOOK_AHEAD); i++)
    __builtin_prefetch(bucket_at(t, homes[i]));
  for (int64_t i = count; i < count + LOOK_AHEAD; i++)
    homes[i] = homes[count - 1];
}

// Moves `*bucket` on to the one that holds the word or would take it, and gives the slots that
// match. `vacant` itself matches the free slots.
PP_INLINE uint32_t probe(table t, uint64_t word, int64_t *bucket, pp_search_counts *counts) {
  if (counts)
    counts->operations++;
  for (;; *bucket = pp_next_bucket(*bucket, t.buckets)) {
    const uint64_t *held = bucket_at(t, *bucket);
    uint32_t matches = slots_holding(held, word);
    if (counts)
      counts->comparisons += PP_BUCKET_SLOTS - __builtin_popcount(slots_holding(held, t.vacant));
    if (__builtin_expect(held[PP_BUCKET_SLOTS - 1] == t.vacant, 1) || matches)
      return matches;
  }
}

static PP_COLD void spill(pp_set_part *part, uint64_t word, int64_t position) {
  for (int64_t nth = 0; nth < pp_min(part->spilled, PP_MOST_SPILLED); nth++)
    if (part->words[nth] == word)
      return;
  if (part->spilled < PP_MOST_SPILLED) {
    part->words[part->spilled] = word;
    part->positions[part->spilled] = position;
  }
  part->spilled++;
}

// Like `probe`, but false if that leads out of the part, or all around it.
PP_INLINE bool probe_part(table t, uint64_t word, int64_t *bucket, int64_t first, int64_t buckets,
                          uint32_t *matches) {
  for (int64_t step = 0; (uint64_t)(*bucket - first) < (uint64_t)buckets && step < buckets;
       step++) {
    const uint64_t *held = bucket_at(t, *bucket);
    *matches = slots_holding(held, word);
    if (__builtin_expect(held[PP_BUCKET_SLOTS - 1] == t.vacant, 1) || *matches)
      return true;
    *bucket = pp_next_bucket(*bucket, t.buckets);
  }
  return false;
}

PP_INLINE void insert_as(bool has_positions, const pp_set *set, const uint64_t *words,
                         const int64_t *rows, int64_t count, pp_set_part *part) {
  const table t = table_of(set);
  const int64_t first = part->first_bucket, buckets = part->buckets;
  int64_t *positions = set->positions.data;
  int64_t homes[PP_BATCH + LOOK_AHEAD], added = 0;
  hash_batch(t, words, count, homes);
  for (int64_t i = 0; i < count; i++) {
    __builtin_prefetch(bucket_at(t, homes[i + LOOK_AHEAD]), 1);
    if (has_positions)
      __builtin_prefetch(positions + homes[i + LOOK_AHEAD] * PP_BUCKET_SLOTS, 1);
    const uint64_t word = words[i];
    int64_t bucket = homes[i];
    uint32_t matches;
    if (__builtin_expect(word == t.vacant, 0)) {
      part->outcome.met_vacant = true;
    } else if (!probe_part(t, word, &bucket, first, buckets, &matches)) {
      spill(part, word, has_positions ? rows[i] : 0);
    } else if (!matches) {
      const int64_t slot =
          bucket * PP_BUCKET_SLOTS + __builtin_ctz(slots_holding(bucket_at(t, bucket), t.vacant));
      t.words[slot] = word;
      if (has_positions)
        positions[slot] = rows[i];
      added++;
    }
  }
  part->outcome.distinct += added;
}

static void insert(const pp_set *set, const uint64_t *words, const int64_t *rows, int64_t count,
                   pp_set_part *part) {
  if (set->positions.data)
    insert_as(true, set, words, rows, count, part);
  else
    insert_as(false, set, words, rows, count, part);
}

PP_INLINE uint8_t holds(table t, uint64_t word, int64_t bucket, pp_search_counts *counts) {
  return (probe(t, word, &bucket, counts) != 0) & (word != t.vacant);
}

static void contains(const pp_set *set, const uint64_t *words, int64_t count, uint8_t *found,
                     pp_search_counts *counts) {
  const table t = table_of(set);
  if (t.buckets < PREFETCH_FROM_BUCKETS && !counts) {
    for (int64_t i = 0; i < count; i++)
      found[i] = holds(t, words[i], pp_home_bucket(words[i], t.seed, t.buckets), NULL);
    return;
  }
  int64_t homes[PP_BATCH + LOOK_AHEAD];
  hash_batch(t, words, count, homes);
  for (int64_t i = 0; i < count; i++) {
    __builtin_prefetch(bucket_at(t, homes[i + LOOK_AHEAD]));
    found[i] = holds(t, words[i], homes[i], counts);
  }
}

PP_INLINE void find_as(int width, const pp_set *set, const uint64_t *words, int64_t count, int base,
                       void *out) {
  const table t = table_of(set);
  const int64_t *positions = set->positions.data;
  int64_t homes[PP_BATCH + LOOK_AHEAD];
  hash_batch(t, words, count, homes);
  for (int64_t i = 0; i < count; i++) {
    __builtin_prefetch(bucket_at(t, homes[i + LOOK_AHEAD]));
    __builtin_prefetch(positions + homes[i + LOOK_AHEAD] * PP_BUCKET_SLOTS);
    // The next batch, which hashing would otherwise wait for.
    pp_prefetch_line(words + i, sizeof(pp_batch));
    int64_t bucket = homes[i];
    uint32_t matches = words[i] == t.vacant ? 0 : probe(t, words[i], &bucket, NULL);
    int slot = __builtin_ctz(matches | 1U << (PP_BUCKET_SLOTS - 1));
    int64_t missing = ((int64_t)matches - 1) >> 63; // a mask
    pp_store_bits(width, out, i,
                  (uint64_t)((positions[bucket * PP_BUCKET_SLOTS + slot] | missing) + base));
  }
}

static void find(const pp_set *set, const uint64_t *words, int64_t count, int base, int width,
                 void *out) {
  if (width == 4)
    find_as(4, set, words, count, base, out);
  else
    find_as(8, set, words, count, base, out);
}

PP_INLINE void find_perfectly_as(int width, const pp_perfect_hash *hash, const uint64_t *words,
                                 int64_t count, int base, void *out) {
  const uint64_t multiplier = hash->multiplier;
  for (int64_t i = 0; i < count; i++) {
    int64_t entry = hash->entries[pp_perfect_slot(words[i], multiplier)];
    int64_t missing = -(int64_t)(hash->words[entry] != words[i]); // a mask
    pp_store_bits(width, out, i, (uint64_t)((hash->positions[entry] | missing) + base));
  }
}

static void find_perfectly(const pp_perfect_hash *hash, const uint64_t *words, int64_t count,
                           int base, int width, void *out) {
  if (width == 4)
    find_perfectly_as(4, hash, words, count, base, out);
  else
    find_perfectly_as(8, hash, words, count, base, out);
}

static int64_t scan(const uint64_t *keys, int64_t count, uint64_t word) {
  int64_t at = 0;
  for (; at + PP_BUCKET_SLOTS <= count; at += PP_BUCKET_SLOTS) {
    uint32_t matches = slots_holding(keys + at, word);
    if (matches)
      return at + __builtin_ctz(matches);
  }
  while (at < count && keys[at] != word)
    at++;
  return at;
}

static void widen_extent(const uint64_t *words, int64_t count, int64_t extent[2]) {
  int64_t least = extent[0], greatest = extent[1];
  for (int64_t at = 0; at < count; at++) {
    least = pp_min(least, (int64_t)words[at]);
    greatest = pp_max(greatest, (int64_t)words[at]);
  }
  extent[0] = least;
  extent[1] = greatest;
}

static void contains_bytes(const uint8_t *answers, const uint8_t *bytes, int64_t count,
                           uint8_t *found) {
  pp_byte_set set = {0};
  for (int byte = 0; byte < 256; byte++)
    if (answers[byte])
      pp_add_to_byte_set(&set, (uint8_t)byte);
  int64_t at = 0;
  for (; at + PP_VECTOR_BYTES <= count; at += PP_VECTOR_BYTES) {
    pp_prefetch_ahead(bytes + at, 1);
    *(pp_bytes *)(found + at) = pp_bytes_in_set(&set, *(const pp_bytes *)(bytes + at)) & 1;
  }
  for (; at < count; at++)
    found[at] = answers[bytes[at]];
}

const pp_set_kernels PP_KERNEL(set) = {insert, contains,     find,          find_perfectly,
                                       scan,   widen_extent, contains_bytes};
