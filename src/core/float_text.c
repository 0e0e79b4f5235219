#include "core/float_text.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  bool is_negative;
  double special;        // NaN or infinity, or else 0
  pp_byte_string digits; // with the point
  int64_t written_exponent;
  uint64_t leading; // the first 19 significant digits
  int64_t scale;    // the number is about leading * 10^scale
  bool is_cut;      // it has other digits that are not 0
} decimal;

// Here and below, `end` may be null for text that ends in a byte of no number.
PP_ALWAYS_INLINE char peek(const char *at, const char *end) {
  return (char)(end && at == end ? '\0' : *at);
}

static bool is_digit(char byte) {
  return byte >= '0' && byte <= '9';
}

PP_ALWAYS_INLINE const char *read_digits(const char *at, const char *end, bool is_fraction,
                                         decimal *number) {
  for (; is_digit(peek(at, end)); at++) {
    bool has_room = number->leading < UINT64_C(1000000000000000000);
    if (has_room)
      number->leading = number->leading * 10 + (uint64_t)(*at - '0');
    else
      number->is_cut |= *at != '0';
    number->scale += !has_room - is_fraction;
  }
  return at;
}

PP_ALWAYS_INLINE const char *read_sign(const char *at, const char *end, bool *is_negative) {
  const char sign = peek(at, end);
  *is_negative = sign == '-';
  return at + (sign == '-' || sign == '+');
}

PP_ALWAYS_INLINE const char *read_exponent(const char *at, const char *end, int64_t *exponent) {
  bool negative;
  at = read_sign(at, end, &negative);
  if (!is_digit(peek(at, end)))
    return NULL;
  for (; is_digit(peek(at, end)); at++) // cut where no count of digits could make up for it
    *exponent = pp_min(*exponent * 10 + (uint8_t)(*at - '0'), INT64_C(1) << 50);
  *exponent = negative ? -*exponent : *exponent;
  return at;
}

// Within a few units of a double's last place, which settles a float unless it is near a tie.
static bool estimate(const decimal *number, float *value) {
  static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10,
                                  1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21,
                                  1e22, 1e23, 1e24, 1e25, 1e26, 1e27, 1e28, 1e29, 1e30, 1e31};
  enum { DROPPED_BITS = DBL_MANT_DIG - FLT_MANT_DIG, DOUBT = 8 };
  int64_t power = number->scale + number->written_exponent;
  const int64_t known_powers = PP_COUNT_OF(powers);
  if (power <= -known_powers || power >= known_powers)
    return false;
  double leading = (double)number->leading;
  double near = power < 0 ? leading / powers[-power] : leading * powers[power];
  int64_t dropped = (int64_t)(pp_bits_of_double(near) % (1 << DROPPED_BITS));
  *value = (float)near;
  return llabs(dropped - (1 << (DROPPED_BITS - 1))) > DOUBT;
}

// strtod is exact, and the locale has no say once the point is gone.
double pp_nearest_double(pp_byte_string digits, int64_t exponent, bool is_hexadecimal) {
  enum { DECIDING_DIGITS = 768 }; // after these, it only matters whether any digit is not 0
  char text[DECIDING_DIGITS + 32];
  const int64_t per_digit = is_hexadecimal ? 4 : 1;
  char *first = text + snprintf(text, sizeof text, "%s0", is_hexadecimal ? "0x" : ""), *end = first;
  bool is_fraction = false, has_more = false;
  for (const char *at = digits.bytes; at < digits.bytes + digits.length; at++) {
    if (*at == '.') {
      is_fraction = true;
      continue;
    }
    exponent -= is_fraction * per_digit;
    if (end - first == DECIDING_DIGITS) {
      exponent += per_digit;
      has_more |= *at != '0';
    } else if (end > first || *at != '0') {
      *end++ = *at;
    }
  }
  snprintf(end, (size_t)(text + sizeof text - end), "%d%c%" PRId64, has_more,
           is_hexadecimal ? 'p' : 'e', exponent - per_digit);
  return strtod(text, NULL);
}

// strncasecmp would ask the locale, and Turkish has another capital of "i".
static const char *after_word(const char *at, const char *end, const char *lowercase) {
  for (; *lowercase; at++, lowercase++)
    if ((peek(at, end) | ('a' ^ 'A')) != *lowercase)
      return NULL;
  return at;
}

