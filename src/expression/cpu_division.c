#include "expression/cpu_division.h"

#include "cpu/isa.h"

PP_KERNELS(pp_division_kernels, division, avx512)

pp_function_kernel pp_division_kernel(pp_opcode op, pp_dtype dtype, bool is_uniform) {
  const pp_division_kernels *kernels = division_kernels();
  return (op == PP_MODULO ? kernels->modulo : kernels->floor_divide)[dtype][is_uniform];
}
