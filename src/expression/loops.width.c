#define PP_SIMD_BASICS_ONLY

#include "expression/loops.h"

#include "cpu/address.h"
#include "cpu/move.h"
#include "cpu/simd/simd.h"

typedef word any_word __attribute__((may_alias));

static void fill(pp_element value, int64_t count, void *to) {
  for (int64_t i = 0; i < count; i++)
    ((any_word *)to)[i] = (word)value.u64;
}

static void store(const void *values, int64_t count, void *array, int64_t stride) {
  const any_word *from = values;
  any_word *to = array;
  if (stride == 1) {
    pp_move_bytes(array, values, (size_t)count * WIDTH);
    return;
  }
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++)
    to[i * stride] = from[i];
}

PP_INLINE word element_at(const void *array, int64_t length, int64_t index) {
  static const word none = 0;
  return *(const any_word *)pp_pick_address((uint64_t)index, (uint64_t)length,
                                            (uintptr_t)array + (uint64_t)index * WIDTH,
                                            (uintptr_t)&none);
}

enum { BLOCK = PP_SPREAD_SLACK };

// Where blocks of a table are read. Its last elements are copied, with zeros after them.
typedef struct {
  const any_word *data;
  int64_t length, end_from;
  word end[2 * BLOCK];
} padded_table;

PP_INLINE void write_block(bool by_row, const padded_table *table, int64_t index, any_word *to) {
  if (table && !by_row) {
    const uint64_t beyond = (uint64_t)index - (uint64_t)table->end_from;
    memcpy(to,
           (uint64_t)index < (uint64_t)table->end_from
               ? table->data + index
               : table->end + (beyond < BLOCK ? beyond : BLOCK),
           sizeof(word) * BLOCK);
    return;
  }
  const word first = table ? element_at(table->data, table->length, index) : (word)index;
  for (int lane = 0; lane < BLOCK; lane++)
    to[lane] = (word)(first + (word)(by_row ? 0 : lane));
}

// Where a row ends, from the span's first position.
PP_INLINE int64_t end_of(const pp_span *span, int64_t row) {
  return (int64_t)((uint64_t)pp_segment_start(span->bounds, row + 1) - (uint64_t)span->first);
}

// A segment is written in whole blocks, and the next one overwrites what was too much. So the
// lengths of short segments cost no wrong guesses. It stays in bounds whatever another thread makes
// of the offsets.
PP_INLINE void spread_blocks(pp_span *given, bool by_row, const padded_table *table, any_word *to) {
  const pp_span span = *given;
  int64_t row = span.row;
  uint64_t column = 0 - (uint64_t)end_of(&span, row - 1);
  for (int64_t at = 0; (uint64_t)at < (uint64_t)span.count && row < span.bounds.count;
       row++, column = 0) {
    const int64_t end = end_of(&span, row);
    write_block(by_row, table, by_row ? row : (int64_t)column, to + at);
    while (__builtin_expect((at += BLOCK) < end, 0) && at < span.count)
      write_block(by_row, table, by_row ? row : (int64_t)(column += BLOCK), to + at);
    at = end;
  }
  given->row = row - 1;
}

static void spread(pp_span *span, bool by_row, const pp_array *table, void *to) {
  if (WIDTH == 8 && !table) {
    if (by_row)
      spread_blocks(span, true, NULL, to);
    else
      spread_blocks(span, false, NULL, to);
    return;
  }
  padded_table padded;
  padded.data = table->data;
  padded.length = table->length;
  padded.end_from = pp_max(table->length - BLOCK, 0);
  if (by_row) {
    spread_blocks(span, true, &padded, to);
    return;
  }
  for (int lane = 0; lane < BLOCK; lane++) {
    padded.end[lane] = element_at(padded.data, padded.length, padded.end_from + lane);
    padded.end[BLOCK + lane] = 0;
  }
  spread_blocks(span, false, &padded, to);
}

