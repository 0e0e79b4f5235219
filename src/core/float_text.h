// Reads decimal text, which may have a point and an exponent, the same in every locale.
#ifndef PP_CORE_FLOAT_TEXT_H
#define PP_CORE_FLOAT_TEXT_H

#include "core/scalar.h"

// The digits may have a point among them. The exponent is of 10, or for hexadecimal digits of 2.
double pp_nearest_double(pp_byte_string digits, int64_t exponent, bool is_hexadecimal);

// Reads a number, "nan", "inf" or "infinity" at `text`, which must end in some other byte. The
// value is the nearest double, rounded again, as NumPy gives. Returns the byte after it, or null.
const char *pp_parse_float(const char *text, float *value);

// False unless all of the text is such a number. The value is the nearest double.
bool pp_parse_double(pp_byte_string text, double *value);

// Likewise, and false unless it is exactly an integer of 64 bits, as "12.0" and "1e3" are.
bool pp_parse_whole(pp_byte_string text, pp_scalar *value);

#endif
