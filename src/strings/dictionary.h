// Tells equal strings by their bytes. They get numbers from 0, in the order that they first come.
#ifndef PP_STRINGS_DICTIONARY_H
#define PP_STRINGS_DICTIONARY_H

#include "core/array.h"
#include "strings/pieces.h"

// Fewer than 2^31 strings: the ranges of a list or, where those are null, the pieces of a text.
typedef struct {
  const pp_byte_string *ranges;
  pp_pieces pieces;
  int64_t count;
} pp_string_source;

// It starts as zeros but for `memory`, which is a blank array. It borrows the bytes of the first of
// each string.
typedef struct {
  pp_array *memory;
  int64_t distinct, capacity, slot_count;
} pp_dictionary;

// Fills a new dictionary.
pp_status pp_number_strings(pp_dictionary *dictionary, const pp_string_source *strings,
                            int32_t *numbers, pp_error *error);

// For each number, the index of its first string.
const int32_t *pp_first_strings(const pp_dictionary *dictionary);

// Gives back the room to grow, unless there is no memory for a smaller copy.
void pp_trim_dictionary(pp_dictionary *dictionary);

// A string that is not there gets -1.
void pp_look_up_strings(const pp_dictionary *dictionary, const pp_string_source *strings,
                        int32_t *numbers);

#endif
