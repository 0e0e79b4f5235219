#include "lua/string_column.h"

// In a column's user value.
enum { TEXT_SLOT = 1, APPENDIX_SLOT, WORDS_SLOT };

pp_pieces pp_live_pieces(pp_call *c, const pp_string_column *column) {
  if (!pp_are_pieces_alive(column))
    pp_raise(c, "the string column's text was freed");
  return column->pieces;
}

// Pops a value into the user value of the column at `index`.
static void hold(lua_State *L, int index, int slot) {
  lua_getuservalue(L, index);
  lua_insert(L, -2);
  lua_rawseti(L, -2, slot);
  lua_pop(L, 1);
}

static void push_held(lua_State *L, int index, int slot) {
  lua_getuservalue(L, index);
  lua_rawgeti(L, -1, slot);
  lua_remove(L, -2);
}

static pp_string_column *push_blank(pp_call *c) {
  pp_string_column *column = pp_push_object(c, PP_STRING_COLUMN_CLASS, sizeof *column);
  lua_createtable(c->L, WORDS_SLOT, 0);
  lua_setuservalue(c->L, -2);
  return column;
}

static pp_string_column *push_copy(pp_call *c, int original) {
  pp_string_column *column = push_blank(c);
  const int copy = lua_gettop(c->L);
  for (int slot = TEXT_SLOT; slot <= WORDS_SLOT; slot++) {
    push_held(c->L, original, slot);
    hold(c->L, copy, slot);
  }
  *column = *(const pp_string_column *)lua_touserdata(c->L, original);
  return column;
}

static void take_words(pp_call *c, int index, pp_array *words) {
  pp_string_column *column = lua_touserdata(c->L, index);
  pp_push_scratch_as_array(c, words);
  column->words = lua_touserdata(c->L, -1);
  hold(c->L, index, WORDS_SLOT);
  column->pieces.words = column->words->array.data;
  column->pieces.count = column->words->array.length;
  column->pieces.stride = 1;
}

void pp_push_string_column(pp_call *c, int text, pp_array *words) {
  lua_State *L = c->L;
  pp_string_column *column = push_blank(c);
  const int index = lua_gettop(L);
  lua_pushvalue(L, text);
  hold(L, index, TEXT_SLOT);
  column->text = lua_touserdata(L, text);
  pp_pieces *pieces = &column->pieces;
  pieces->text = column->text ? column->text->array.data : lua_tostring(L, text);
  pieces->text_length = column->text ? column->text->array.length : (int64_t)lua_rawlen(L, text);
  pieces->start_bits = pp_start_bits_for(pieces->text_length);
  take_words(c, index, words);
}

void pp_push_column_like(pp_call *c, int like, pp_array *words) {
  push_copy(c, like);
  take_words(c, lua_gettop(c->L), words);
}

// Those at `indices`, or for null the first `count`.
static pp_array *copy_words(pp_call *c, int index, const int32_t *indices, int64_t count) {
  pp_array *copy = pp_allocate_scratch(c, PP_UINT64, count, PP_CPU);
  const pp_pieces pieces = pp_live_pieces(c, lua_touserdata(c->L, index));
  for (int64_t at = 0; at < count; at++)
    ((uint64_t *)copy->data)[at] = pieces.words[(indices ? indices[at] : at) * pieces.stride];
  return copy;
}

void pp_push_column_of(pp_call *c, int like, const int32_t *indices, int64_t count) {
  pp_push_column_like(c, like, copy_words(c, like, indices, count));
}

void pp_push_column_view(pp_call *c, int whole, int64_t first, int64_t count, int64_t step) {
  pp_pieces *pieces = &push_copy(c, whole)->pieces;
  pieces->words += count > 0 ? first * pieces->stride : 0;
  pieces->stride = count > 1 ? step * pieces->stride : 1;
  pieces->count = count;
}

// A view with gaps gets words of its own the first time, so that later calls need not copy them.
static void close_gaps(pp_call *c, int index) {
  const pp_string_column *column = lua_touserdata(c->L, index);
  if (column->pieces.stride != 1)
    take_words(c, index, copy_words(c, index, NULL, column->pieces.count));
}

uint64_t pp_push_column_with(pp_call *c, int whole, pp_argument added) {
  lua_State *L = c->L;
  close_gaps(c, whole);
  pp_pieces *pieces = &push_copy(c, whole)->pieces;
  const int index = lua_gettop(L);
  if (pieces->appendix)
    push_held(L, index, APPENDIX_SLOT);
  else
    lua_pushliteral(L, "");
  const int64_t start = pieces->text_length + 1 + (int64_t)lua_rawlen(L, -1);
  const int64_t length = (int64_t)lua_rawlen(L, added.index);
  if (start >> pieces->start_bits || length > pp_longest_piece(pieces->start_bits))
    pp_raise(c, "%s is too long for this string column", added.name);
  lua_pushvalue(L, added.index);
  lua_concat(L, 2);
  pieces->appendix = lua_tostring(L, -1);
  hold(L, index, APPENDIX_SLOT);
  return pp_piece_word(start, length, pieces->start_bits);
}

pp_call_operand pp_words_operand(pp_call *c, int index, const char *name, int device) {
  const pp_string_column *column = lua_touserdata(c->L, index);
  pp_call_operand words = {.name = name, .strings = index, .are_pieces = true};
  if (device != PP_CPU) { // a copy goes there, as that of a list does
    words.array = copy_words(c, index, NULL, column->pieces.count);
    return words;
  }
  close_gaps(c, index);
  words.array = pp_call_scratch(c);
  words.box = column->words;
  const pp_pieces pieces = pp_live_pieces(c, column);
  *words.array = pp_borrow((void *)pieces.words, pieces.count, PP_UINT64, PP_CPU);
  return words;
}

// Lua may run a finaliser before it reads the bytes, so those of an array go by way of a copy.
void pp_push_piece(pp_call *c, const pp_string_column *column, int64_t index) {
  char room[256];
  pp_pieces pieces = pp_live_pieces(c, column);
  pp_byte_string piece = pp_piece(&pieces, index);
  const bool is_long = piece.length > sizeof room;
  if (is_long)
    pp_expect_object(c, (int64_t)piece.length);
  if (column->text) {
    char *copy = is_long ? lua_newuserdata(c->L, piece.length) : room;
    pp_live_pieces(c, column);
    piece.bytes = memcpy(copy, piece.bytes, piece.length);
  }
  lua_pushlstring(c->L, piece.bytes, piece.length);
  if (column->text && is_long)
    lua_remove(c->L, -2);
}
