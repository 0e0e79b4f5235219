// The userdata of a string column. Its "words" are the 64-bit ones of strings/pieces.h, one for
// each piece. Its user value keeps those and its text alive.
#ifndef PP_LUA_STRING_COLUMN_H
#define PP_LUA_STRING_COLUMN_H

#include "lua/box.h"
#include "strings/pieces.h"

typedef struct {
  pp_pieces pieces;
  const pp_box *text; // null for a Lua string
  const pp_box *words;
} pp_string_column;

// Null for anything else.
static inline pp_string_column *pp_to_string_column(pp_call *c, pp_argument argument) {
  return argument.userdata ? pp_to_object(c, argument.index, PP_STRING_COLUMN_CLASS) : NULL;
}

static inline pp_string_column *pp_string_column_at(pp_call *c, int index) {
  return pp_to_object(c, index, PP_STRING_COLUMN_CLASS);
}

static inline bool pp_are_pieces_alive(const pp_string_column *column) {
  return *column->words->root_ownership != PP_BLANK &&
         (!column->text || *column->text->root_ownership != PP_BLANK);
}

// They hold until the next allocation from Lua, which may run a finaliser that frees the text.
pp_pieces pp_live_pieces(pp_call *c, const pp_string_column *column);

// Pushes a column of the string or the uint8 array at `text`. It takes over the scratch `words`.
void pp_push_string_column(pp_call *c, int text, pp_array *words);

// Likewise, of the text that the column at `like` has.
void pp_push_column_like(pp_call *c, int like, pp_array *words);

// Likewise, with that column's pieces at `indices`, which count from 0.
void pp_push_column_of(pp_call *c, int like, const int32_t *indices, int64_t count);

// Pushes a column that shares the words of the one at `whole`: every `step`th, from `first`.
void pp_push_column_view(pp_call *c, int whole, int64_t first, int64_t count, int64_t step);

// Pushes a view of the whole column, for which the word that this gives is the string `added`.
uint64_t pp_push_column_with(pp_call *c, int whole, pp_argument added);

// The words of the column at `index`, side by side, for an operation that moves them.
pp_call_operand pp_words_operand(pp_call *c, int index, const char *name, int device);

// Asks early for the bytes of a piece that is soon to be pushed. A negative index is none.
PP_ALWAYS_INLINE void pp_prefetch_piece(const pp_string_column *column, int64_t index) {
  if (index >= 0 && pp_are_pieces_alive(column))
    __builtin_prefetch(pp_piece(&column->pieces, index).bytes);
}

// Pushes one piece as a Lua string.
void pp_push_piece(pp_call *c, const pp_string_column *column, int64_t index);

#endif
