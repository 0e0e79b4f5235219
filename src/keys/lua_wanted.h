// Reads what `aggregate` is asked for.
#ifndef PP_KEYS_LUA_WANTED_H
#define PP_KEYS_LUA_WANTED_H

#include "lua/results.h"
#include "reduce/reduce.h"

typedef enum {
  PP_WANTS_FOLD,
  PP_WANTS_QUANTILE,
  PP_WANTS_FIRST,
  PP_WANTS_LAST,
  PP_WANTS_COUNT
} pp_wanted_kind;

typedef struct pp_entry {
  pp_byte_string name;
  int first_part; // where its parts start in the holder
  pp_wanted_kind kind;
  pp_fold op; // a first or last value is read as for a min
  double q;
  bool skips_nans;
  struct pp_entry *next_quantile; // of the same values, or null
  bool is_done;
} pp_entry;

typedef struct {
  pp_entry *entries; // by name, so that an error does not depend on the order of a table's keys
  int count;
  int holder; // the stack index of a list of their parts, which nobody else can change
} pp_wanted;

// The first array among the values also gives the call its device, unless it has one.
pp_wanted pp_read_wanted(pp_call *c, pp_argument wanted);

typedef enum { PP_ENTRY_NAME, PP_ENTRY_VALUES, PP_ENTRY_OPTION, PP_ENTRY_PARTS } pp_entry_part;

// `name` is what errors call it.
pp_argument pp_push_entry_part(pp_call *c, const pp_wanted *wanted, const pp_entry *entry,
                               pp_entry_part part, const char *name);

typedef struct {
  char text[72];
} pp_entry_label;

// As "wanted.NAME", and then the suffix.
pp_entry_label pp_label_entry(const pp_entry *entry, const char *suffix);

#endif
