// One binary search a thread.
#include "cuda/backend.cuh"
#include "cuda/dispatch.cuh"
#include "cuda/launch.cuh"

namespace parprim {
namespace {

// Equal for equal values, and highest for NaN.
__device__ __forceinline__ uint64_t search_key(pp_dtype dtype, uint64_t bits) {
  uint64_t magnitude = bits & pp_magnitude_bits(dtype);
  if (dtype == PP_BOOL)
    return magnitude != 0;
  return magnitude > pp_infinity_bits(dtype) ? UINT64_MAX
                                             : pp_ordinal_bits(dtype, magnitude ? bits : 0);
}

template <typename Word>
__global__ void search(pp_array sorted, pp_array values, pp_insertion_rule rule,
                       pp_search_segments segments, pp_array out) {
  for (int64_t at : grid_indices(values.length)) {
    pp_scalar value = pp_scalar_load(values.dtype, values.data, at);
    int64_t start = 0, end = sorted.length;
    if (segments.offsets) {
      const int64_t code = pp_scalar_load(segments.codes.dtype, segments.codes.data, at).integer;
      start = segments.offsets[code];
      end = segments.offsets[code + 1];
    }
    const Word *elements = static_cast<const Word *>(sorted.data) + start;
    int64_t position = with_constant_dtype<Word>(sorted.dtype, [&](pp_dtype dtype) {
      pp_needle needle = pp_needle_for(value, dtype, rule);
      uint64_t wanted = search_key(dtype, needle.element.u64);
      int64_t before = 0;
      for (int64_t left = end - start; left > 0; left /= 2) {
        int64_t step = left - left / 2;
        uint64_t key = search_key(dtype, elements[before + step - 1]);
        before += key < wanted || (key == wanted && needle.after_equals) ? step : 0;
      }
      return rule.first + (before ? start + before : 0);
    });
    pp_store_bits(pp_width(out.dtype) == 4 ? 4 : 8, out.data, at, position);
  }
}

} // namespace

pp_status searchsorted(const pp_array *sorted, const pp_array *values, pp_insertion_rule rule,
                       const pp_search_segments *segments, const pp_array *out, pp_error *error) {
  return with_word(sorted->dtype, [&]<typename Word>(Word) {
    return launch(search<Word>, grid_for(values->length), error, *sorted, *values, rule, *segments,
                  *out);
  });
}

} // namespace parprim
