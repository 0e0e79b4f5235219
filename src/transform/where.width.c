#include "cpu/kernel.h"
#include "transform/cpu.h"

// Floats are moved as their bits.
typedef word __attribute__((may_alias)) any_word;

static void choose(const uint8_t *mask, pp_groups a, pp_groups b, int64_t groups, void *out) {
  const any_word *if_true = a.data, *if_false = b.data;
  any_word *chosen = out;
  for (; groups > 0; groups--) {
    PP_INDEPENDENT
    for (int i = 0; i < PP_GROUP; i++) {
      word is_false = (word)(0 - (word)(mask[i] == 0));
      chosen[i] = (word)((if_true[i] & ~is_false) | (if_false[i] & is_false));
    }
    if_true += a.step;
    if_false += b.step;
    mask += PP_GROUP;
    chosen += PP_GROUP;
  }
}

const pp_where_kernels PP_KERNEL(where) = {choose};
