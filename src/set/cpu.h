#ifndef PP_SET_CPU_H
#define PP_SET_CPU_H

#include "array/cpu_convert.h"
#include "set/set.h"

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

// Each takes up to a batch of words, and adds its work to `counts` unless that is null.
typedef struct {
  // `first` is the position of the first word among the keys.
  void (*insert)(const pp_set *set, const uint64_t *words, int64_t count, int64_t first,
                 pp_insertion *outcome, pp_search_counts *counts);
  void (*contains)(const pp_set *set, const uint64_t *words, int64_t count, uint8_t *found,
                   pp_search_counts *counts);
  // Writes each word's position among the keys, or none, in `width` bytes.
  void (*find)(const pp_set *set, const uint64_t *words, int64_t count, int base, int width,
               void *out);
  void (*find_perfectly)(const pp_perfect_hash *hash, const uint64_t *words, int64_t count,
                         int base, int width, void *out);
  // Gives the index of the first key that is `word`, or `count`. Any number of keys.
  int64_t (*scan)(const uint64_t *keys, int64_t count, uint64_t word);
  // `answers` has one for each of the 256 bytes. Any number of bytes.
  void (*contains_bytes)(const uint8_t *answers, const uint8_t *bytes, int64_t count,
                         uint8_t *found);
} pp_set_kernels;

#endif
