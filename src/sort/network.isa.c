// The keys form a matrix whose rows are vectors, and are sorted down the columns, so that most
// comparisons are between whole rows. Batcher's odd-even network sorts each column, bitonic merges
// join the columns in twos, fours and eights, and a transposition puts the result in memory order.
//
// `height` is a constant power of two everywhere, so all loops unroll. Steps come depth first,
// which keeps the rows that they need in registers.
#include "sort/network.h"

#define UNROLLED _Pragma("GCC unroll 32")

enum { LANES = PP_LANES(int32_t), MOST_ROWS = PP_NETWORK_KEYS / LANES };
_Static_assert(LANES == 4 || LANES == 8, "the merges join at most eight columns");

PP_INLINE void order_rows(pp_int32s *low, pp_int32s *high) {
  pp_int32s lower = pp_min_int32s(*low, *high);
  *high = pp_max_int32s(*low, *high);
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

PP_INLINE pp_int32s order_lanes(pp_int32s row, int distance) {
  pp_int32s swapped = pp_swap_lanes(row, distance);
  return pp_blend_lanes(pp_min_int32s(row, swapped), pp_max_int32s(row, swapped), distance);
}

// The steps of a merge of `columns` columns that cross lanes, for two rows that mirror each other.
PP_INLINE void order_mirrored(pp_int32s *top, pp_int32s *bottom, int columns) {
  pp_int32s mirrored = pp_swap_lanes(*bottom, columns - 1);
  pp_int32s lower = pp_min_int32s(*top, mirrored), higher = pp_max_int32s(*top, mirrored);
  pp_int32s a = pp_blend_lanes(lower, higher, columns / 2);
  pp_int32s b = pp_swap_lanes(pp_blend_lanes(higher, lower, columns / 2), columns - 1);
  if (columns > 4) {
    a = order_lanes(a, 2);
    b = order_lanes(b, 2);
  }
  *top = columns > 2 ? order_lanes(a, 1) : a;
  *bottom = columns > 2 ? order_lanes(b, 1) : b;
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

PP_INLINE void transpose(const pp_int32s *rows, int height, pp_int32s *to) {
  if (height == 2) {
    pp_zip(rows[0], rows[1], to);
  } else if (height < LANES) {
    pp_int32s even[2], odd[2];
    pp_zip(rows[0], rows[2], even);
    pp_zip(rows[1], rows[3], odd);
    pp_zip(even[0], odd[0], to);
    pp_zip(even[1], odd[1], to + 2);
  } else {
    UNROLLED for (int64_t square = 0; square < height / LANES; square++) {
      pp_transpose(rows + square * LANES, to + square, height / LANES);
    }
  }
}

// Past the end a row is the last vector over again, with the highest key in place of repeats.
PP_INLINE pp_int32s load_row(const int32_t *keys, int64_t count, int64_t row, int height) {
  int64_t first = row * LANES;
  if (row < height / 2)
    return *(const pp_int32s *)(keys + first);
  pp_int32s is_repeat = PP_LANE_NUMBERS + (int32_t)(count - LANES) < (int32_t)first;
  pp_int32s floor = is_repeat ^ INT32_MIN;
  return pp_max_int32s(*(const pp_int32s *)(keys + pp_min(first, count - LANES)), floor);
}

// `count` fills from half of the rows to all of them.
PP_INLINE void sort_matrix(const int32_t *from, int32_t *to, int64_t count, int height) {
  pp_int32s rows[MOST_ROWS], sorted[MOST_ROWS];
  int group = height < 8 ? height : 8;
  UNROLLED for (int first = 0; first < height; first += group) {
    UNROLLED for (int row = 0; row < group; row++) {
      rows[first + row] = load_row(from, count, first + row, height);
    }
    sort_short_columns(rows + first, group);
  }
  merge_rows(rows, height, 16);
  merge_rows(rows, height, 32);
  merge_columns(rows, height, 2);
  merge_columns(rows, height, 4);
  merge_columns(rows, height, 8);
  transpose(rows, height, sorted);
  UNROLLED for (int64_t row = 0; row < height; row++) {
    int64_t first = row < height / 2 ? row * LANES : pp_min(row * LANES, count - LANES);
    *(pp_int32s *)(to + first) = *(const pp_int32s *)((const int32_t *)sorted + first);
  }
}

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

void pp_network_sort(const int32_t *from, int32_t *to, int64_t count) {
  int64_t rows = (count + LANES - 1) / LANES;
  if (MOST_ROWS > 16 && rows > 16)
    sort_matrix(from, to, count, MOST_ROWS);
  else if (rows > 8)
    sort_matrix(from, to, count, 16);
  else if (rows > 4)
    sort_matrix(from, to, count, 8);
  else if (rows > 2)
    sort_matrix(from, to, count, 4);
  else if (count >= LANES)
    sort_matrix(from, to, count, 2);
  else
    sort_few(from, to, count);
}
