// A join first gives the rows of both sides *codes*, which are equal just where a left key matches
// a right one. They count from 1, and 0 marks a row that can match nothing. The right rows are
// grouped by code, and each left row is then paired with every row of its group.
#ifndef PP_JOIN_JOIN_H
#define PP_JOIN_JOIN_H

#include "core/segments.h"

enum { PP_LEFT, PP_RIGHT };

// The integers `lowest` to `lowest + count - 1`, as their bits.
typedef struct {
  uint64_t lowest, count;
} pp_key_span;

// The code of a row once it has one more column, whose value is a digit of the span's radix.
PP_SHARED int64_t pp_extended_code(int64_t code, uint64_t value, pp_key_span span) {
  uint64_t digit = value - span.lowest;
  return code != 0 && digit < span.count ? (int64_t)((uint64_t)(code - 1) * span.count + digit + 1)
                                         : 0;
}

// `order` has this many elements to spare after its end, as the CPU reads it in whole blocks.
enum { PP_PAIR_BLOCK = 8 };

typedef struct {
  pp_array codes;         // of the left rows; int32 or int64
  const int64_t *order;   // the indices of the right rows, group after group
  const int64_t *offsets; // of the groups, by code. If null, code c is right row c - 1 alone
  bool keeps_unmatched;
  int base;
} pp_joining;

// Pairs are counted for tiles of this many left rows.
PP_SHARED int64_t pp_join_tile(int device) {
  return device == PP_CPU ? 256 : 1;
}

PP_SHARED int64_t pp_code_at(const pp_array *codes, int64_t row) {
  return codes->dtype == PP_INT32 ? ((const int32_t *)codes->data)[row]
                                  : ((const int64_t *)codes->data)[row];
}

PP_SHARED int64_t pp_matches_of(const pp_joining *joining, int64_t code) {
  return joining->offsets ? joining->offsets[code + 1] - joining->offsets[code] : code != 0;
}

PP_SHARED int64_t pp_pairs_of(const pp_joining *joining, int64_t code) {
  return pp_max(pp_matches_of(joining, code), joining->keeps_unmatched);
}

// An as-of join with leading columns, of which both sides have codes. Neither side is empty.
typedef struct {
  const pp_array *codes[2], *times[2]; // by side; the times are the last column
  int64_t highest;                     // of the codes
  int base;
} pp_asof;

// What a backend does for this family, under the rules of device/backend.h.
// clang-format off
#define PP_BACKEND_join(X)                                                                         \
  /* `values` are integers or bools. Null `codes` are all 1. `out` is int32 or int64. */           \
  X(extend_codes, const pp_array *codes, const pp_array *values, pp_key_span span,                 \
    const pp_array *out)                                                                           \
  /* `counts` is int64, with an element for each tile. */                                          \
  X(count_matches, const pp_joining *joining, const pp_array *counts)                              \
  /* `starts` are the offsets that those counts make. */                                           \
  X(write_matches, const pp_joining *joining, const pp_array *starts, const pp_array *i,           \
    const pp_array *j)                                                                             \
  /* One pass through both sides. It declines unless their times ascend, and may do so anyway. */  \
  X(sweep_asof, const pp_asof *asof, const pp_array *j, bool *is_declined)
// clang-format on

#endif
