// The CPU works tile by tile. A tile's elements are lifted to the states of a monoid, the states
// of each window are merged, and those are finished as results. Nothing is ever taken back out of
// a state. The order of merging goes by the call alone, never by the size of a vector.
#ifndef PP_ROLLING_CPU_H
#define PP_ROLLING_CPU_H

#include "rolling/rolling.h"

// Each with the planes of its states. Those from PP_REAL_SUM on are of doubles.
typedef enum {
  PP_INTEGER_SUM, // the wrapped sum
  PP_GREATEST,    // a signed key, which orders as the extreme that is wanted
  PP_REAL_SUM,    // the sum
  PP_COUNTED_SUM, // the sum and the count
  PP_SPREAD,      // an element, the count, the mean less that element, and the squared distances
  PP_MONOID_COUNT,
} pp_monoid;

static inline int pp_planes_of(pp_monoid monoid) {
  return monoid == PP_SPREAD ? 4 : monoid == PP_COUNTED_SUM ? 2 : 1;
}

typedef struct {
  char *data;    // the first plane; null for no states
  int64_t plane; // bytes from one to the next
} pp_states;

// `fold`, `slide` and `clear` may read and write this many bytes beyond their states.
enum { PP_STATES_SLACK = 128 };
// In bytes: the widest vector.
enum { PP_LEAST_STEP = 32 };

// Doubles from this size on may overflow a sum or a square, but not once they are shrunk.
#define PP_HUGE 0x1p400
#define PP_HUGE_SHRINK 0x1p-600

// How elements become states, and states results.
typedef struct {
  pp_fold op;
  pp_dtype from, to; // what `lift` reads and `finish` writes
  bool skips_nans;
  bool is_mending; // elements are shrunk, and only results that are not finite are replaced
  double ddof;
} pp_lifting;

typedef struct {
  // `from` may be the first plane of `to`.
  void (*lift)(const pp_lifting *how, const void *from, int64_t count, pp_states to);
  // Writes the states of no elements.
  void (*clear)(pp_states to, int64_t count);
  // to[i] is onto[i], if any, merged with from[i], from[i + step] and so on, `taps` in all.
  // `to` may be `from` or `onto`.
  void (*fold)(pp_states from, int64_t step, int64_t taps, pp_states onto, pp_states to,
               int64_t count);
  // The same in a time that does not depend on `taps`, for a `step` of at least PP_LEAST_STEP. It
  // works in whole steps, and `to` stands apart.
  void (*slide)(pp_states from, int64_t step, int64_t taps, pp_states onto, pp_states to,
                int64_t count);
  // Row i of `to` merges the rows from firsts[i] to before ends[i]. Neither of those decreases, and
  // no window is empty. This spoils `from`.
  void (*sweep)(pp_states from, int64_t columns, const uint16_t *firsts, const uint16_t *ends,
                pp_states to, int64_t rows);
  // `length` is that of every window, for a mean with no counts. True if a double is not finite.
  bool (*finish)(const pp_lifting *how, pp_states from, int64_t count, double length, void *out);
} pp_monoid_kernels;

// By the width of a plane's elements.
typedef struct {
  pp_monoid_kernels of[PP_MONOID_COUNT];
  bool (*has_huge)(const double *data, int64_t count); // that is finite
  // The most by which a first position lies before its own, or -1 if any is not valid.
  int64_t (*measure_firsts)(const int64_t *firsts, int64_t count, int base);
} pp_rolling_kernels;

typedef struct {
  // Any op but a variance, for `count` windows, a multiple of 4, whose length is at least 4. `ring`
  // is room for a window and 4 more. False where more care may be needed: an extreme has met a NaN
  // or a -0, or another result is not finite.
  bool (*slide)(pp_fold op, const double *from, int64_t length, int64_t count, double *ring,
                double *out);
} pp_series_kernels;

#endif
