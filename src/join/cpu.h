#ifndef PP_JOIN_CPU_H
#define PP_JOIN_CPU_H

#include "cpu/threading.h"
#include "join/join.h"

typedef struct {
  const pp_array *codes, *values, *out;
  pp_key_span span;
} pp_extension_job;

typedef struct {
  pp_joining joining;
  const pp_array *tiles; // their counts, or their starts
  const pp_array *i, *j;
} pp_matching_job;

// Their ranges are of rows, of tiles and of pairs.
typedef struct {
  pp_range_task extend_codes, count_matches, write_matches;
} pp_join_kernels;

#endif
