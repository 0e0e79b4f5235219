#ifndef PP_SET_CPU_H
#define PP_SET_CPU_H

#include "array/cpu_convert.h"
#include "set/set.h"

// Each takes up to a batch of words, and adds its work to `counts` unless that is null.
typedef struct {
  // `first` is the position of the first word among the keys.
  void (*insert)(const pp_set *set, const uint64_t *words, int64_t count, int64_t first,
                 pp_insertion *outcome, pp_search_counts *counts);
  void (*contains)(const pp_set *set, const uint64_t *words, int64_t count, uint8_t *found,
                   pp_search_counts *counts);
  // Gives each word's position among the keys, or -1.
  void (*find)(const pp_set *set, const uint64_t *words, int64_t count, int64_t *positions);
  // Gives the index of the first key that is `word`, or `count`. Any number of keys.
  int64_t (*scan)(const uint64_t *keys, int64_t count, uint64_t word);
} pp_set_kernels;

#endif