#if WIDTH == 8
typedef double real __attribute__((may_alias));
#else
typedef float real __attribute__((may_alias));
#endif
typedef real reals PP_VECTOR;

typedef enum { COPY, LESS_OTHER, FROM_OTHER } range_step;

PP_INLINE void read_block(range_step step, const any_word *from, const real *other, any_word *to) {
  if (step == COPY) {
    memcpy(to, from, sizeof(word) * BLOCK);
    return;
  }
  const real value = *other;
  PP_UNROLLED
  for (int v = 0; v < BLOCK / PP_LANES(real); v++) {
    const reals values = ((const reals *)from)[v];
    ((reals *)to)[v] = step == LESS_OTHER ? values - value : value - values;
  }
}

// Any number of elements, up to the table's end.
PP_INLINE void read_range(range_step step, const any_word *from, int64_t count, int64_t available,
                          const real *other, any_word *to) {
  int64_t at = 0;
  for (; at < count && at + BLOCK <= available; at += BLOCK)
    read_block(step, from + at, other, to + at);
  if (at >= count)
    return;
  any_word last[BLOCK] = {0};
  memcpy(last, from + at, (size_t)(count - at) * WIDTH);
  read_block(step, last, other, to + at);
}

PP_INLINE uint64_t start_at(const void *starts, bool are_narrow, int64_t row) {
  return (uint64_t)(are_narrow ? ((const int32_t *)starts)[row] : ((const int64_t *)starts)[row]);
}

PP_INLINE bool read_ranges_by(range_step step, bool are_narrow, pp_span *span,
                              const pp_ranges *ranges, any_word *to) {
  const int64_t *offsets = span->bounds.offsets;
  const void *starts = ranges->starts->data;
  const any_word *from = ranges->table->data;
  const pp_array *by_row = step == COPY ? ranges->starts : ranges->other;
  const real *others = by_row->data;
  const uint64_t shift = ranges->shift, length = (uint64_t)ranges->table->length;
  const uint64_t block_starts = length < BLOCK ? 0 : length - BLOCK + 1;
  const int64_t rows = pp_min(span->bounds.count, pp_min(ranges->starts->length, by_row->length));
  const int64_t last = span->first + span->count;
  int64_t row = span->row, at = span->first;
  for (; at < last && row < rows; row++) {
    // Any segment, and then those after it that take one block.
    const int64_t count = pp_min(pp_segment_start(span->bounds, row + 1), last) - at;
    const uint64_t first = start_at(starts, are_narrow, row) + shift +
                           (uint64_t)(at - pp_segment_start(span->bounds, row));
    if (count > 0) {
      if (first >= length || (uint64_t)count > length - first)
        return false;
      read_range(step, from + first, count, (int64_t)(length - first), others + row, to);
      at += count;
      to += count;
    }
    for (; offsets && row + 1 < rows; row++) {
      const int64_t end = offsets[row + 2];
      const uint64_t start = start_at(starts, are_narrow, row + 1) + shift;
      if (end >= last || (uint64_t)(end - at) > BLOCK || start >= block_starts)
        break;
      read_block(step, from + start, others + row + 1, to);
      to += end - at;
      at = end;
    }
  }
  span->row = row - 1;
  return at == last;
}

PP_INLINE bool read_ranges_as(range_step step, pp_span *span, const pp_ranges *ranges, void *to) {
  return ranges->starts->dtype == PP_INT32 ? read_ranges_by(step, true, span, ranges, to)
                                           : read_ranges_by(step, false, span, ranges, to);
}

static bool read_ranges(pp_span *span, const pp_ranges *ranges, void *to) {
  if (WIDTH < 4 || !ranges->other)
    return read_ranges_as(COPY, span, ranges, to);
  return ranges->is_reversed ? read_ranges_as(FROM_OTHER, span, ranges, to)
                             : read_ranges_as(LESS_OTHER, span, ranges, to);
}

const pp_loop_kernels PP_KERNEL(loops) = {fill, store, spread, read_ranges};
