// CUB's stable radix sort, compiled once for each type of key.
#pragma once

#include <cub/util_type.cuh>

#include "cuda/memory.cuh"

namespace parprim {

// For uint32_t, int32_t, uint64_t, float and double. `from` and `to` do not overlap.
// CUB holds the zeros equal, but puts a NaN first if its sign bit is set.
template <typename Key>
pp_status radix_sort(const Key *from, Key *to, int64_t count, pp_error *error);

// Words that are sorted by some of their bits, while the others ride along.
// For uint32_t and uint64_t.
template <typename Word>
class word_sorter {
public:
  pp_status allocate(int64_t length, pp_error *error) {
    count = length;
    PP_TRY(first.allocate(count, error));
    PP_TRY(second.allocate(count, error));
    buffers = {first.get(), second.get()};
    return PP_OK;
  }

  // A sort may change this.
  Word *words() {
    return buffers.Current();
  }

  pp_status sort(int low_bit, int bits, pp_error *error);

private:
  cub::DoubleBuffer<Word> buffers;
  scratch<Word> first, second;
  int64_t count = 0;
};

} // namespace parprim
