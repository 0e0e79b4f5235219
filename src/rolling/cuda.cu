// A thread takes a run of rows in one column. It keeps the suffixes of the first rows of a window,
// which also hold the rest of that window, and a prefix of the rows that come later. The rest comes
// from a tree of totals, so a longer window costs only a few more merges for the whole run.
#include "cuda/backend.cuh"
#include "cuda/invalid.cuh"
#include "cuda/launch.cuh"
#include "reduce/moments.h"

namespace parprim {
namespace {

// A block has few threads, as each keeps the suffixes of a whole run in shared memory.
constexpr int RUN = 16, RUN_THREADS = 64, BRANCHES = 8;

struct rolling_job {
  pp_windows windows;
  pp_array a, out;
  pp_bounds bounds;
  int64_t rows;
};

// Sums of integers, and extremes.
struct partials {
  struct state {
    pp_partial partial;
    bool is_present;
  };

  __device__ static state none() {
    return {};
  }
  __device__ static state one(const rolling_job &job, int64_t index) {
    return {pp_load_partial(job.a.dtype, job.a.data, index), true};
  }
  __device__ static state merge(const rolling_job &job, state a, state b) {
    if (!a.is_present || !b.is_present)
      return a.is_present ? a : b;
    return {pp_combine(job.windows.op, job.a.dtype, a.partial, b.partial), true};
  }
  __device__ static pp_partial result(const rolling_job &, state all) {
    return all.is_present ? all.partial : pp_real_partial(NAN);
  }
};

// Sums of floats, and means.
struct totals {
  using state = pp_total;

  __device__ static state none() {
    return pp_no_total();
  }
  __device__ static state one(const rolling_job &job, int64_t index) {
    return pp_total_of_one(pp_load_exactly(job.a.dtype, job.a.data, index));
  }
  __device__ static state merge(const rolling_job &, state a, state b) {
    return pp_merge_totals(a, b);
  }
  __device__ static pp_partial result(const rolling_job &job, state all) {
    if (job.windows.op == PP_FOLD_MEAN)
      return pp_real_partial(pp_mean_of(all));
    const double low = fabs(all.sum.high) < INFINITY ? all.sum.low : 0;
    return pp_real_partial((all.sum.high + low) / all.scale);
  }
};

struct spreads {
  using state = pp_spread;

