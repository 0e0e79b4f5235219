// Elements from scattered places are put together in registers: stores cost more than loads here.
#if PP_WIDTH > 1
#define PP_SIMD_BASICS_ONLY
#endif

#include "gather/cpu.h"

#include "cpu/address.h"
#include "cpu/move.h"
#include "cpu/simd/simd.h"

typedef word words PP_VECTOR;
typedef word quad __attribute__((vector_size(4 * WIDTH), aligned(1), may_alias));
typedef word loose_word __attribute__((aligned(1), may_alias)); // a short row, in any dtype

// Fetching so many elements ahead also brings the start of a caller's next batch.
enum { LANES = PP_LANES(word), AHEAD = 512 };

PP_INLINE uint64_t position_at(const void *positions, bool are_narrow, int64_t i) {
  return (uint64_t)(are_narrow ? ((const int32_t *)positions)[i] : ((const int64_t *)positions)[i]);
}

PP_INLINE bool gather_four(const loose_word *a, uint64_t rows, uint64_t base, const void *positions,
                           bool are_narrow, int64_t first, loose_word *to) {
  uint64_t row[4];
  PP_UNROLLED
  for (int k = 0; k < 4; k++) {
    row[k] = position_at(positions, are_narrow, first + k) - base;
    if (__builtin_expect(row[k] >= rows, 0))
      return false;
    __asm__ volatile(""); // or the compiler finds the greatest, which takes longer than branches
  }
  *(quad *)(to + first) = (quad){a[row[0]], a[row[1]], a[row[2]], a[row[3]]};
  return true;
}

PP_INLINE int64_t gather_by(const pp_gather_source *source, const void *positions, bool are_narrow,
                            int64_t count, void *out) {
  const uint64_t rows = (uint64_t)source->rows, base = (uint64_t)source->base;
  const loose_word *a = (const loose_word *)source->data;
  loose_word *to = out;
  const int64_t width = are_narrow ? 4 : 8;
  const char *companion = source->companion ? source->companion : positions;
  const int64_t companion_width = source->companion ? source->companion_width : 0;
  int64_t i = 0;
  for (; i + 8 <= count; i += 8) {
    pp_prefetch_line(positions, (i + AHEAD) * width);
    pp_prefetch_line(companion, (i + AHEAD) * companion_width);
    if (!gather_four(a, rows, base, positions, are_narrow, i, to) ||
        !gather_four(a, rows, base, positions, are_narrow, i + 4, to))
      break;
  }
  // After one none, more may come at random, so from here on they cost no branch.
  for (int64_t at = i; at < count; at++) {
    uint64_t row = position_at(positions, are_narrow, at) - base;
    to[at] = *(const loose_word *)pp_pick_address(row, rows, (uintptr_t)a + row * WIDTH,
                                                  (uintptr_t)&source->fallback);
  }
  return i;
}

static int64_t gather_words(const pp_gather_source *source, const void *positions, pp_dtype dtype,
                            int64_t count, void *out) {
  return dtype == PP_INT32 ? gather_by(source, positions, true, count, out)
                           : gather_by(source, positions, false, count, out);
}

// A row of `piece` to 2 * `piece` bytes is two moves that overlap. A `piece` of 0 is for any row.
PP_INLINE void copy_rows(const pp_gather_source *source, const int64_t *positions, int64_t count,
                         char *restrict out, size_t piece) {
  const uint64_t rows = (uint64_t)source->rows, base = (uint64_t)source->base;
  const size_t bytes = (size_t)source->row_bytes;
  const char *data = source->data;
  for (int64_t i = 0; i < count; i++, out += bytes) {
    uint64_t row = (uint64_t)positions[i] - base;
    if (__builtin_expect(row >= rows, 0)) {
      for (size_t at = 0; at < bytes / WIDTH; at++)
        ((word *)out)[at] = (word)source->fallback;
    } else if (piece == 0) {
      memcpy(out, data + row * bytes, bytes);
    } else {
      memcpy(out, data + row * bytes, piece);
      if (bytes > piece)
        memcpy(out + bytes - piece, data + (row + 1) * bytes - piece, piece);
    }
  }
}

static void gather_rows(const pp_gather_source *source, const int64_t *positions, int64_t count,
                        void *out) {
  int64_t bytes = source->row_bytes;
  if (bytes > 64)
    copy_rows(source, positions, count, out, 0);
  else if (bytes >= 32)
    copy_rows(source, positions, count, out, 32);
  else if (bytes >= 16)
    copy_rows(source, positions, count, out, 16);
  else if (bytes > 8)
    copy_rows(source, positions, count, out, 8);
  else if (bytes > 4)
    copy_rows(source, positions, count, out, 4);
  else
    copy_rows(source, positions, count, out, 2);
}

static int64_t first_outside(const int64_t *positions, int64_t count, int64_t lowest,
                             int64_t highest) {
  uint64_t borrows = 0;
#pragma GCC unroll 2
  for (int64_t i = 0; i < count; i++)
    borrows |=
        ((uint64_t)positions[i] - (uint64_t)lowest) | ((uint64_t)highest - (uint64_t)positions[i]);
  int64_t at = borrows >> 63 ? 0 : count;
  while (at < count && positions[at] >= lowest && positions[at] <= highest)
    at++;
  return at;
}

