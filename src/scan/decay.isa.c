#define PP_SIMD_BASICS_ONLY

#include "cpu/kernel.h"
#include "scan/cpu_decay.h"

#define WIDTH 8
typedef double addend;

#include "scan/prefix.h"

typedef struct {
  addends gain, sum;
} pairs;

PP_INLINE pairs followed_by(pairs first, pairs second) {
  return (pairs){first.gain * second.gain, second.gain * first.sum + second.sum};
}

PP_INLINE pairs pairs_in_halves(pairs own) {
  const addends zero = {0}, one = zero + 1;
  const pairs before = {PP_SHUFFLE_HALVES(one, own.gain, 0, 1, 4, 5),
                        PP_SHUFFLE_HALVES(zero, own.sum, 0, 1, 4, 5)};
  return followed_by(before, own);
}

PP_INLINE pairs last_of_halves(pairs some) {
  return (pairs){pp_last_of_halves(some.gain), pp_last_of_halves(some.sum)};
}

// Scans a tile by the network of prefix.h, and returns its last pair in every lane.
PP_INLINE pairs scan_tile(pairs tile[TILE_VECTORS]) {
  tile[0] = pairs_in_halves(tile[0]);
#if PP_VECTOR_BYTES == 32
  const addends zero = {0}, one = zero + 1;
  const pairs low = {PP_SHUFFLE(one, tile[0].gain, 0, 1, 2, 3, 10, 11, 10, 11),
                     PP_SHUFFLE(zero, tile[0].sum, 0, 1, 2, 3, 10, 11, 10, 11)};
  tile[0] = followed_by(low, tile[0]);
  return (pairs){PP_SHUFFLE(tile[0].gain, tile[0].gain, 6, 7, 6, 7, 6, 7, 6, 7),
                 PP_SHUFFLE(tile[0].sum, tile[0].sum, 6, 7, 6, 7, 6, 7, 6, 7)};
#else
  tile[1] = followed_by(last_of_halves(tile[0]), pairs_in_halves(tile[1]));
  return last_of_halves(tile[1]);
#endif
}

// Whether the product of a tile of such decays neither overflows nor vanishes, unless one is 0.
// Only then does it treat infinities and zeros as its factors would, one by one.
PP_INLINE bool are_moderate(const double *decays, int64_t count) {
  int64_t moderate = 0;
  for (int64_t i = 0; i < count; i++) {
    const double magnitude = fabs(decays[i]);
    moderate += (magnitude < 0x1p250) & ((magnitude > 0x1p-250) | (magnitude == 0));
  }
  return moderate == count;
}

// Adding 0 to the results makes a zero +0, whatever its sign on the way with vectors of any size.
PP_INLINE pp_decayed scan_with(const double *in, const double *decays, double constant,
                               int64_t count, double *out, pp_decayed last) {
  enum { LANES = PP_LANES(double), FEW = 3 * TILE };
  int64_t at = 0;
  if (count >= FEW && (decays ? are_moderate(decays, count) : are_moderate(&constant, 1))) {
    const addends zero = {0}, constants = zero + constant;
    addends result = zero + last.result, sum = zero + last.sum;
    for (; at + TILE <= count; at += TILE) {
      pairs tile[TILE_VECTORS];
      for (int v = 0; v < TILE_VECTORS; v++)
        tile[v] = (pairs){decays ? *(const addends *)(decays + at + v * LANES) : constants,
                          *(const addends *)(in + at + v * LANES)};
      const pairs whole = scan_tile(tile);
      for (int v = 0; v < TILE_VECTORS; v++)
        *(addends *)(out + at + v * LANES) = tile[v].gain * result + tile[v].sum + 0;
      result = whole.gain * result + whole.sum;
      sum = whole.gain * sum + whole.sum;
    }
    last = (pp_decayed){result[0], sum[0]};
  }
  for (; at < count; at++) {
    const double decay = decays ? decays[at] : constant;
    last = (pp_decayed){decay * last.result + in[at], decay * last.sum + in[at]};
    out[at] = last.result + 0;
  }
  return last;
}

static pp_decayed scan(const double *in, const double *decays, double constant, int64_t count,
                       double *out, pp_decayed before) {
  if (decays)
    return scan_with(in, decays, 0, count, out, before);
  return scan_with(in, NULL, constant, count, out, before);
}

const pp_decay_kernels PP_KERNEL(decay) = {scan};
