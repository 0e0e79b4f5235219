#include "expression/chain.h"

#include "cpu/isa.h"

PP_KERNELS_BY_DTYPE(pp_chain_kernels, chain, avx512)

pp_chain_kernel pp_chain_for(pp_dtype dtype) {
  return chain_kernels(dtype)->run;
}
