// Rows are counted and folded into their bins by atomics, where the order of those has no say.
// They are collected by a radix sort of just the bits that a bin has.
#include "cuda/backend.cuh"
#include "cuda/dispatch.cuh"
#include "cuda/invalid.cuh"
#include "cuda/launch.cuh"
#include "gather/cuda.cuh"
#include "sort/cuda_radix.cuh"

namespace parprim {
namespace {

using word = unsigned long long; // what CUDA's atomics take

constexpr word TOP_BIT = word{1} << 63, NAN_TOTAL = ~word{0};
constexpr int64_t MOST_SHARED_BINS = 2048;

// A total starts at 0. That of a min, a max or a row is a word that is greatest for the extreme.
struct folder {
  pp_bin_op op;
  pp_dtype dtype;
  const void *values;
  bool skips_nans = false;

  __device__ word flip() const {
    return op == PP_BIN_MIN || op == PP_BIN_FIRST_ROW ? ~word{0} : 0;
  }

  __device__ word take(int64_t at) const {
    if (op == PP_BIN_COUNT)
      return 0;
    if (pp_gives_rows(op))
      return at ^ flip();
    const pp_partial value = pp_load_partial(dtype, values, at);
    if (op == PP_BIN_SUM)
      return value.bits;
    if (!pp_is_float(dtype))
      return value.bits ^ (dtype == PP_UINT64 ? 0 : TOP_BIT) ^ flip();
    const word ascending = value.bits & TOP_BIT ? ~value.bits : value.bits ^ TOP_BIT;
    return isnan(value.real) ? NAN_TOTAL : ascending ^ flip();
  }

  __device__ pp_partial give(word total) const {
    if (op == PP_BIN_SUM)
      return pp_integer_partial(total);
    const word ascending = total ^ flip();
    if (pp_gives_rows(op))
      return pp_integer_partial(ascending);
    if (!pp_is_float(dtype))
      return pp_integer_partial(ascending ^ (dtype == PP_UINT64 ? 0 : TOP_BIT));
    if (total == NAN_TOTAL)
      return pp_real_partial(NAN);
    return pp_integer_partial(ascending & TOP_BIT ? ascending ^ TOP_BIT : ~ascending);
  }

  __device__ word combine(word a, word b) const {
    return op == PP_BIN_SUM ? a + b : max(a, b);
  }
};

template <typename Count>
struct tallies {
  Count *counts;
  word *totals; // unused for a count

