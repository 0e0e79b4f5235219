// The arithmetic of rows whose scores are equal. None of it depends on their order.
#ifndef PP_RANK_TIES_H
#define PP_RANK_TIES_H

#include "rank/metrics.h"

typedef enum { PP_TIES_TOGETHER, PP_TIES_FIRST } pp_ties;

// The places of rows that are taken together. A row that ties with no other is a tie of one.
typedef struct {
  int64_t begin, end;
} pp_tie;

// Of a tie's relevant rows, the share that falls among the first `k` places, as some of it does.
PP_SHARED double pp_hits_within(pp_tie tie, double relevant, int64_t k) {
  if (tie.end <= k)
    return relevant;
  return relevant * (double)(k - tie.begin) / (double)(tie.end - tie.begin);
}

// What a tie with these hits adds to average precision.
PP_SHARED double pp_precisions_of(pp_tie tie, double hits, double hits_before, int64_t k) {
  return pp_precision_at(hits * (hits_before + hits), pp_min(tie.end, k) - 1);
}

// Gains add up in fixed point, since floats would round differently in each order. A gain fills 32
// bits of each limb, the highest first, which leaves room for a whole group's sum.
enum { PP_GAIN_LIMBS = 3 };

typedef struct {
  uint64_t limbs[PP_GAIN_LIMBS];
} pp_gain_sum;

// What 1 in the first limb stands for: a power of two, in which a group's highest gain has 31 bits.
PP_SHARED double pp_gain_unit(double highest) {
  return pp_double_of_bits(pp_bits_of_double(highest) >> 52 << 52) * 0x1p-30;
}

PP_SHARED pp_gain_sum pp_fix_gain(double gain, double unit) {
  pp_gain_sum fixed;
  double rest = gain > 0 && gain < unit * 0x1p32 ? gain / unit : 0;
  for (int limb = 0; limb < PP_GAIN_LIMBS; limb++) {
    uint32_t whole = (uint32_t)rest;
    fixed.limbs[limb] = whole;
    rest = (rest - whole) * 0x1p32;
  }
  return fixed;
}

// Equal gains give that very gain, so that a perfect ranking scores exactly 1.
PP_SHARED double pp_mean_gain(pp_gain_sum sum, pp_tie tie, double unit) {
  uint64_t rows = (uint64_t)(tie.end - tie.begin);
  double mean = 0;
  for (int limb = PP_GAIN_LIMBS - 1; limb >= 0; limb--) {
    uint64_t whole = sum.limbs[limb] / rows, rest = sum.limbs[limb] % rows;
    mean = mean * 0x1p-32 + ((double)whole + (double)rest / (double)rows);
  }
  return mean * unit;
}

#endif
