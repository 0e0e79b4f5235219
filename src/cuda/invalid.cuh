// Finds the first element at fault, whichever thread comes to it.
#pragma once

#include "cuda/memory.cuh"
#include "device/backend.h"

namespace parprim {

// A kernel's side. A thread should stop after it notes one: its later elements cannot be first.
struct invalid_flag {
  unsigned long long *lowest;

  __device__ void note(int64_t index) const {
    atomicMin(lowest, static_cast<unsigned long long>(index));
  }
};

// Calls `search(invalid_flag)`, which queues kernels, and waits for their answer.
template <typename Search>
pp_status find_invalid(int64_t *invalid, pp_error *error, Search search) {
  scratch<unsigned long long> flag;
  PP_TRY(flag.allocate_filled(1, 0xff, error));
  PP_TRY(search(invalid_flag{flag.get()}));
  unsigned long long lowest;
  PP_TRY(read_back(flag.get(), &lowest, error));
  *invalid = lowest > PP_ALL_VALID ? PP_ALL_VALID : static_cast<int64_t>(lowest);
  return PP_OK;
}

} // namespace parprim
