#include "lua/options.h"

#include <stdlib.h>

void pp_refuse_surplus(pp_call *c, int last, int given) {
  for (int index = last + 1; index <= given; index++)
    if (pp_is_given(pp_argument_at(c, index, "")))
      pp_raise(c,
               "too many arguments: did not expect %s; if it is a call's further result, put that "
               "call in parentheses",
               pp_describe(c, index).text);
}

static _Noreturn void refuse_as_options(pp_call *c, const char *what) {
  pp_raise(c,
           "options must be a table of names, got %s; if it is a call's second result, put that "
           "call in parentheses",
           what);
}

// Leaves each key and value on the stack, above `top`. No function has PP_MAX_OPTIONS options, so
// a table with more than that has an unknown one among the first.
static void note_options(pp_call *c, int table, int top) {
  lua_State *L = c->L;
  int count = 0;
  for (lua_pushnil(L); count < PP_MAX_OPTIONS && lua_next(L, table); count++) {
    pp_given_option *given = c->given + count;
    *given = (pp_given_option){.name = "", .index = top + 2 * count + 2};
    int key_type = lua_type(L, -2);
    if (key_type == LUA_TSTRING)
      given->name = lua_tolstring(L, -2, &given->length);
    else if (key_type == LUA_TNUMBER)
      refuse_as_options(c, "a list");
    lua_pushvalue(L, -2);
  }
  c->given_count = c->unread_count = (uint8_t)count;
  if (lua_getmetatable(L, table))
    c->inheriting_options = table;
}

void pp_walk_options(pp_call *c, int last) {
  int given = c->argument_count;
  c->argument_count = last;
  int options = last + 1;
  if (lua_istable(c->L, options))
    note_options(c, options, given);
  else if (pp_to_object(c, options, PP_ARRAY_CLASS))
    refuse_as_options(c, "an array");
  else if (pp_is_given(pp_argument_at(c, options, "")))
    pp_raise(c, "options must be a table, got %s", pp_describe(c, options).text);
  if (given > last + 1)
    pp_refuse_surplus(c, last + 1, given);
}

void pp_options_after_optional(pp_call *c, int last) {
  bool is_left_out = c->argument_count >= last && !pp_is_given(pp_positional(c, last + 1, "")) &&
                     (lua_istable(c->L, last) || pp_to_object(c, last, PP_ARRAY_CLASS));
  pp_options_after(c, is_left_out ? last - 1 : last);
}

pp_argument pp_inherited_option(pp_call *c, const char *name) {
  lua_getfield(c->L, c->inheriting_options, name);
  if (!lua_isnil(c->L, -1))
    return pp_argument_at(c, lua_gettop(c->L), name);
  lua_pop(c->L, 1);
  return pp_left_out(name);
}

enum { LONGEST_COMPARED = 40 };

// Levenshtein's distance.
static int edits_between(const char *typed, const char *name) {
  int row[LONGEST_COMPARED + 1], length = (int)strlen(typed);
  for (int column = 0; column <= LONGEST_COMPARED; column++)
    row[column] = column;
  for (; *name; name++) {
    int diagonal = row[0]++;
    for (int column = 1; column <= length; column++) {
      int replaced = diagonal + (typed[column - 1] != *name);
      diagonal = row[column];
      row[column] = (int)pp_min(replaced, pp_min(row[column], row[column - 1]) + 1);
    }
  }
  return row[length];
}

// In half edits, as an abbreviation, either way, is nearer than any misspelling but the slightest.
static int distance_between(const char *typed, const char *name) {
  bool is_abbreviation = (strlen(typed) > 1 && strncmp(typed, name, strlen(typed)) == 0) ||
                         (strlen(name) > 2 && strncmp(typed, name, strlen(name)) == 0);
  int distance = 2 * edits_between(typed, name);
  return is_abbreviation ? (int)pp_min(distance, 3) : distance;
}

static bool is_among(const char *name, const char *const *names, int count) {
  for (int nth = 0; nth < count; nth++)
    if (strcmp(name, names[nth]) == 0)
      return true;
  return false;
}

// Null if no option is like it. Libraries differ most in their word for the direction of a sort.
static const char *nearest_option(const pp_call *c, const char *typed) {
  static const char *const directions[] = {"descending", "smallest", "ascending", "largest",
                                           "reverse"};
  const int count = (int)PP_COUNT_OF(directions);
  const char *nearest = NULL;
  int nearest_distance = 2 * (int)pp_max(1, ((int64_t)strlen(typed) + 1) / 3) + 2;
  for (int nth = 0; nth < c->known_count; nth++) {
    if (is_among(typed, directions, count) && is_among(c->known[nth], directions, count))
      return c->known[nth];
    int distance = distance_between(typed, c->known[nth]);
    if (distance < nearest_distance) {
      nearest = c->known[nth];
      nearest_distance = distance;
    }
  }
  return nearest;
}

static int compare_names(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void pp_refuse_unknown_option(pp_call *c) {
  const pp_given_option *unknown = c->given;
  while (unknown->was_read)
    unknown++;
  char typed[LONGEST_COMPARED + 1];
  snprintf(typed, sizeof typed, "%s", unknown->name);
  for (char *letter = typed; *letter; letter++) // tolower would ask the locale
    *letter = (char)(*letter >= 'A' && *letter <= 'Z' ? *letter - 'A' + 'a' : *letter);
  pp_description shown = pp_describe(c, unknown->index - 1);
  const char *nearest = nearest_option(c, typed);
  if (nearest)
    pp_raise(c, "unknown option %s; did you mean \"%s\"?", shown.text, nearest);
  qsort((void *)c->known, c->known_count, sizeof *c->known, compare_names);
  char listed[256] = "";
  for (size_t nth = 0, used = 0; nth < c->known_count; nth++, used = strlen(listed))
    snprintf(listed + used, sizeof listed - used, "%s%s", nth ? ", " : "", c->known[nth]);
  pp_raise(c, "unknown option %s; the options are: %s", shown.text, listed);
}
