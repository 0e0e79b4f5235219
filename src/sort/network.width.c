// The keys form a matrix whose rows are vectors, and are sorted down the columns, so that most
// comparisons are between whole rows. Batcher's odd-even network sorts each column, bitonic merges
// join the columns in twos, fours and so on, and a transposition puts the result in memory order.
//
// `height` is a constant power of two everywhere, so all loops unroll. Steps come depth first,
// which keeps the rows that they need in registers.
#define PP_AVX512_BYTES 64

#include "cpu/kernel.h"

#if WIDTH >= 4
#include "sort/network.h"
#endif

#if WIDTH >= 4 && WIDTH == PP_NETWORK_WIDTH

#define UNROLLED _Pragma("GCC unroll 32")

// Rows are typed as int32s, of which a key takes SPAN.
enum { LANES = PP_LANES(key), SPAN = WIDTH / 4, MOST_ROWS = PP_NETWORK_KEYS / LANES };
_Static_assert(LANES <= 16, "the merges join at most 16 columns");

#if WIDTH == 4
#define lower_keys pp_min_int32s
#define higher_keys pp_max_int32s
#define zip_keys pp_zip
#else
#define lower_keys pp_min_int64s
#define higher_keys pp_max_int64s
#define zip_keys pp_zip_int64s
#endif

PP_INLINE void order_rows(pp_int32s *low, pp_int32s *high) {
  pp_int32s lower = lower_keys(*low, *high);
  *high = higher_keys(*low, *high);
  *low = lower;
}

// Orders rows that are `distance` apart, in groups of twice that.
PP_INLINE void order_across(pp_int32s *rows, int height, int distance) {
  if (distance < 1)
    return;
  UNROLLED for (int pair = 0; pair < height / 2; pair++) {
    int row = pair + (pair & -distance);
    order_rows(rows + row, rows + row + distance);
  }
}

// In each column, merges the sorted halves of every `span` rows.
PP_INLINE void merge_rows(pp_int32s *rows, int height, int span) {
  if (span > height)
    return;
  UNROLLED for (int first = 0; first < height; first += span) {
    order_across(rows + first, span, span / 2);
    order_across(rows + first + span / 4, span - 2 * (span / 4), span / 4);
    order_across(rows + first + span / 8, span - 2 * (span / 8), span / 8);
    order_across(rows + first + span / 16, span - 2 * (span / 16), span / 16);
    order_across(rows + first + span / 32, span - 2 * (span / 32), span / 32);
  }
}

PP_INLINE void sort_short_columns(pp_int32s *rows, int height) {
  merge_rows(rows, height, 2);
  merge_rows(rows, height, 4);
  merge_rows(rows, height, 8);
}

// Orders the keys of a row that are `distance` apart.
PP_INLINE pp_int32s order_lanes(pp_int32s row, int distance) {
  if (distance < 1)
    return row;
  pp_int32s swapped = pp_swap_lanes(row, distance * SPAN);
  return pp_blend_lanes(lower_keys(row, swapped), higher_keys(row, swapped), distance * SPAN);
}

PP_INLINE pp_int32s sort_bitonic_lanes(pp_int32s row, int lanes) {
  return order_lanes(order_lanes(order_lanes(row, lanes / 2), lanes / 4), lanes / 8);
}

// The steps of a merge of `columns` columns that cross lanes, for two rows that mirror each other.
PP_INLINE void order_mirrored(pp_int32s *top, pp_int32s *bottom, int columns) {
  const int mirror = (columns - 1) * SPAN, half = columns / 2;
  pp_int32s mirrored = pp_swap_lanes(*bottom, mirror);
  pp_int32s lower = lower_keys(*top, mirrored), higher = higher_keys(*top, mirrored);
  pp_int32s other = pp_swap_lanes(pp_blend_lanes(higher, lower, half * SPAN), mirror);
  *bottom = sort_bitonic_lanes(other, half);
  *top = sort_bitonic_lanes(pp_blend_lanes(lower, higher, half * SPAN), half);
}

// Sorts columns that rise and then fall, or the reverse.
PP_INLINE void sort_bitonic_columns(pp_int32s *rows, int height) {
  order_across(rows, height, height / 2);
  order_across(rows, height, height / 4);
  order_across(rows, height, height / 8);
  order_across(rows, height, height / 16);
}

// Merges the sorted halves of every `columns` columns.
PP_INLINE void merge_columns(pp_int32s *rows, int height, int columns) {
  if (columns > LANES)
    return;
  int half = height / 2;
  if (height == 1)
    order_mirrored(rows, rows, columns);
  UNROLLED for (int row = 0; row < (half + 1) / 2; row++) {
    order_mirrored(rows + row, rows + height - 1 - row, columns);
    if (half > 1) {
      order_mirrored(rows + half - 1 - row, rows + half + row, columns);
      order_rows(rows + half - 1 - row, rows + height - 1 - row);
    }
    order_rows(rows + row, rows + half + row);
  }
  sort_bitonic_columns(rows, half);
  sort_bitonic_columns(rows + half, half);
}

// One of the perfect shuffles that transpose `height` rows, unless `round` is past their last.
PP_INLINE void zip_rows(pp_int32s *rows, int height, int round) {
  if (height >> round == 0)
    return;
  pp_int32s zipped[LANES];
  UNROLLED for (int64_t row = 0; row < height / 2; row++) {
    zip_keys(rows[row], rows[row + height / 2], zipped + 2 * row);
  }
  UNROLLED for (int row = 0; row < height; row++) {
    rows[row] = zipped[row];
  }
}

