// Open addressing with linear probing. A batch is hashed first, so that its slots can be
// prefetched.
#include "strings/dictionary.h"

#include <string.h>

#include "set/ops.h"

enum { BATCH = 32 };

static uint64_t mix(uint64_t a, uint64_t b) {
  return a * b ^ pp_multiply_high(a, b);
}

static uint64_t load(const char *bytes, size_t count) {
  uint64_t word = 0;
  memcpy(&word, bytes, count);
  return word;
}

// The last 8 bytes, or all of a shorter string in loads that may overlap.
static uint64_t last_word(pp_byte_string string) {
  const char *end = string.bytes + string.length;
  if (string.length >= 8)
    return load(end - 8, 8);
  if (string.length >= 4)
    return load(string.bytes, 4) << 32 | load(end - 4, 4);
  if (string.length == 0)
    return 0;
  return load(string.bytes, 1) << 16 | load(string.bytes + string.length / 2, 1) << 8 |
         load(end - 1, 1);
}

// Both sides of each product are masked by a secret, so no chosen bytes can make it 0.
static uint64_t hash_of(pp_byte_string string, uint64_t seed) {
  uint64_t hash = pp_hash(string.length, seed);
  for (size_t at = 0; at + 8 < string.length; at += 8)
    hash = mix(load(string.bytes + at, 8) ^ seed, hash);
  return pp_hash(mix(last_word(string) ^ seed, hash), seed);
}

static bool are_equal(pp_byte_string a, pp_byte_string b) {
  return a.length == b.length && (a.bytes == b.bytes || memcmp(a.bytes, b.bytes, a.length) == 0);
}

static void encode(pp_dictionary dictionary, const pp_byte_string *strings, int64_t count,
                   bool inserts, int64_t *codes) {
  uint64_t seed = pp_hash_seed(), slot_count = (uint64_t)pp_dictionary_slots(dictionary.key_count);
  pp_dictionary_slot *slots = dictionary.slots;
  for (int64_t first = 0; first < count; first += BATCH) {
    uint64_t hashes[BATCH];
    int64_t end = pp_min(first + BATCH, count);
    for (int64_t at = first; at < end; at++) {
      hashes[at - first] = hash_of(strings[at], seed);
      __builtin_prefetch(slots + pp_multiply_high(hashes[at - first], slot_count));
    }
    for (int64_t at = first; at < end; at++) {
      uint32_t hash = (uint32_t)hashes[at - first];
      pp_dictionary_slot *slot = slots + pp_multiply_high(hashes[at - first], slot_count);
      while (slot->code >= 0 &&
             !(slot->hash == hash && are_equal(dictionary.keys[slot->code], strings[at])))
        slot = slot + 1 == slots + slot_count ? slots : slot + 1;
      if (inserts && slot->code < 0)
        *slot = (pp_dictionary_slot){hash, (int32_t)at};
      codes[at] = slot->code;
    }
  }
}

void pp_index_keys(pp_dictionary dictionary, int64_t *codes) {
  size_t slot_count = (size_t)pp_dictionary_slots(dictionary.key_count);
  memset(dictionary.slots, 0xff, slot_count * sizeof(pp_dictionary_slot));
  encode(dictionary, dictionary.keys, dictionary.key_count, true, codes);
}

void pp_look_up_strings(pp_dictionary dictionary, const pp_byte_string *strings, int64_t count,
                        int64_t *codes) {
  if (dictionary.key_count == 0)
    memset(codes, 0xff, (size_t)count * sizeof *codes);
  else
    encode(dictionary, strings, count, false, codes);
}
