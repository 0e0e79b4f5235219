// Every group's pairs by nested loops, as positions from 1.
#include "peers/work.hpp"

static void pairs(Work work) {
  int64_t *__restrict i_out = result<int64_t>(work, 0), *__restrict j_out =
                                                            result<int64_t>(work, 1);
  for (int64_t group = 0; group < work.segments; group++) {
    const int64_t last = work.offsets[group + 1];
    for (int64_t i = work.offsets[group] + 1; i < last; i++) {
      for (int64_t j = i + 1; j <= last; j++) {
        *i_out++ = i;
        *j_out++ = j;
      }
    }
  }
}

PEER(nested_pairs, pairs)
