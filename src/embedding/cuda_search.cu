// A group of queries goes through the rows in stretches that grow. For each stretch, the filter
// adds the rows that pass to their queries' lists, those are scored, and each list is cut to its k
// best, which tightens its filter. A list has room for a whole stretch, so the host never waits.
#include "cuda/backend.cuh"
#include "cuda/dispatch.cuh"
#include "embedding/cuda_filter.cuh"

namespace parprim {
namespace {

constexpr int64_t MOST_IN_GROUP = 1024;

// The matches in all of a group's lists, unless k is so large that one list needs more.
constexpr int64_t LIST_BUDGET = 1 << 23;

// Every row of the first stretch is scored, and then about k times the growth of each next one.
constexpr int64_t FIRST_STRETCH = 128;
constexpr int64_t GROWTH_FOR_FEW = 31, GROWTH_FOR_MANY = 3;

constexpr int DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS;
constexpr int CUTTING_THREADS = 512;

struct score_sums {
  double terms, squares; // the latter of the second vector
};

// A team's members are the lanes. `values_at(column)` gives the two vectors' values.
template <typename Values>
__device__ score_sums add_terms(int64_t dim, pp_search_metric metric, Values values_at) {
  const team crew = {PP_SCORE_LANES};
  const int64_t in_lanes = dim - dim % PP_SCORE_LANES;
  score_sums sums = {};
  auto add = [&](int64_t column) {
    const float2 values = values_at(column);
    sums.terms += pp_score_term(metric == PP_METRIC_L2, values.x, values.y);
    if (metric == PP_METRIC_COSINE)
      sums.squares += pp_score_term(false, values.y, values.y);
  };
#pragma unroll 4
  for (int64_t column = crew.member(); column < in_lanes; column += PP_SCORE_LANES)
    add(column);
  sums = crew.reduce(sums, [](score_sums a, score_sums b) {
    return score_sums{a.terms + b.terms, a.squares + b.squares};
  });
#pragma unroll 1
  for (int64_t column = in_lanes; column < dim; column++)
    add(column);
  return sums;
}

// A team takes one query, or one of the zeros that fill the last tile.
__global__ void scale_queries(search_group group) {
  const team crew = {PP_SCORE_LANES};
  const int64_t dim = group.table.row.dim;
  for (int64_t query : crew.jobs(group.padded_count)) {
    const bool is_real = query < group.count;
    const float *from = group.queries + query * dim;
    const double square = add_terms(is_real ? dim : 0, PP_METRIC_DOT, [&](int64_t column) {
                            return float2{from[column], from[column]};
                          }).terms;
    const double scale = pp_filter_scale(group.metric, square);
    for (int64_t column : strided{crew.member(), crew.size, dim})
      group.scaled[column * group.padded_count + query] =
          is_real ? static_cast<float>(from[column] * scale) : 0;
    if (is_real && crew.member() == 0)
      group.states[query] = {square, 0, NAN};
  }
}

// Turns the places that follow a list's `kept` matches into matches. Teams take turns at queries.
__global__ void score_rows(search_group group, int64_t kept, int64_t teams_per_query) {
  const team crew = {PP_SCORE_LANES};
  const pp_row_shape &shape = group.table.row;
  for (int64_t job : crew.jobs(group.count * teams_per_query)) {
    const int64_t query = job % group.count;
    const query_state state = group.states[query];
    const float *values = group.queries + query * shape.dim;
    int64_t *fresh = group.list_of(query) + kept;
    for (int64_t nth : strided{job / group.count, teams_per_query, state.passed}) {
      const int64_t place = fresh[nth];
      const uint8_t *row = group.row_at(place);
      const pp_scaling scaling = pp_load_scaling(&shape, row);
      const score_sums sums = add_terms(shape.dim, group.metric, [&](int64_t column) {
        return float2{values[column], pp_decode(pp_is_quantised(shape.format), scaling,
                                                pp_load_stored(&shape, row, column))};
      });
      const float score = pp_finish_score(group.metric, sums.terms, state.square, sums.squares);
      if (crew.member() == 0)
        fresh[nth] = pp_match_of(group.metric, score, place);
    }
  }
}

// Ascends as the matches do.
__device__ uint64_t unsigned_match(int64_t match) {
  return static_cast<uint64_t>(match) ^ uint64_t { 1 } << 63;
}

// A block's radix selection among more than `k` distinct matches: a bound that just `k` are within.
__device__ uint64_t bound_of_best(const int64_t *matches, int64_t count, int64_t k) {
  constexpr int PER_LANE = DIGITS / WARP_THREADS;
  __shared__ unsigned tallies[DIGITS];
  __shared__ int64_t chosen_digit, below_chosen;
  uint64_t low = 0;
  for (int shift = 64 - DIGIT_BITS;; shift -= DIGIT_BITS) {
    if (threadIdx.x < DIGITS)
      tallies[threadIdx.x] = 0;
    __syncthreads();
#pragma unroll 4
    for (int64_t at = threadIdx.x; at < count; at += CUTTING_THREADS) {
      const uint64_t digit = (unsigned_match(matches[at]) ^ low) >> shift;
      if (digit < DIGITS)
        atomicAdd(tallies + digit, 1);
    }
    __syncthreads();
    if (threadIdx.x < WARP_THREADS) {
      const int first = threadIdx.x * PER_LANE;
      unsigned own = 0;
      for (int digit = first; digit < first + PER_LANE; digit++)
        own += tallies[digit];
      unsigned through = own;
      for (int distance = 1; distance < WARP_THREADS; distance *= 2) {
        const unsigned earlier = __shfl_up_sync(WHOLE_WARP, through, distance);
        through += static_cast<int>(threadIdx.x) >= distance ? earlier : 0;
      }
      int64_t below = through - own;
      if (below < k && k <= through) {
        int digit = first;
        for (; below + tallies[digit] < k; digit++)
          below += tallies[digit];
        chosen_digit = digit;
        below_chosen = below;
      }
    }
    __syncthreads();
    low |= static_cast<uint64_t>(chosen_digit) << shift;
    k -= below_chosen;
    if (tallies[chosen_digit] == k)
      return low | ((uint64_t{1} << shift) - 1);
    __syncthreads();
  }
}

// A block takes one list, and leaves its `k` best at its front and in `best`, in any order.
__global__ void __launch_bounds__(CUTTING_THREADS)
    keep_best(search_group group, int64_t kept, int64_t k, int64_t *best) {
  __shared__ unsigned taken;
  __shared__ int worst; // of the ordinals: atomics on 64 bits of shared memory are slow
  query_state &state = group.states[blockIdx.x];
  int64_t *list = group.list_of(blockIdx.x);
  best += blockIdx.x * k;
  const int64_t count = kept + state.passed;
  if (count == kept)
    return;
  if (threadIdx.x == 0) {
    taken = 0;
    worst = INT32_MIN;
  }
  const uint64_t bound = count > k ? bound_of_best(list, count, k) : UINT64_MAX;
  __syncthreads();
  int64_t own_worst = INT64_MIN;
  for (int64_t at : strided{threadIdx.x, CUTTING_THREADS, count}) {
    const int64_t match = list[at];
    if (unsigned_match(match) <= bound) {
      best[atomicAdd(&taken, 1)] = match;
      own_worst = pp_max(own_worst, match);
    }
  }
  if (own_worst > INT64_MIN)
    atomicMax(&worst, static_cast<int>(own_worst >> PP_PLACE_BITS));
  __syncthreads();
  for (int64_t at : strided{threadIdx.x, CUTTING_THREADS, k})
    list[at] = best[at];
  if (threadIdx.x == 0) {
    const float score = pp_score_of(group.metric, worst * PP_PLACES);
    state = {state.square, 0, pp_filter_limit(group.metric, group.slack, state.square, score)};
  }
}

__global__ void write_results(search_group group, const int64_t *sorted, int64_t count, int base,
                              float *scores, void *positions, int width) {
  for (int64_t at : grid_indices(count)) {
    scores[at] = pp_score_of(group.metric, sorted[at]);
    pp_store_bits(width, positions, at,
                  pp_searched_row(group.allowed, pp_place_of(sorted[at])) + base);
  }
}

// Leaves each query's `k` best in `best`.
pp_status find_best(const pp_nearest &search, const search_group &group, int64_t *best,
                    pp_error *error) {
  const team crew = {PP_SCORE_LANES};
  const int64_t k = search.k;
  const int64_t growth = group.count * k <= MOST_IN_GROUP ? GROWTH_FOR_FEW : GROWTH_FOR_MANY;
  const int64_t resident_teams = current_device().multiprocessors * 2048 / crew.size;
  PP_TRY(launch(scale_queries, crew.grid_of(group.padded_count), error, group));
  for (int64_t begin = 0, kept = 0; begin < search.row_count; kept = k) {
    const int64_t wanted = begin ? begin * growth : pp_max(k, FIRST_STRETCH);
    const int64_t length = pp_min(pp_min(wanted, group.capacity - kept), search.row_count - begin);
    PP_TRY(filter_rows(group, {begin, begin + length, kept}, error));
    const int64_t teams = pp_min(length, pp_divide_up(resident_teams, group.count));
    PP_TRY(launch(score_rows, crew.grid_of(group.count * teams), error, group, kept, teams));
    PP_TRY(launch(keep_best, {group.count, CUTTING_THREADS}, error, group, kept, k, best));
    begin += length;
  }
  return PP_OK;
}

} // namespace

pp_status embedding_search(const pp_nearest *search, const pp_array *scores,
                           const pp_array *positions, pp_error *error) {
  const int64_t k = search->k, dim = search->table->row.dim;
  const int64_t shortest_list = pp_min(search->row_count, 4 * k);
  const int64_t group_size =
      pp_min(search->query_count, pp_min(MOST_IN_GROUP, pp_max(1, LIST_BUDGET / shortest_list)));
  const int64_t capacity =
      pp_min(search->row_count, pp_max(shortest_list, LIST_BUDGET / group_size));
  scratch<float> scaled;
  scratch<query_state> states;
  scratch<int64_t> lists, best;
  PP_TRY(scaled.allocate(padded_queries(group_size) * dim, error));
  PP_TRY(states.allocate(group_size, error));
  PP_TRY(lists.allocate(group_size * capacity, error));
  PP_TRY(best.allocate(group_size * k, error));
  for (int64_t first = 0; first < search->query_count; first += group_size) {
    const int64_t count = pp_min(group_size, search->query_count - first);
    const search_group group = {.table = *search->table,
                                .allowed = search->allowed,
                                .metric = search->metric,
                                .slack = pp_filter_slack(dim),
                                .queries = search->queries + first * dim,
                                .count = count,
                                .padded_count = padded_queries(count),
                                .scaled = scaled.get(),
                                .states = states.get(),
                                .lists = lists.get(),
                                .capacity = capacity};
    PP_TRY(find_best(*search, group, best.get(), error));
    const pp_array found = pp_borrow(best.get(), count * k, PP_INT64, scores->device);
    const pp_array sorted = pp_borrow(lists.get(), found.length, PP_INT64, scores->device);
    const pp_sorting sorting = {pp_plan_ordering(PP_INT64, false), &found, {nullptr, k}, 0};
    PP_TRY(sort(&sorting, &sorted, error));
    PP_TRY(launch(write_results, grid_for(found.length), error, group, lists.get(), found.length,
                  search->base, data_of<float>(scores) + first * k,
                  pp_array_at(positions, first * k), pp_width(positions->dtype)));
  }
  return PP_OK;
}

} // namespace parprim