  __device__ static state none() {
    return pp_no_spread();
  }
  __device__ static state one(const rolling_job &job, int64_t index) {
    return pp_spread_of_one(pp_load_exactly(job.a.dtype, job.a.data, index));
  }
  __device__ static state merge(const rolling_job &, state a, state b) {
    return pp_merge_spreads(a, b);
  }
  __device__ static pp_partial result(const rolling_job &job, state all) {
    return pp_real_partial(pp_variance_of(all, static_cast<double>(job.windows.ddof)));
  }
};

// `level` is the nodes of one level of the tree, or null for the data.
template <typename Monoid>
__device__ auto load(const rolling_job &job, const typename Monoid::state *level, int64_t row,
                     int64_t column) {
  const int64_t index = row * job.windows.columns + column;
  if (level)
    return level[index];
  if (job.windows.skips_nans && isnan(pp_load_partial(job.a.dtype, job.a.data, index).real))
    return Monoid::none();
  return Monoid::one(job, index);
}

template <typename Monoid>
__global__ void build_level(rolling_job job, const typename Monoid::state *below,
                            typename Monoid::state *level, int64_t count) {
  for (int64_t node : grid_indices(count)) {
    const int64_t first = node / job.windows.columns * BRANCHES;
    auto total = Monoid::none();
#pragma unroll 1
    for (int64_t row = first; row < first + BRANCHES; row++)
      total = Monoid::merge(job, total, load<Monoid>(job, below, row, node % job.windows.columns));
    level[node] = total;
  }
}

// Each level gives the rows at both ends that fill no node of the next.
template <typename Monoid>
__device__ auto total_of(const rolling_job &job, const typename Monoid::state *tree, int64_t first,
                         int64_t end, int64_t column) {
  auto total = Monoid::none();
  const typename Monoid::state *level = nullptr;
  for (int64_t rows = job.rows; first < end; rows /= BRANCHES) {
    while (first < end && (first % BRANCHES || end % BRANCHES)) {
      const int64_t row = first % BRANCHES ? first++ : --end;
      total = Monoid::merge(job, total, load<Monoid>(job, level, row, column));
    }
    level = level ? level + rows * job.windows.columns : tree;
    first /= BRANCHES;
    end /= BRANCHES;
  }
  return total;
}

template <typename Monoid>
__global__ void roll_runs(rolling_job job, const typename Monoid::state *tree, int64_t count) {
  const pp_windows windows = job.windows;
  __shared__ typename Monoid::state suffixes[RUN][RUN_THREADS];
  for (int64_t run : grid_indices(count)) {
    const int64_t column = run % windows.columns, first_row = run / windows.columns * RUN;
    auto prefix = Monoid::none();
    int64_t segment = 0, segment_end = 0, block = 0, block_end = 0, next = 0;
    for (int64_t row = first_row; row < pp_min(first_row + RUN, job.rows); row++) {
      if (row >= segment_end) {
        segment = pp_segment_holding(job.bounds, segment, job.bounds.count, row);
        segment_end = pp_segment_start(job.bounds, segment + 1);
      }
      const int64_t first =
          pp_max(windows.firsts ? windows.firsts[row] - windows.base : row - windows.before,
                 pp_segment_start(job.bounds, segment));
      const int64_t end = pp_min(row + windows.after + 1, segment_end);
      if (first >= block_end) {
        block = first;
        block_end = pp_min(first + RUN, end);
        auto suffix = total_of<Monoid>(job, tree, block_end, end, column);
        for (int64_t at = block_end - 1; at >= block; at--)
          suffixes[at - block][threadIdx.x] = suffix =
              Monoid::merge(job, suffix, load<Monoid>(job, nullptr, at, column));
        prefix = Monoid::none();
        next = end;
      }
      for (; next < end; next++)
        prefix = Monoid::merge(job, prefix, load<Monoid>(job, nullptr, next, column));
      const auto all = Monoid::merge(job, suffixes[first - block][threadIdx.x], prefix);
      pp_store_partial(job.out.dtype, job.out.data, row * windows.columns + column,
                       Monoid::result(job, all));
    }
  }
}

template <typename Monoid>
pp_status roll(const rolling_job &job, pp_error *error) {
  const pp_windows &windows = job.windows;
  // The most rows that a thread asks the tree for.
  const int64_t rest = (windows.firsts ? job.rows : windows.before + 1 + windows.after) - RUN;
  scratch<typename Monoid::state> tree;
  if (rest >= BRANCHES)
    PP_TRY(tree.allocate(job.a.length / (BRANCHES - 1), error));
  typename Monoid::state *below = nullptr, *level = tree.get();
  for (int64_t span = BRANCHES; span <= pp_min(rest, job.rows); span *= BRANCHES) {
    const int64_t count = job.rows / span * windows.columns;
    PP_TRY(launch(build_level<Monoid>, grid_for(count), error, job, below, level, count));
    below = level;
    level += count;
  }
  const int64_t runs = pp_divide_up(job.rows, RUN) * windows.columns;
  const grid shape = {pp_min(pp_divide_up(runs, RUN_THREADS), most_striding_blocks()), RUN_THREADS};
  return launch(roll_runs<Monoid>, shape, error, job, tree.get(), runs);
}

__global__ void check_firsts(const int64_t *firsts, int64_t rows, int base, invalid_flag invalid) {
  for (int64_t row : grid_indices(rows))
    if (!pp_is_valid_first(firsts, row, base))
      return invalid.note(row);
}

} // namespace

pp_status rolling(const pp_windows *windows, const pp_array *a, pp_segments segments,
                  const pp_array *out, int64_t *invalid, pp_error *error) {
  const int64_t rows = a->length / windows->columns;
  *invalid = PP_ALL_VALID;
  if (windows->firsts)
    PP_TRY(find_invalid(invalid, error, [&](invalid_flag flag) {
      return launch(check_firsts, grid_for(rows), error, windows->firsts, rows, windows->base,
                    flag);
    }));
  if (*invalid != PP_ALL_VALID)
    return PP_OK;
  const rolling_job job = {*windows, *a, *out, pp_bounds_of(segments, rows), rows};
  if (windows->op == PP_FOLD_VARIANCE)
    return roll<spreads>(job, error);
  if (pp_fold_is_extreme(windows->op) || !pp_is_float(out->dtype))
    return roll<partials>(job, error);
  return roll<totals>(job, error);
}

} // namespace parprim
