#ifndef PP_SET_CPU_H
#define PP_SET_CPU_H

#include "array/cpu_convert.h"
#include "core/memory.h"
#include "set/set.h"

// A batch of values as words of the keys' domain.
typedef struct {
  const uint64_t *words;
  int64_t count;
  bool has_out_of_domain;
  bool is_out_of_domain[PP_BATCH]; // the domain has no such value, so its word means nothing
  pp_batch room;
} pp_word_batch;

void pp_read_words(const pp_array *values, int64_t first, int64_t end, pp_dtype domain,
                   pp_word_batch *batch);

enum { PP_MOST_PERFECT_KEYS = 255, PP_PERFECT_BITS = 15 };

// A perfect hash of a small set: no two of its keys share a slot, so a look-up compares one word.
typedef struct {
  uint64_t multiplier;
  uint64_t words[PP_MOST_PERFECT_KEYS + 1];
  int64_t positions[PP_MOST_PERFECT_KEYS + 1]; // entry 0 is for the free slots, and has -1
  uint8_t entries[1 << PP_PERFECT_BITS];       // by slot
} pp_perfect_hash;

static inline uint64_t pp_perfect_slot(uint64_t word, uint64_t multiplier) {
  return word * multiplier >> (64 - PP_PERFECT_BITS);
}

enum { PP_MOST_SPILLED = 32 };

// The buckets that one thread fills. A key that would go beyond them is *spilled*, for later.
typedef struct {
  _Alignas(PP_CACHE_LINE) int64_t first_bucket;
  int64_t buckets;
  pp_insertion outcome;
  int64_t spilled; // distinct keys; above the most if some were lost
  uint64_t words[PP_MOST_SPILLED];
  int64_t positions[PP_MOST_SPILLED];
} pp_set_part;

// Each takes up to a batch of words.
typedef struct {
  // `positions` are read only if the set has any.
  void (*insert)(const pp_set *set, const uint64_t *words, const int64_t *positions, int64_t count,
                 pp_set_part *part);
  // Adds its work to `counts` unless that is null.
  void (*contains)(const pp_set *set, const uint64_t *words, int64_t count, uint8_t *found,
                   pp_search_counts *counts);
  // Writes each word's position among the keys, or none, in `width` bytes.
  void (*find)(const pp_set *set, const uint64_t *words, int64_t count, int base, int width,
               void *out);
  void (*find_perfectly)(const pp_perfect_hash *hash, const uint64_t *words, int64_t count,
                         int base, int width, void *out);
  // Gives the index of the first key that is `word`, or `count`. Any number of keys.
  int64_t (*scan)(const uint64_t *keys, int64_t count, uint64_t word);
  // Widens the least and the greatest so far, as signed numbers.
  void (*widen_extent)(const uint64_t *words, int64_t count, int64_t extent[2]);
  // `answers` has one for each of the 256 bytes. Any number of bytes.
  void (*contains_bytes)(const uint8_t *answers, const uint8_t *bytes, int64_t count,
                         uint8_t *found);
} pp_set_kernels;

const pp_set_kernels *pp_cpu_set_kernels(void);

#endif
