#include "lua/string_order.h"

#include "cpu/prefetch.h"
#include "strings/addresses.h"

enum { BATCH = 1024 };

// At first the codes number the distinct strings in the order that they come.
typedef struct {
  pp_array *codes;
  int kept_scratch; // all that the call had before, and the codes
  pp_array *memory; // of `firsts`
  int64_t distinct;
  const int32_t *firsts; // where a list has each; null for a list of just those
} numbering;

static numbering start_numbering(pp_call *c, int64_t count) {
  numbering job = {.codes = pp_allocate_scratch(c, PP_INT32, count, PP_CPU)};
  job.kept_scratch = c->context->scratch_count;
  job.memory = pp_call_scratch(c);
  return job;
}

// The table grows with the distinct strings, so that it stays in the cache if they are few.
static void number_batch(pp_call *c, numbering *job, pp_address_table *table,
                         const int64_t *addresses, int64_t count) {
  if (table->distinct + count > table->capacity) {
    int64_t capacity = pp_min(pp_max(2 * count, 4 * table->capacity), table->expected);
    pp_array *memory =
        pp_allocate_scratch(c, PP_UINT8, (int64_t)pp_address_table_bytes(table, capacity), PP_CPU);
    pp_move_address_table(table, capacity, memory->data);
    pp_array_replace(job->memory, memory);
    pp_release_scratch(c->context, job->kept_scratch + 1);
  }
  pp_number_addresses(table, addresses, count, (int32_t *)job->codes->data + table->seen);
  job->distinct = table->distinct;
  job->firsts = table->firsts;
}

static void number_by_address(pp_call *c, numbering *job, const pp_byte_string *strings) {
  pp_address_table table = {.expected = job->codes->length};
  while (table.seen < table.expected) {
    int64_t addresses[BATCH], count = pp_min(BATCH, table.expected - table.seen);
    for (int64_t at = 0; at < count; at++)
      addresses[at] = (intptr_t)strings[table.seen + at].bytes;
    number_batch(c, job, &table, addresses, count);
  }
}

// Also leaves the distinct strings at the front of their ranges.
static numbering number_strings(pp_call *c, pp_strings *strings) {
  numbering job = start_numbering(c, strings->count);
  if (PP_IS_ADDRESS_A_CODE && !strings->column) {
    number_by_address(c, &job, strings->ranges->data);
  } else {
    pp_dictionary dictionary = {.memory = job.memory};
    pp_number_by_bytes(c, *strings, &dictionary, job.codes);
    job.distinct = dictionary.distinct;
    job.firsts = pp_first_strings(&dictionary);
  }
  pp_make_ranges(c, strings, job.firsts, job.distinct);
  pp_byte_string *ranges = strings->ranges->data;
  for (int64_t number = 0; !strings->column && number < job.distinct; number++)
    ranges[number] = ranges[job.firsts[number]];
  return job;
}

static void renumber(int32_t *codes, int64_t count, const int32_t *ranks) {
  enum { LINE = PP_CACHE_LINE / sizeof *codes, AHEAD = 2048 };
  int64_t at = 0;
  for (; at + LINE <= count; at += LINE) {
    pp_prefetch_line(codes + at, AHEAD);
#pragma GCC unroll 16
    for (int nth = 0; nth < LINE; nth++)
      codes[at + nth] = ranks[codes[at + nth]];
  }
  for (; at < count; at++)
    codes[at] = ranks[codes[at]];
}

