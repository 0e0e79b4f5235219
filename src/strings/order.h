// The order of strings, by their bytes.
#ifndef PP_STRINGS_ORDER_H
#define PP_STRINGS_ORDER_H

#include <string.h>

#include "core/common.h"

static inline bool pp_string_precedes(pp_byte_string a, pp_byte_string b, bool or_equals) {
  int order = memcmp(a.bytes, b.bytes, a.length < b.length ? a.length : b.length);
  return order != 0 ? order < 0 : a.length < b.length + or_equals;
}

// The end of the order that a caller needs: at least the `count` smallest strings, or the largest.
typedef struct {
  int64_t count;
  bool are_largest;
  bool in_any_order; // all of them, for a caller that only needs to know which are equal
} pp_wanted_strings;

#define PP_ALL_STRINGS ((pp_wanted_strings){.count = INT64_MAX})

enum { PP_STRING_ORDER_WORDS = 2 }; // of work space, for each string

// Leaves the indices of the wanted strings, and maybe of the next ones, at the start of `work` in
// ascending order, and counts them. There are fewer than 2^31 strings.
int64_t pp_order_strings(const pp_byte_string *strings, int64_t count, pp_wanted_strings wanted,
                         int64_t *work);

#endif
