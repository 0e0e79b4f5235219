// The filter of a search: see embedding/search.h.
#pragma once

#include "cuda/team.cuh"
#include "embedding/search.h"

namespace parprim {

struct query_state {
  double square;  // of its length
  int64_t passed; // rows of this stretch
  float limit;
};

// The queries that go through the rows together.
struct search_group {
  pp_table table;
  const int64_t *allowed;
  pp_search_metric metric;
  float slack;
  const float *queries;
  int64_t count, padded_count;
  float *scaled; // column by column, each of `padded_count` values
  query_state *states;
  int64_t *lists;
  int64_t capacity; // of a list

  __device__ int64_t *list_of(int64_t query) const {
    return lists + query * capacity;
  }

  __device__ const uint8_t *row_at(int64_t place) const {
    return pp_row_at(&table, pp_searched_row(allowed, place));
  }
};

struct stretch {
  int64_t begin, end; // places
  int64_t kept;       // the matches that each list has already
};

// So many queries, and the zeros that the filter needs after them. It never falls as they rise.
int64_t padded_queries(int64_t count);

// Adds the places of the rows that pass to the lists, in any order.
pp_status filter_rows(const search_group &group, stretch rows, pp_error *error);

} // namespace parprim