// Gives how many it has done. A shuffle looks up a row of 16 entries by an index's low four bits,
// or gives 0 for a negative index. So as an index falls by 16 a row, it draws on each row up to its
// own. Each row is stored xor the one before, so all but its own cancel. The top two bits then
// choose among the table's quarters.
static int64_t look_up_by_shuffles(const uint8_t *table, const uint8_t *indices, int64_t count,
                                   uint8_t *out) {
  int64_t at = 0;
#if WIDTH == 1 && defined(PP_HAS_BYTE_SHUFFLE) && defined(PP_HAS_BYTE_BLEND)
  uint8_t differences[256];
  for (int64_t row = 0; row < 256; row += 16)
    for (int64_t entry = row; entry < row + 16; entry++)
      differences[entry] = row % 64 ? table[entry] ^ table[entry - 16] : table[entry];
  for (; at + PP_VECTOR_BYTES <= count; at += PP_VECTOR_BYTES) {
    const pp_bytes bytes = *(const pp_bytes *)(indices + at), second_bits = bytes + bytes;
    pp_bytes index = bytes & 63, found[4] = {{0}};
    pp_prefetch_ahead(indices + at, 1);
    pp_prefetch_ahead(out + at, 1);
    PP_UNROLLED
    for (int row = 0; row < 64; row += 16, index -= 16) {
      PP_UNROLLED
      for (int64_t quarter = 0; quarter < 4; quarter++)
        found[quarter] ^= pp_shuffle_bytes(differences + quarter * 64 + row, index);
    }
    *(pp_bytes *)(out + at) = pp_blend_bytes(bytes, pp_blend_bytes(second_bits, found[3], found[2]),
                                             pp_blend_bytes(second_bits, found[1], found[0]));
  }
#endif
  return at;
}

PP_INLINE void look_up_by(const word *table, const void *indices, int width, int64_t at,
                          int64_t count, loose_word *out) {
#define ENTRY(i) table[width == 1 ? ((const uint8_t *)indices)[i] : ((const uint16_t *)indices)[i]]
#pragma GCC unroll 2
  for (; at + 4 <= count; at += 4)
    *(quad *)(out + at) = (quad){ENTRY(at), ENTRY(at + 1), ENTRY(at + 2), ENTRY(at + 3)};
  for (; at < count; at++)
    out[at] = ENTRY(at);
#undef ENTRY
}

static void look_up(const void *table, const void *indices, int index_width, int64_t count,
                    void *out) {
  if (index_width == 1)
    look_up_by(table, indices, 1, look_up_by_shuffles(table, indices, count, out), count, out);
  else
    look_up_by(table, indices, 2, 0, count, out);
}

static bool are_within(const void *a, int64_t count, uint64_t lowest, uint64_t span) {
  word highest = 0;
  for (int64_t at = 0; at < count; at++) {
    const word offset = (word)(((const word *)a)[at] - (word)lowest);
    highest = offset > highest ? offset : highest;
  }
  return highest <= span;
}

static void column(const void *a, int64_t stride, int64_t count, void *out) {
  const word *from = a;
  word *to = out;
  if (stride == 1) {
    pp_move_bytes(out, a, (size_t)count * WIDTH);
    return;
  }
  int64_t i = 0;
  for (; i + 4 <= count; i += 4) {
    const word *row = from + i * stride;
    pp_prefetch_line(row, AHEAD / 2 * stride * WIDTH);
    pp_prefetch_line(row, (AHEAD / 2 + 2) * stride * WIDTH);
    *(quad *)(to + i) = (quad){row[0], row[stride], row[2 * stride], row[3 * stride]};
  }
  for (; i < count; i++)
    to[i] = from[i * stride];
}

// A segment starts with one vector, and goes on with aligned ones. The next segment overwrites
// whatever was too much, so only near the end are elements written one by one.
static void expand(const void *values, const int64_t *offsets, int64_t at, int64_t end, void *out) {
  const int64_t last_vector = end - LANES;
  word *restrict to = out;
  for (const word *value = values; at < end; value++) {
    const int64_t stop = pp_min(*++offsets, end);
    const words repeated = (words){0} + *value;
    if (at <= last_vector) {
      *(words *)(to + at) = repeated;
      at += LANES;
      if (at < stop) {
        at -= (int64_t)((uintptr_t)(to + at) % PP_VECTOR_BYTES / WIDTH);
        for (const int64_t limit = pp_min(stop, last_vector); at < limit; at += LANES) {
          pp_prefetch_ahead(to + at, PP_VECTOR_BYTES);
          *(words *)(to + at) = repeated;
        }
      }
    }
    for (; at < stop; at++)
      to[at] = *value;
    at = stop;
  }
}

const pp_gather_kernels PP_KERNEL(gather) = {gather_words, gather_rows, first_outside, look_up,
                                             are_within,   column,      expand};