// Of at most a square of rows.
PP_INLINE void transpose(pp_int32s *rows, int height, pp_int32s *to, int64_t stride) {
#if PP_VECTOR_BYTES <= 32
  if (height == LANES) {
    pp_transpose(rows, to, stride);
    return;
  }
#endif
  zip_rows(rows, height, 1);
  zip_rows(rows, height, 2);
  zip_rows(rows, height, 3);
  zip_rows(rows, height, 4);
  UNROLLED for (int row = 0; row < height; row++) {
    to[row * stride] = rows[row];
  }
}

// These two are for the later half of the rows. Past the end, those hold the highest key.
#ifdef PP_HAS_LANE_MASKS

PP_INLINE uint32_t lanes_within(int64_t count, int64_t first) {
  return pp_lanes_below(PP_LANE_NUMBERS + (int32_t)(first * SPAN),
                        (pp_int32s){0} + (int32_t)(count * SPAN), 4);
}

PP_INLINE pp_int32s load_late_row(const key *keys, int64_t count, int64_t first) {
  typedef key row PP_VECTOR;
  return pp_load_lanes(keys + first, lanes_within(count, first),
                       (pp_int32s)((row){0} + PP_HIGHEST_KEY));
}

PP_INLINE void store_late_row(key *keys, int64_t count, int64_t first, const pp_int32s *sorted) {
  pp_store_lanes(keys + first, lanes_within(count, first), sorted[first / LANES]);
}

#else

// Such a row is the last vector over again, less its repeats.
PP_INLINE pp_int32s load_late_row(const key *keys, int64_t count, int64_t first) {
  pp_int32s is_repeat = PP_LANE_NUMBERS + (int32_t)(count - LANES) < (int32_t)first;
  pp_int32s floor = is_repeat ^ INT32_MIN;
  return pp_max_int32s(*(const pp_int32s *)(keys + pp_min(first, count - LANES)), floor);
}

PP_INLINE void store_late_row(key *keys, int64_t count, int64_t first, const pp_int32s *sorted) {
  first = pp_min(first, count - LANES);
  *(pp_int32s *)(keys + first) = *(const pp_int32s *)((const key *)sorted + first);
}

#endif

// `count` fills from half of the rows to all of them.
PP_INLINE void sort_matrix(const key *from, key *to, int64_t count, int height) {
  pp_int32s rows[MOST_ROWS], sorted[MOST_ROWS];
  const int group = height < 8 ? height : 8, square = height < LANES ? height : LANES;
  UNROLLED for (int64_t first = 0; first < height; first += group) {
    UNROLLED for (int64_t row = first; row < first + group; row++) {
      rows[row] = row < height / 2 ? ((const pp_int32s *)from)[row]
                                   : load_late_row(from, count, row * LANES);
    }
    sort_short_columns(rows + first, group);
  }
  merge_rows(rows, height, 16);
  merge_rows(rows, height, 32);
  merge_columns(rows, height, 2);
  merge_columns(rows, height, 4);
  merge_columns(rows, height, 8);
  merge_columns(rows, height, 16);
  const int squares = height / square;
  UNROLLED for (int64_t nth = 0; nth < squares; nth++) {
    transpose(rows + nth * square, square, sorted + nth, squares);
  }
  UNROLLED for (int64_t row = 0; row < height; row++) {
    if (row < height / 2)
      ((pp_int32s *)to)[row] = sorted[row];
    else
      store_late_row(to, count, row * LANES, sorted);
  }
}

#ifdef PP_HAS_LANE_MASKS

enum { FEWEST_IN_TWO_ROWS = LANES + 1 };

PP_INLINE void sort_few(const key *from, key *to, int64_t count) {
  sort_matrix(from, to, count, 1);
}

#else

enum { FEWEST_IN_TWO_ROWS = LANES };

// Each key goes where the count of those before it says.
static void sort_few(const int32_t *from, int32_t *to, int64_t count) {
  pp_int32s keys = PP_LANE_NUMBERS * 0 + INT32_MAX, places = {0};
  for (int lane = 0; lane < count; lane++)
    keys ^= (keys ^ from[lane]) & (PP_LANE_NUMBERS == lane);
  for (int lane = 0; lane < count; lane++)
    places -= (keys > from[lane]) | ((keys == from[lane]) & (PP_LANE_NUMBERS > lane));
  for (int lane = 0; lane < count; lane++)
    to[places[lane]] = keys[lane];
}

#endif

// Apart, so that short calls do not pay for its frame.
static __attribute__((noinline)) void sort_tall(const key *from, key *to, int64_t count,
                                                int64_t rows) {
  if (MOST_ROWS > 16 && rows > 16)
    sort_matrix(from, to, count, MOST_ROWS);
  else
    sort_matrix(from, to, count, 16);
}

void pp_network_sort(const key *from, key *to, int64_t count) {
  const int64_t rows = (int64_t)((uint64_t)(count + LANES - 1) / LANES);
  if (rows > 8)
    sort_tall(from, to, count, rows);
  else if (rows > 4)
    sort_matrix(from, to, count, 8);
  else if (rows > 2)
    sort_matrix(from, to, count, 4);
  else if (count >= FEWEST_IN_TWO_ROWS)
    sort_matrix(from, to, count, 2);
  else
    sort_few(from, to, count);
}

#endif
