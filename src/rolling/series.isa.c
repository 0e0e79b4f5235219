// The commonest case in one pass, so that the memory is busy all the while: a series of doubles.
// It is `slide` of rolling.width.c, on the totals of four neighbours, which never leave the cache.
#include "rolling/cpu.h"

#include "cpu/simd/simd.h"

enum { QUAD = 4, LANES = PP_LANES(double), VECTORS = QUAD / LANES };
_Static_assert(LANES == 2 || LANES == 4, "a quad must be one vector or two");

#define EACH_VECTOR PP_UNROLLED for (int64_t v = 0; v < VECTORS; v++)

typedef struct {
  pp_doubles vectors[VECTORS];
} quad;

PP_INLINE quad load(const double *from) {
  quad loaded;
  EACH_VECTOR loaded.vectors[v] = *(const pp_doubles *)(from + v * LANES);
  return loaded;
}

PP_INLINE void store(double *to, quad stored) {
  EACH_VECTOR *(pp_doubles *)(to + v * LANES) = stored.vectors[v];
}

PP_INLINE quad nothing(pp_fold op) {
  quad none;
  EACH_VECTOR none.vectors[v] = (pp_doubles){0} + (op == PP_FOLD_MIN   ? INFINITY
                                                   : op == PP_FOLD_MAX ? -INFINITY
                                                                       : 0);
  return none;
}

PP_INLINE quad merge(pp_fold op, quad a, quad b) {
  EACH_VECTOR {
    if (op == PP_FOLD_MIN)
      a.vectors[v] = pp_min_doubles(a.vectors[v], b.vectors[v]);
    else if (op == PP_FOLD_MAX)
      a.vectors[v] = pp_max_doubles(a.vectors[v], b.vectors[v]);
    else
      a.vectors[v] += b.vectors[v];
  }
  return a;
}

// The last two of `a`, and the first two of `b`.
PP_INLINE quad middle(quad a, quad b) {
#if PP_VECTOR_BYTES == 16
  return (quad){{a.vectors[1], b.vectors[0]}};
#elif defined(__clang__)
  return (quad){{__builtin_shufflevector(a.vectors[0], b.vectors[0], 2, 3, 4, 5)}};
#else
  typedef int64_t lanes PP_VECTOR;
  return (quad){{__builtin_shuffle(a.vectors[0], b.vectors[0], (lanes){2, 3, 4, 5})}};
#endif
}

// What is carried from one quad of the series to the next.
typedef struct {
  quad pairs;    // each element with the one before it
  quad probe;    // a sum, which is NaN if any term is
  pp_int32s low; // the least upper half of an element's bits, which for -0 is the least of all
} reader;

PP_INLINE quad inspect(pp_fold op, reader *r, const double *from) {
  const quad own = load(from);
  if (pp_fold_is_extreme(op)) {
    r->probe = merge(PP_FOLD_SUM, r->probe, own);
    EACH_VECTOR r->low = pp_min_int32s(r->low, (pp_int32s)own.vectors[v]);
  }
  return own;
}

// Each of these four elements with the three before it.
PP_INLINE quad read_fours(pp_fold op, reader *r, const double *from) {
  const quad own = inspect(op, r, from), before = r->pairs;
  r->pairs = merge(op, load(from - 1), own);
  return merge(op, middle(before, r->pairs), r->pairs);
}

PP_INLINE bool is_plain(pp_fold op, const reader *r) {
  bool is_special = false;
  for (int at = 0; at < QUAD; at++) {
    const double probe = r->probe.vectors[at / LANES][at % LANES];
    is_special |= pp_fold_is_extreme(op) ? isnan(probe) || r->low[at % LANES * 2 + 1] == INT32_MIN
                                         : !isfinite(probe);
  }
  return !is_special;
}

// A window is `odd` single elements, and then `block / 4` fours.
PP_INLINE bool slide(pp_fold op, int odd, const double *from, int64_t length, int64_t count,
                     double *ring, double *out) {
  const int64_t block = length - odd;
  const double *newest = from + length - 1;
  reader r = {nothing(op), nothing(PP_FOLD_SUM), {0}};
  inspect(op, &r, from);
  r.pairs = middle(r.pairs, merge(op, inspect(op, &r, from + odd), load(from + odd + 1)));
  for (int64_t at = QUAD; at < block; at += QUAD)
    store(ring + at, read_fours(op, &r, newest - block + at));
  store(ring, nothing(op));
  store(ring + block, nothing(op));
  for (int64_t first = 0; first < count; first += block) {
    quad suffix = nothing(op), prefix = nothing(op);
    for (int64_t at = block - QUAD; at > 0; at -= QUAD + QUAD) { // in twos, which wait half as long
      const quad later = load(ring + at), earlier = load(ring + at - QUAD);
      store(ring + at, merge(op, suffix, later));
      suffix = merge(op, suffix, merge(op, later, earlier));
      store(ring + at - QUAD, suffix);
    }
    const int64_t end = pp_min(block, count - first);
    for (int64_t at = 0; at < end; at += QUAD) {
      const quad fours = read_fours(op, &r, newest + first + at);
      pp_prefetch_ahead(newest + first + at, 1);
      prefix = merge(op, prefix, fours);
      quad result = merge(op, load(ring + at + QUAD), prefix);
      store(ring + at, fours);
      PP_UNROLLED
      for (int single = 0; single < odd; single++)
        result = merge(op, result, load(from + first + at + single));
      if (op == PP_FOLD_MEAN)
        EACH_VECTOR result.vectors[v] /= (double)length;
      if (!pp_fold_is_extreme(op))
        r.probe = merge(PP_FOLD_SUM, r.probe, result);
      store(out + first + at, result);
    }
  }
  return is_plain(op, &r);
}

PP_INLINE bool slide_by(pp_fold op, const double *from, int64_t length, int64_t count, double *ring,
                        double *out) {
  switch (length % QUAD) {
  case 0:
    return slide(op, 0, from, length, count, ring, out);
  case 1:
    return slide(op, 1, from, length, count, ring, out);
  case 2:
    return slide(op, 2, from, length, count, ring, out);
  default:
    return slide(op, 3, from, length, count, ring, out);
  }
}

static bool slide_series(pp_fold op, const double *from, int64_t length, int64_t count,
                         double *ring, double *out) {
  switch (op) {
  case PP_FOLD_SUM:
    return slide_by(PP_FOLD_SUM, from, length, count, ring, out);
  case PP_FOLD_MEAN:
    return slide_by(PP_FOLD_MEAN, from, length, count, ring, out);
  case PP_FOLD_MIN:
    return slide_by(PP_FOLD_MIN, from, length, count, ring, out);
  default:
    return slide_by(PP_FOLD_MAX, from, length, count, ring, out);
  }
}

const pp_series_kernels PP_KERNEL(series) = {slide_series};
