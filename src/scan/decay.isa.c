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

// A step is two tiles, which halves the chain of results that each wait for the one before.
enum { LANES = PP_LANES(double), STEP = 2 * TILE, STEP_VECTORS = 2 * TILE_VECTORS };

PP_INLINE addends mirrored(addends values) {
#if PP_VECTOR_BYTES == 32
  return PP_SHUFFLE(values, values, 6, 7, 4, 5, 2, 3, 0, 1);
#else
  return PP_SHUFFLE(values, values, 2, 3, 0, 1);
#endif
}

PP_INLINE double load_one(const void *data, bool is_narrow, int64_t at) {
  return is_narrow ? ((const float *)data)[at] : ((const double *)data)[at];
}

PP_INLINE addends load(const void *data, bool is_narrow, bool is_reversed, int64_t at) {
  addends values;
  if (is_narrow)
    for (int lane = 0; lane < LANES; lane++)
      values[lane] = ((const float *)data)[at + lane];
  else
    values = *(const addends *)((const double *)data + at);
  return is_reversed ? mirrored(values) : values;
}

PP_INLINE void store(pp_decay_operands x, int64_t at, addends values) {
  typedef float narrowed __attribute__((vector_size(PP_VECTOR_BYTES / 2), aligned(1), may_alias));
  values = x.is_reversed ? mirrored(values) : values;
  if (x.is_narrow)
    *(narrowed *)((float *)x.out + at) = __builtin_convertvector(values, narrowed);
  else
    *(addends *)((double *)x.out + at) = values;
}

PP_INLINE void prefetch(const void *data, bool is_narrow, bool is_reversed, int64_t at) {
  enum { AHEAD = 256 };
  pp_prefetch_beside(data, (at + (is_reversed ? -AHEAD : AHEAD)) * (is_narrow ? 4 : 8));
}

// Whether the product of a step's decays neither overflows nor vanishes, unless one is 0. Only then
// does it treat infinities and zeros as its factors would, one by one.
PP_INLINE bool are_moderate(const pairs step[STEP_VECTORS]) {
  typedef int64_t masks PP_VECTOR;
  masks moderate = ~(masks){0};
  for (int v = 0; v < STEP_VECTORS; v++) {
    const addends magnitudes = (addends)((masks)step[v].gain & INT64_MAX);
    moderate &= (magnitudes < 0x1p125) & ((magnitudes > 0x1p-125) | (magnitudes == 0));
  }
  return pp_lane_bits((pp_bytes)moderate, 8) == (1U << LANES) - 1;
}

// Here and below, adding 0 makes a zero +0, whatever sign it had with vectors of this size.
PP_INLINE double scan_singly(pp_decay_operands x, int64_t first, int64_t count, double result,
                             double *sum_so_far) {
  double sum = *sum_so_far;
  for (int64_t turn = 0; turn < count; turn++) {
    const int64_t at = x.is_reversed ? first + count - 1 - turn : first + turn;
    const double decay = x.decays ? load_one(x.decays, x.has_narrow_decays, at) : x.constant;
    const double value = load_one(x.in, x.is_narrow, at);
    result = decay * result + value;
    sum = decay * sum + value;
    if (x.out && x.is_narrow)
      ((float *)x.out)[at] = (float)(result + 0);
    else if (x.out)
      ((double *)x.out)[at] = result + 0;
  }
  *sum_so_far = sum;
  return result;
}

// Goes on until a step's decays are not moderate, or fewer elements are left than a step's. Returns
// how many it took.
PP_INLINE int64_t scan_steps(pp_decay_operands x, int64_t first, int64_t count, double *result,
                             double *sum) {
  const addends zero = {0}, constants = zero + x.constant;
  addends results = zero + *result, sums = zero + *sum;
  int64_t turn = 0;
  for (; turn + STEP <= count; turn += STEP) {
    pairs step[STEP_VECTORS];
    int64_t at[STEP_VECTORS];
    for (int64_t v = 0; v < STEP_VECTORS; v++) {
      at[v] = first + (x.is_reversed ? count - turn - (v + 1) * LANES : turn + v * LANES);
      step[v].gain =
          x.decays ? load(x.decays, x.has_narrow_decays, x.is_reversed, at[v]) : constants;
      step[v].sum = load(x.in, x.is_narrow, x.is_reversed, at[v]);
    }
    if (!are_moderate(step))
      break;
    prefetch(x.in, x.is_narrow, x.is_reversed, at[0]);
    if (x.decays)
      prefetch(x.decays, x.has_narrow_decays, x.is_reversed, at[0]);
    const pairs early = scan_tile(step), whole = followed_by(early, scan_tile(step + TILE_VECTORS));
    if (x.out) {
      const addends befores[] = {results, early.gain * results + early.sum};
      prefetch(x.out, x.is_narrow, x.is_reversed, at[0]);
      for (int v = 0; v < STEP_VECTORS; v++)
        store(x, at[v], step[v].gain * befores[v / TILE_VECTORS] + (step[v].sum + 0));
    }
    results = whole.gain * results + whole.sum;
    sums = whole.gain * sums + whole.sum;
  }
  *result = results[0], *sum = sums[0];
  return turn;
}

PP_INLINE double scan_as(pp_decay_operands x, bool is_narrow, bool is_reversed, bool has_decays,
                         int64_t first, int64_t count, double result, double *sum) {
  x.is_narrow = is_narrow, x.is_reversed = is_reversed;
  x.decays = has_decays ? x.decays : NULL;
  while (count > 0) {
    int64_t taken = count >= STEP ? scan_steps(x, first, count, &result, sum) : 0;
    const int64_t rest = pp_min(count - taken, STEP);
    result =
        scan_singly(x, first + (is_reversed ? count - taken - rest : taken), rest, result, sum);
    count -= taken + rest;
    first += is_reversed ? 0 : taken + rest;
  }
  return result;
}

PP_INLINE double scan_of_width(pp_decay_operands x, bool is_narrow, int64_t first, int64_t count,
                               double result, double *sum) {
  if (x.decays)
    return x.is_reversed ? scan_as(x, is_narrow, true, true, first, count, result, sum)
                         : scan_as(x, is_narrow, false, true, first, count, result, sum);
  return x.is_reversed ? scan_as(x, is_narrow, true, false, first, count, result, sum)
                       : scan_as(x, is_narrow, false, false, first, count, result, sum);
}

static double scan(const pp_decay_operands *operands, int64_t first, int64_t count, double result,
                   double *sum) {
  return operands->is_narrow ? scan_of_width(*operands, true, first, count, result, sum)
                             : scan_of_width(*operands, false, first, count, result, sum);
}

const pp_decay_kernels PP_KERNEL(decay) = {scan};
