// What sort, argsort, topk and merge share.
#pragma once

#include "cuda/backend.cuh"
#include "cuda/dispatch.cuh"
#include "cuda/launch.cuh"
#include "sort/cuda_radix.cuh"

namespace parprim {

// An element's ordinal (see sort/sort.h), moved up so that it is unsigned.
template <typename Word>
__device__ __forceinline__ Word unsigned_ordinal(const pp_ordering &ordering, Word element) {
  int64_t ordinal = pp_ordinal_of(&ordering, static_cast<std::make_signed_t<Word>>(element));
  return static_cast<Word>(ordinal ^ ~ordering.magnitude);
}

// A bool is written as 0 or 1, whatever its byte was.
template <typename Word>
__device__ __forceinline__ Word canonical(const pp_ordering &ordering, Word element) {
  return sizeof(Word) == 1 && ordering.dtype == PP_BOOL ? element != 0 : element;
}

// Ordering one takes time in the square of its length.
constexpr int LONGEST_SHORT_SEGMENT = 512;

// Writes the index of the element at each place, for values that are not empty. A segment
// longer than LONGEST_SHORT_SEGMENT would overflow shared memory.
pp_status order_short_segments(const pp_sorting &sorting, uint64_t *order, pp_error *error);

// The index of the element at each place of a stable order.
struct order_view {
  const uint64_t *words;
  uint64_t index_mask;

  __device__ int64_t operator[](int64_t place) const {
    return static_cast<int64_t>(words[place] & index_mask);
  }
};

class stable_order {
public:
  // Call it once, for values that are not empty.
  pp_status find(const pp_sorting &sorting, pp_error *error);

  order_view view() {
    return {indices.get() ? indices.get() : sorter.words(), index_mask};
  }

private:
  pp_status by_digits(const pp_sorting &sorting, pp_error *error);

  scratch<uint64_t> indices; // for short segments
  word_sorter<uint64_t> sorter;
  uint64_t index_mask = UINT64_MAX;
};

} // namespace parprim
