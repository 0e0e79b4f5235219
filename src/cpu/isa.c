#include "cpu/isa.h"

#include <string.h>

#ifdef PP_HAS_X86_KERNELS
#include <cpuid.h>
#endif

#define NAME_OF(type, family, isa) #isa,
static const char *const names[] = {PP_EACH_ISA(NAME_OF, , , avx512)};

_Atomic int pp_chosen_isa;

const char *pp_isa_name(int isa) {
  return names[isa];
}

// A name stands for every extension that src/module.mk turns on with it. The compiler's test also
// asks whether the system saves the registers.
int pp_usable_isas(void) {
#ifdef PP_HAS_X86_KERNELS
  unsigned eax, ebx, ecx, edx;
  bool has_f16c = __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
  bool has_avx2 = has_f16c && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                  __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
                  __builtin_cpu_supports("popcnt");
  bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                    __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                    __builtin_cpu_supports("avx512vl");
  if (has_avx2)
    return has_avx512 ? 3 : 2;
#endif
  return 1;
}

pp_status pp_choose_isa(const char *name, const char *source, pp_error *error) {
  int usable = pp_usable_isas();
  for (int isa = usable - 1; isa >= 0; isa--) {
    if (!name || !*name || strcmp(name, names[isa]) == 0) {
      pp_chosen_isa = isa;
      return PP_OK;
    }
  }
  char choices[64] = "";
  for (int isa = 0; isa < usable; isa++) {
    size_t used = strlen(choices);
    snprintf(choices + used, sizeof choices - used, "%s%s", isa ? ", " : "", names[isa]);
  }
  return PP_REFUSE(error, "%s must be an instruction set that this CPU runs (%s), got \"%.40s\"",
                   source, choices, name);
}
