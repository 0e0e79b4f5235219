// A dictionary's table, and the loops that make a batch's first probes with no branch.
#ifndef PP_STRINGS_PROBES_H
#define PP_STRINGS_PROBES_H

#include "strings/pieces.h"

// A short string is its own key: its bytes, padded with zeros, and its length in the last byte.
typedef struct {
  uint64_t low, high;
} pp_string_key;

enum { PP_LONGEST_SHORT = sizeof(pp_string_key) - 1, PP_PROBE_BATCH = 128 };

typedef struct {
  pp_string_key *keys; // by number; that of -1 equals no other
  int32_t *firsts;
  int32_t *slots; // each holds a number, or -1
  uint32_t slot_count;
  pp_string_key secret;
} pp_string_table;

#define PP_HASH_MIXER 0x9e3779b1U

static inline uint32_t pp_home_of_hash(uint64_t hash, uint32_t slot_count) {
  const uint32_t mixed = ((uint32_t)hash ^ (uint32_t)(hash >> 32)) * PP_HASH_MIXER;
  return (uint32_t)((uint64_t)mixed * slot_count >> 32);
}

// The NH hash of UMAC, whose products fit a vector's lanes. No chosen keys are likely to collide.
static inline uint64_t pp_hash_of_short(pp_string_key key, pp_string_key secret) {
  const uint64_t low = key.low + secret.low, high = key.high + secret.high;
  return (uint64_t)(uint32_t)low * (uint32_t)(high >> 32) +
         (uint64_t)(uint32_t)high * (uint32_t)(low >> 32);
}

typedef struct {
  uint64_t lows[PP_PROBE_BATCH], highs[PP_PROBE_BATCH]; // of the keys
  uint64_t homes[PP_PROBE_BATCH];
  uint32_t left[PP_PROBE_BATCH]; // the places of the strings that a loop leaves to its caller
} pp_probes;

static inline pp_string_key pp_probed_key(const pp_probes *batch, int64_t at) {
  return (pp_string_key){batch->lows[at], batch->highs[at]};
}

// Each gives the count of those that it leaves.
typedef struct {
  // Leaves the long pieces, and those at the text's end. The text is at least as long as a key, and
  // has the usual start bits.
  int (*make_keys)(const pp_string_table *table, const pp_pieces *pieces, int64_t first, int count,
                   pp_probes *batch);
  // Numbers the strings that are short and in their home slots.
  int (*probe_homes)(const pp_string_table *table, int count, pp_probes *batch, int32_t *numbers);
} pp_probe_kernels;

#endif
