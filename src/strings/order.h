// Codes that sort as strings do, in the order of their bytes.
#ifndef PP_STRINGS_ORDER_H
#define PP_STRINGS_ORDER_H

#include "core/common.h"

enum { PP_STRING_ORDER_WORDS = 2 }; // of work space, for each string

// Gives each string the count of those that are below it. There are fewer than 2^31.
void pp_order_strings(const pp_byte_string *strings, int64_t count, int64_t *work, int64_t *codes);

#endif
