// What both ways of voting share.
#pragma once

#include "cuda/packet.cuh"
#include "subgroup/subgroup.h"

namespace parprim {

template <typename Word>
struct voting {
  pp_vote vote;
  int ballot_words; // of the size asked for, which `vote` may have cut to a work group's
  pp_dtype dtype;
  const Word *values;
  const uint8_t *active; // may be null
  void *out;
};

// The tests on a value's bits that votes need.
template <typename Word>
struct value_rules {
  Word magnitude, infinity;
  bool is_bool;

  __device__ explicit value_rules(pp_dtype dtype)
      : magnitude(pp_magnitude_bits(dtype)), infinity(pp_infinity_bits(dtype)),
        is_bool(sizeof(Word) == 1 && dtype == PP_BOOL) {}

  __device__ bool is_nonzero(Word value) const {
    return (value & magnitude) != 0;
  }

  // As `==` has it: the zeros are equal, and NaN is equal to nothing.
  __device__ bool are_equal(Word a, Word b) const {
    if (is_bool)
      return (a != 0) == (b != 0);
    return a == b ? (a & magnitude) <= infinity : !is_nonzero(a | b);
  }

  template <pp_vote_kind KIND>
  __device__ bool agrees(Word value, Word leading) const {
    return KIND == PP_ALL_EQUAL ? are_equal(value, leading) : is_nonzero(value);
  }
};

template <typename Word>
__device__ Word broadcast(unsigned lanes, Word value, int from_lane) {
  using carrier = std::conditional_t<sizeof(Word) == 8, unsigned long long, unsigned>;
  return static_cast<Word>(__shfl_sync(lanes, carrier{value}, from_lane));
}

} // namespace parprim
