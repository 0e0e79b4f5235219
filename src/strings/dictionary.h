// Tells equal strings by their bytes: a string's code is the index of the first key that equals it.
#ifndef PP_STRINGS_DICTIONARY_H
#define PP_STRINGS_DICTIONARY_H

#include "core/common.h"

typedef struct {
  uint32_t hash;
  int32_t code; // negative while the slot is free
} pp_dictionary_slot;

// It borrows its memory, and the keys' bytes. There are fewer than 2^31 keys.
typedef struct {
  const pp_byte_string *keys;
  int64_t key_count;
  pp_dictionary_slot *slots;
} pp_dictionary;

static inline int64_t pp_dictionary_slots(int64_t key_count) {
  return 2 * key_count + 1;
}

// Fills the slots, and gives each key its code.
void pp_index_keys(pp_dictionary dictionary, int64_t *codes);

// A string that equals no key gets -1.
void pp_look_up_strings(pp_dictionary dictionary, const pp_byte_string *strings, int64_t count,
                        int64_t *codes);

#endif
