// Reads pieces as numbers. The usual ones, of up to 16 bytes, are read as two words with no branch:
// eight digits add up in three multiplications. The others go byte by byte.
#include "array/cpu_convert.h"
#include "core/float_text.h"
#include "cpu/threading.h"
#include "text/ops.h"

enum { WINDOW = 16, BATCH = 256, GRAIN = 40000 };

#define BYTES(byte) (UINT64_C(0x0101010101010101) * (byte))

// The bytes that end with a piece, less '0'.
typedef struct {
  uint64_t low, high;
} window;

static window load_window(const void *bytes) {
  window loaded;
  memcpy(&loaded, bytes, sizeof loaded);
  return loaded;
}

// All ones in the last `count` bytes.
static window last_bytes(int64_t count) {
  static const uint64_t masks[4] = {0, 0, UINT64_MAX, UINT64_MAX};
  return load_window((const char *)masks + count);
}

// The top bit of each byte that is no digit, and perhaps of the one after a byte from 0x8a up.
static uint64_t strays_of(uint64_t digits) {
  return (digits | (digits + BYTES(0x80 - 10))) & BYTES(0x80);
}

static uint64_t value_of(uint64_t digits) {
  digits = (digits * (10 << 8 | 1) >> 8) & UINT64_C(0x00ff00ff00ff00ff);
  digits = (digits * (100 << 16 | 1) >> 16) & UINT64_C(0x0000ffff0000ffff);
  return digits * (UINT64_C(10000) << 32 | 1) >> 32;
}

typedef struct {
  int64_t digits; // as one whole number
  int64_t places; // of those, after the point
  bool is_negative, is_valid;
} plain_number;

// An optional minus, and digits that may have a point among them.
PP_ALWAYS_INLINE plain_number read_plain(const char *end, int64_t length, bool takes_point) {
  plain_number number = {.is_negative = end[-pp_max(length, 1)] == '-'};
  length -= number.is_negative & (length > 0);
  const window bytes = load_window(end - WINDOW), own = last_bytes(length);
  window digits = {(bytes.low ^ BYTES('0')) & own.low, (bytes.high ^ BYTES('0')) & own.high};
  if (takes_point) { // the digits before the first stray, if that is a point, move up over it
    const uint64_t low = strays_of(digits.low), high = strays_of(digits.high);
    const int stray = __builtin_ctzll((low ? low : high) | UINT64_C(1) << 63) / 8 + (low ? 0 : 8);
    const bool has_point = end[stray - WINDOW] == '.' && length > 0;
    number.places = has_point ? WINDOW - 1 - stray : 0;
    const window kept = last_bytes(has_point ? number.places : WINDOW);
    digits.high = (digits.high & kept.high) | ((digits.high << 8 | digits.low >> 56) & ~kept.high);
    digits.low = (digits.low & kept.low) | (digits.low << 8 & ~kept.low);
    length -= has_point;
  }
  number.is_valid = ((strays_of(digits.low) | strays_of(digits.high)) == 0) & (length > 0);
  number.digits = (int64_t)(value_of(digits.low) * 100000000 + value_of(digits.high));
  return number;
}

// With a point there are at most 15 digits, so both sides are exact and only the quotient rounds.
static double real_of(plain_number number) {
  static const double powers[2][WINDOW] = {
      {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15},
      {-1e0, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7, -1e8, -1e9, -1e10, -1e11, -1e12, -1e13,
       -1e14, -1e15}};
  return (double)number.digits / powers[number.is_negative][number.places];
}

// As int64 or as float64. Gives how many it has left, whose places are then in `left`.
PP_ALWAYS_INLINE int read_batch(pp_pieces pieces, int64_t first, int count, bool are_reals,
                                uint64_t *values, uint16_t *left) {
  int left_count = 0;
  for (int at = 0; at < count; at++) {
    pp_prefetch_pieces(&pieces, first + at);
    const int64_t length = pp_piece_length(&pieces, first + at);
    const int64_t end = pp_piece_start(&pieces, first + at) + length;
    values[at] = 0;
    if (__builtin_expect(length > WINDOW || end < WINDOW || end > pieces.text_length, false)) {
      left[left_count++] = (uint16_t)at;
      continue;
    }
    const plain_number number = read_plain(pieces.text + end, length, are_reals);
    if (__builtin_expect(!number.is_valid, false))
      left[left_count++] = (uint16_t)at;
    else if (are_reals)
      values[at] = pp_bits_of_double(real_of(number));
    else
      values[at] = (uint64_t)(number.is_negative ? -number.digits : number.digits);
  }
  return left_count;
}

// Lua's tonumber allows the same spaces, and so a last field may keep its carriage return.
static pp_byte_string trimmed(pp_byte_string piece) {
  static const char spaces[] = {' ', '\t', '\n', '\v', '\f', '\r'};
  while (piece.length > 0 && memchr(spaces, piece.bytes[piece.length - 1], sizeof spaces))
    piece.length--;
  while (piece.length > 0 && memchr(spaces, piece.bytes[0], sizeof spaces))
    piece = (pp_byte_string){piece.bytes + 1, piece.length - 1};
  return piece;
}

bool pp_is_number_text(pp_byte_string piece) {
  double real;
  return pp_parse_double(trimmed(piece), &real);
}

static bool read_any(pp_byte_string piece, const pp_array *out, int64_t index) {
  pp_scalar value = pp_float_scalar(0);
  const bool is_read = pp_is_integer(out->dtype) ? pp_parse_whole(trimmed(piece), &value)
                                                 : pp_parse_double(trimmed(piece), &value.real);
  return is_read && pp_scalar_store(out->dtype, out->data, index, value, PP_TRUNCATE);
}

typedef struct {
  const pp_pieces *pieces;
  const pp_array *out;
  _Atomic int64_t invalid;
} parse_job;

static void parse_range(void *context, int64_t begin, int64_t end) {
  parse_job *job = context;
  const pp_array *out = job->out;
  const bool are_reals = !pp_is_integer(out->dtype);
  const pp_dtype wide = are_reals ? PP_FLOAT64 : PP_INT64;
  uint64_t room[BATCH];
  uint16_t left[BATCH];
  for (int64_t first = begin; first < end && first < job->invalid; first += BATCH) {
    const int count = (int)pp_min(BATCH, end - first);
    void *to = pp_array_at(out, first);
    uint64_t *values = out->dtype == wide ? to : room;
    const int left_count = are_reals ? read_batch(*job->pieces, first, count, true, values, left)
                                     : read_batch(*job->pieces, first, count, false, values, left);
    const bool all_fit =
        values == to || pp_checked_cast(wide, values, count, out->dtype, to, PP_TRUNCATE);
    for (int nth = 0; nth < (all_fit ? left_count : count); nth++) {
      const int64_t index = first + (all_fit ? left[nth] : nth);
      if (!read_any(pp_piece(job->pieces, index), out, index)) {
        pp_note_invalid(&job->invalid, index);
        return;
      }
    }
  }
}

pp_status pp_parse_pieces(const pp_pieces *pieces, pp_dtype dtype, pp_array *out, int64_t *invalid,
                          pp_context *context) {
  const pp_array text = pp_borrow((void *)pieces->text, pieces->text_length, PP_UINT8, PP_CPU);
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "the text", &text}, {PP_RESULT, "out", out}));
  PP_TRY(pp_prepare_result(out, dtype, pieces->count, PP_CPU, context));
  parse_job job = {pieces, out, PP_ALL_VALID};
  pp_for_elements(pieces->count, GRAIN, parse_range, &job);
  *invalid = job.invalid;
  return PP_OK;
}
