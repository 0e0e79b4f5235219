#include "sort/cpu_ordering.h"

#include "cpu/isa.h"

PP_KERNELS_BY_WIDTH(pp_ordering_kernels, ordering, avx512)

const pp_ordering_kernels *pp_ordering_kernels_for(const pp_ordering *ordering) {
  return ordering_kernels(pp_width(ordering->dtype));
}
