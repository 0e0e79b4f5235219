// Text is cut into pieces, and those are read as numbers, on the CPU alone.
#ifndef PP_TEXT_OPS_H
#define PP_TEXT_OPS_H

#include "device/operands.h"
#include "strings/pieces.h"

// `words` comes blank, and gets those of the pieces.
pp_status pp_split(const pp_array *text, pp_byte_string separators, bool skips_empty,
                   pp_array *words, pp_context *context);

// The positions of each piece's first and last bytes. A piece of the appendix has none.
pp_status pp_piece_positions(const pp_pieces *pieces, int base, pp_array *first, pp_array *last,
                             pp_context *context);

// `invalid` gets the index of the first piece that is no number of that dtype, or PP_ALL_VALID.
pp_status pp_parse_pieces(const pp_pieces *pieces, pp_dtype dtype, pp_array *out, int64_t *invalid,
                          pp_context *context);

// Whether it is a number of any size.
bool pp_is_number_text(pp_byte_string piece);

#endif