// Renumbers the codes in the order of the distinct strings, whose ranges it releases. With
// `pushes`, it pushes them in that order, in a list or a column as they came.
static void finish_numbering(pp_call *c, numbering job, pp_strings strings,
                             pp_wanted_strings wanted, bool pushes) {
  if (!job.firsts)
    pp_array_release(job.memory);
  int64_t *work = PP_SCRATCH_STRUCTS(c, int64_t, PP_STRING_ORDER_WORDS * job.distinct);
  pp_check_strings_alive(c, strings);
  int64_t ordered = pp_order_strings(strings.ranges->data, job.distinct, wanted, work);
  pp_array_release(strings.ranges);
  int32_t *ranks = (int32_t *)(work + job.distinct), *indices = ranks + job.distinct;
  for (int64_t number = 0; ordered < job.distinct && number < job.distinct; number++)
    ranks[number] = wanted.are_largest ? -1 : (int32_t)ordered;
  for (int32_t rank = 0; rank < ordered; rank++) {
    ranks[work[rank]] = rank;
    indices[rank] = job.firsts ? job.firsts[work[rank]] : (int32_t)work[rank];
  }
  if (!wanted.in_any_order)
    renumber(job.codes->data, job.codes->length, ranks);
  if (pushes && strings.column)
    pp_push_column_of(c, strings.list.index, indices, ordered);
  else if (pushes)
    pp_push_items(c, strings.list.index, indices, ordered, 0);
  pp_release_scratch(c->context, job.kept_scratch);
}

static pp_array *order_own(pp_call *c, pp_strings strings, pp_wanted_strings wanted, bool pushes) {
  numbering job = number_strings(c, &strings);
  finish_numbering(c, job, strings, wanted, pushes);
  return job.codes;
}

pp_array *pp_rank_strings(pp_call *c, pp_strings strings, pp_wanted_strings wanted) {
  return order_own(c, strings, wanted, false);
}

// False if an item is no string.
static bool number_with_hook(pp_call *c, pp_argument list, numbering *job,
                             pp_address_table *table) {
  lua_State *L = c->L;
  while (table->seen < table->expected) {
    int64_t addresses[BATCH], count = pp_min(BATCH, table->expected - table->seen);
    pp_push_hook(c, "copy_addresses");
    lua_pushvalue(L, list.index);
    lua_pushinteger(L, count);
    lua_pushlightuserdata(L, addresses);
    lua_pushinteger(L, table->seen);
    lua_call(L, 4, 1);
    bool are_strings = lua_toboolean(L, -1);
    lua_pop(L, 1);
    if (!are_strings)
      return false;
    number_batch(c, job, table, addresses, count);
  }
  return true;
}

// Pushes the first of each string, and gives their ranges. Null if a finaliser has replaced one
// since its address was read: nothing but this list keeps them alive.
static pp_array *take_distinct(pp_call *c, pp_argument list, const pp_address_table *table) {
  pp_array *ranges =
      pp_allocate_scratch(c, PP_UINT8, table->distinct * (int64_t)sizeof(pp_byte_string), PP_CPU);
  pp_push_items(c, list.index, table->firsts, table->distinct, 0);
  if (!pp_copy_ranges(c, pp_argument_at(c, lua_gettop(c->L), ""), table->distinct, ranges->data))
    return NULL;
  const pp_byte_string *strings = ranges->data;
  for (int64_t number = 0; number < table->distinct; number++)
    if ((intptr_t)strings[number].bytes != table->addresses[number])
      return NULL;
  return ranges;
}

// The quick way for a long list on LuaJIT, which takes no snapshot. Null if it does not apply, or
// an item is at fault.
static pp_array *order_compiled(pp_call *c, pp_argument list, pp_wanted_strings wanted) {
  int count = pp_compilable_length(c, list);
  if (count == 0)
    return NULL;
  numbering job = start_numbering(c, count);
  pp_address_table table = {.expected = count};
  pp_array *ranges =
      number_with_hook(c, list, &job, &table) ? take_distinct(c, list, &table) : NULL;
  if (!ranges) {
    pp_release_scratch(c->context, job.kept_scratch - 1);
    return NULL;
  }
  job.firsts = NULL;
  const pp_strings distinct = {pp_argument_at(c, lua_gettop(c->L), ""), job.distinct, ranges, NULL};
  finish_numbering(c, job, distinct, wanted, true);
  return job.codes;
}

pp_call_operand pp_read_ordered_codes(pp_call *c, pp_argument list, pp_wanted_strings wanted) {
  pp_array *codes = order_compiled(c, list, wanted);
  if (!codes)
    codes = order_own(c, pp_read_strings(c, list), wanted, true);
  return (pp_call_operand){.array = codes, .name = list.name, .strings = lua_gettop(c->L)};
}