  __device__ void add(pp_bin_op op, int64_t bin, Count count, word total) const {
    if (count == 0)
      return;
    atomicAdd(counts + bin, count);
    if (op == PP_BIN_SUM)
      atomicAdd(totals + bin, total);
    else if (op != PP_BIN_COUNT)
      atomicMax(totals + bin, total);
  }
};

// A thread holds on to a bin while its rows stay in it, so that one common key is no bottleneck.
template <typename Count>
__device__ void fold_rows(position_reader codes, int64_t rows, folder fold, tallies<Count> into,
                          invalid_flag invalid) {
  int64_t bin = 0;
  Count count = 0;
  word total = 0;
  for (int64_t at : grid_indices(rows)) {
    const int64_t position = codes.position(at);
    if (!codes.allows(position))
      return invalid.note(at);
    if (fold.skips_nans && isnan(pp_load_partial(fold.dtype, fold.values, at).real))
      continue;
    if (position - codes.addressing.base != bin) {
      into.add(fold.op, bin, count, total);
      bin = position - codes.addressing.base;
      count = total = 0;
    }
    count++;
    total = fold.combine(total, fold.take(at));
  }
  into.add(fold.op, bin, count, total);
}

__global__ void fold_in_global_memory(position_reader codes, int64_t rows, folder fold,
                                      tallies<word> all, invalid_flag invalid) {
  fold_rows(codes, rows, fold, all, invalid);
}

// A block gets fewer than 2^32 rows.
__global__ void fold_in_shared_memory(position_reader codes, int64_t rows, folder fold,
                                      tallies<word> all, invalid_flag invalid) {
  extern __shared__ word totals[];
  const int bins = codes.addressing.rows;
  const tallies<uint32_t> own = {reinterpret_cast<uint32_t *>(totals + bins), totals};
  for (int bin = threadIdx.x; bin < bins; bin += blockDim.x)
    own.totals[bin] = own.counts[bin] = 0;
  __syncthreads();
  fold_rows(codes, rows, fold, own, invalid);
  __syncthreads();
  for (int bin = threadIdx.x; bin < bins; bin += blockDim.x)
    all.add(fold.op, bin, own.counts[bin], own.totals[bin]);
}

// `all` has been cleared.
pp_status tally(const pp_bin_codes *bins, folder fold, tallies<word> all, int64_t *invalid,
                pp_error *error) {
  const int64_t rows = bins->codes->length, count = bins->addressing.rows;
  const bool is_shared = count <= MOST_SHARED_BINS;
  // Few blocks, as each may end by adding all its bins to the totals.
  const grid shape = {pp_max(pp_min(grid_for(rows).blocks, 8 * current_device().multiprocessors),
                             pp_divide_up(rows, INT32_MAX)),
                      BLOCK_THREADS, is_shared ? count * (sizeof(word) + sizeof(uint32_t)) : 0};
  return find_invalid(invalid, error, [&](invalid_flag flag) {
    return launch(is_shared ? fold_in_shared_memory : fold_in_global_memory, shape, error,
                  position_reader(bins->codes, &bins->addressing), rows, fold, all, flag);
  });
}

__global__ void write_folds(folder fold, tallies<word> all, pp_partial empty, pp_array out) {
  for (int64_t bin : grid_indices(out.length)) {
    const bool has_total = fold.op == PP_BIN_SUM || all.counts[bin] > 0;
    pp_store_partial(out.dtype, out.data, bin, has_total ? fold.give(all.totals[bin]) : empty);
  }
}

// A word has a row's index below its bin, or below as many of the bin's bits as there is room for.
// After the lowest bits, `words` holds the order so far.
__global__ void pack_bins(position_reader codes, int64_t rows, int low_bit, int index_bits,
                          uint64_t *words) {
  for (int64_t place : grid_indices(rows)) {
    const int64_t index = low_bit ? words[place] & ((uint64_t{1} << index_bits) - 1) : place;
    words[place] = static_cast<uint64_t>(codes.row(index)) >> low_bit << index_bits | index;
  }
}

// Without values it writes positions.
__global__ void write_rows(const uint64_t *words, int index_bits, const void *values, int base,
                           pp_array out) {
  const int width = pp_width(out.dtype);
  for (int64_t place : grid_indices(out.length)) {
    const int64_t index = words[place] & ((uint64_t{1} << index_bits) - 1);
    pp_store_bits(width, out.data, place,
                  values ? pp_load_bits(width, values, index) : index + base);
  }
}

pp_status clear(const pp_array *array, pp_error *error) {
  return to_status(cudaMemsetAsync(array->data, 0, pp_array_bytes(array)), error);
}

} // namespace

pp_status fold_bins(const pp_bin_codes *bins, const pp_bin_fold *fold, const pp_array *out,
                    const pp_array *counts, bool *is_declined, int64_t *invalid, pp_error *error) {
  const folder how = {fold->op, fold->values ? fold->values->dtype : PP_INT64,
                      data_of<const void>(fold->values), fold->skips_nans};
  *invalid = PP_ALL_VALID;
  // Atomics would round differently from run to run.
  *is_declined = how.op == PP_BIN_MEAN || (how.op == PP_BIN_SUM && pp_is_float(how.dtype));
  if (*is_declined)
    return PP_OK;
  scratch<word> totals;
  if (out)
    PP_TRY(totals.allocate_filled(out->length, 0, error));
  const tallies<word> all = {data_of<word>(counts), totals.get()};
  PP_TRY(clear(counts, error));
  PP_TRY(tally(bins, how, all, invalid, error));
  if (!out || *invalid != PP_ALL_VALID)
    return PP_OK;
  return launch(write_folds, grid_for(out->length), error, how, all,
                pp_gives_rows(how.op) ? pp_integer_partial(UINT64_MAX) : fold->empty, *out);
}

pp_status distribute(const pp_bin_codes *bins, const pp_array *values, const pp_array *out,
                     const pp_array *offsets, int64_t *invalid, pp_error *error) {
  PP_TRY(clear(offsets, error));
  PP_TRY(tally(bins, {PP_BIN_COUNT, PP_INT64, nullptr}, {data_of<word>(offsets) + 1, nullptr},
               invalid, error));
  const int64_t rows = out->length;
  if (rows == 0 || *invalid != PP_ALL_VALID)
    return PP_OK;
  pp_scanning running_sum = {};
  running_sum.op = PP_FOLD_SUM;
  PP_TRY(scan(&running_sum, offsets, {}, offsets, error));

  const int index_bits = pp_bits_for(rows), bin_bits = pp_bits_for((bins->addressing.rows - 1) | 1);
  word_sorter<uint64_t> sorter;
  PP_TRY(sorter.allocate(rows, error));
  for (int low_bit = 0; low_bit < bin_bits; low_bit += 64 - index_bits) {
    PP_TRY(launch(pack_bins, grid_for(rows), error, position_reader(bins->codes, &bins->addressing),
                  rows, low_bit, index_bits, sorter.words()));
    PP_TRY(sorter.sort(index_bits, pp_min(bin_bits - low_bit, 64 - index_bits), error));
  }
  return launch(write_rows, grid_for(rows), error, sorter.words(), index_bits,
                data_of<const void>(values), bins->addressing.base, *out);
}

} // namespace parprim