static const char *read_special(const char *at, const char *end, double *value) {
  const char *after = after_word(at, end, "nan");
  *value = after ? NAN : INFINITY;
  after = after ? after : after_word(at, end, "infinity");
  return after ? after : after_word(at, end, "inf");
}

// Returns the byte after it, or null.
PP_ALWAYS_INLINE const char *read_decimal(const char *at, const char *end, decimal *number) {
  *number = (decimal){0};
  at = read_sign(at, end, &number->is_negative);
  if (!is_digit(peek(at + (peek(at, end) == '.'), end)))
    return read_special(at, end, &number->special);
  number->digits.bytes = at;
  at = read_digits(at, end, false, number);
  at = peek(at, end) == '.' ? read_digits(at + 1, end, true, number) : at;
  number->digits.length = (size_t)(at - number->digits.bytes);
  const bool has_exponent = (peek(at, end) | ('e' ^ 'E')) == 'e';
  return has_exponent ? read_exponent(at + 1, end, &number->written_exponent) : at;
}

const char *pp_parse_float(const char *text, float *value) {
  decimal number;
  const char *after = read_decimal(text, NULL, &number);
  if (number.special != 0)
    *value = (float)number.special;
  else if (!estimate(&number, value))
    *value = (float)pp_nearest_double(number.digits, number.written_exponent, false);
  *value = number.is_negative ? -*value : *value;
  return after;
}

// In integers, where the power of five fits a word. Their last bit stands for any remainder, so
// only the conversion rounds.
static bool round_exactly(const decimal *number, double *value) {
  enum { MOST_FIVES = 27 };
  int64_t power = number->scale + number->written_exponent;
  if (number->is_cut || llabs(power) > MOST_FIVES)
    return false;
  uint64_t fives = 1;
  for (uint64_t left = (uint64_t)llabs(power), square = 5; left > 0; left /= 2, square *= square)
    fives *= left % 2 ? square : 1;
  pp_uint128 whole = (pp_uint128)number->leading * fives;
  if (power < 0) {
    const int shift = __builtin_clzll(number->leading) + 62 - __builtin_clzll(fives);
    const pp_uint128 dividend = (pp_uint128)number->leading << shift, quotient = dividend / fives;
    whole = quotient | (quotient * fives != dividend);
    power -= shift;
  }
  const double rounded = whole >> 63 ? (double)whole : (double)(int64_t)whole;
  *value = rounded * pp_double_of_bits((uint64_t)(1023 + power) << 52);
  return true;
}

static bool read_all(pp_byte_string text, decimal *number) {
  const char *end = text.bytes + text.length;
  return end && read_decimal(text.bytes, end, number) == end;
}

bool pp_parse_double(pp_byte_string text, double *value) {
  decimal number;
  if (!read_all(text, &number))
    return false;
  if (number.special != 0 || number.leading == 0)
    *value = number.special;
  else if (!round_exactly(&number, value))
    *value = pp_nearest_double(number.digits, number.written_exponent, false);
  *value = number.is_negative ? -*value : *value;
  return true;
}

// False if that takes it past 64 bits.
static bool append_digit(uint64_t *whole, uint8_t digit) {
  return !__builtin_mul_overflow(*whole, 10, whole) &&
         !__builtin_add_overflow(*whole, digit, whole);
}

bool pp_parse_whole(pp_byte_string text, pp_scalar *value) {
  decimal number;
  if (!read_all(text, &number) || !number.digits.bytes)
    return false;
  const pp_byte_string digits = number.digits;
  const char *point = memchr(digits.bytes, '.', digits.length);
  int64_t places =
      (point ? point - digits.bytes : (int64_t)digits.length) + number.written_exponent;
  uint64_t magnitude = 0;
  for (const char *at = digits.bytes; at < digits.bytes + digits.length; at++)
    if (at != point &&
        !(places-- > 0 ? append_digit(&magnitude, (uint8_t)(*at - '0')) : *at == '0'))
      return false;
  for (; places > 0 && magnitude > 0; places--)
    if (!append_digit(&magnitude, 0))
      return false;
  *value = number.is_negative ? pp_integer_scalar((int64_t)(0 - magnitude))
                              : pp_unsigned_scalar(magnitude);
  return !number.is_negative || magnitude <= (uint64_t)INT64_MAX + 1;
}
