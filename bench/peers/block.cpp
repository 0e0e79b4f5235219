// The least that any shuffle must do.
#include <cstring>

#include "peers/work.hpp"

template <typename T>
static void copy(Work work) {
  std::memcpy(work.out[0], work.a, work.a_length * sizeof(T));
}

PEER(copy_int32, copy<int32_t>)
