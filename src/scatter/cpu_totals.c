// Sums whose totals need more bits than the target has. A total is kept for each of the target's
// elements or, where that takes more memory, for each position. Then all positions that are equal
// share the total of the last of them.
#include "core/memory.h"
#include "cpu/backend.h"
#include "gather/cpu.h"
#include "scatter/cpu.h"
#include "set/set.h"

enum { MOST_BYTES_A_POSITION = 48, LOOKAHEAD = 32, COPIED_FROM_POSITIONS = 4096 };

typedef struct {
  int64_t position;
  int64_t last_plus_one; // 0 while the entry is free
} entry;

typedef struct {
  void *block; // to release; the totals are at its start
  int64_t count;
  int64_t *lasts; // the index of each position's total; null if each element has one
  void *rest;     // 8 bytes a position, if there are `lasts`
} totals_room;

// `table` is clear, and has more entries than there are positions.
static void find_lasts(const pp_array *positions, uint64_t seed, entry *table, int64_t entries,
                       int64_t *lasts) {
  for (int64_t end = positions->length; end > 0; end -= PP_BATCH) {
    const int64_t count = pp_min(PP_BATCH, end), first = end - count;
    pp_batch room;
    const int64_t *batch = pp_read_positions(positions, first, count, &room);
    for (int64_t i = count - 1; i >= 0; i--) {
      if (i >= LOOKAHEAD)
        __builtin_prefetch(table + pp_home_bucket((uint64_t)batch[i - LOOKAHEAD], seed, entries));
      int64_t at = pp_home_bucket((uint64_t)batch[i], seed, entries);
      while (table[at].last_plus_one && table[at].position != batch[i])
        at = at + 1 < entries ? at + 1 : 0;
      if (!table[at].last_plus_one)
        table[at] = (entry){batch[i], first + i + 1};
      lasts[first + i] = table[at].last_plus_one - 1;
    }
  }
}

// The totals have at most 16 bytes each, and are not cleared.
static pp_status make_room(const pp_scattering *job, uint64_t seed, int64_t total_bytes,
                           totals_room *room, pp_error *error) {
  const int64_t rows = job->target->length, count = job->positions->length;
  *room = (totals_room){.count = rows};
  if (rows * total_bytes <= count * MOST_BYTES_A_POSITION)
    return pp_allocate((size_t)(rows * total_bytes), &room->block, error);
  // The table's memory is used again for the totals and the rest.
  const int64_t entries = 2 * count;
  const size_t table_bytes = (size_t)entries * sizeof(entry);
  PP_TRY(pp_allocate(table_bytes + (size_t)count * sizeof(int64_t), &room->block, error));
  room->count = count;
  room->rest = (char *)room->block + count * total_bytes;
  room->lasts = (int64_t *)((char *)room->block + table_bytes);
  memset(room->block, 0, table_bytes);
  find_lasts(job->positions, seed, room->block, entries, room->lasts);
  return PP_OK;
}

static pp_status convert(const pp_array *from, const pp_array *to, pp_error *error) {
  int64_t invalid;
  return pp_cpu_convert(from, to, PP_TRUNCATE, &invalid, error);
}

static pp_status apply_to_copy(pp_scattering job, const pp_array *copy, int *met, pp_error *error) {
  PP_TRY(convert(job.target, copy, error));
  job.target = copy;
  *met = pp_apply_scattering(&job);
  return PP_OK;
}

// Adds to a float64 copy of the target, and rounds that back.
static pp_status add_in_float64(pp_scattering job, double *room, pp_error *error) {
  const pp_array totals = pp_borrow(room, job.target->length, PP_FLOAT64, PP_CPU);
  int met;
  PP_TRY(apply_to_copy(job, &totals, &met, error));
  return convert(&totals, job.target, error);
}

// Gathers the elements that the positions name, adds to those, and sets them in order. So the last
// of equal positions wins, which is the one with the total.
static pp_status add_to_gathered(const pp_scattering *job, const totals_room *room,
                                 pp_error *error) {
  const pp_array held = pp_borrow(room->rest, room->count, job->target->dtype, PP_CPU);
  const pp_array lasts = pp_borrow(room->lasts, room->count, PP_INT64, PP_CPU);
  const pp_addressing addressing = {job->target->length, job->base, true};
  int64_t invalid;
  PP_TRY(pp_cpu_gather(job->target, job->positions, &addressing, 1, (pp_element){.u64 = 0}, &held,
                       &invalid, error));
  PP_TRY(add_in_float64((pp_scattering){&held, &lasts, 0, PP_SCATTER_SUM, job->values, job->stride},
                        room->block, error));
  pp_apply_scattering(
      &(pp_scattering){job->target, job->positions, job->base, PP_SCATTER_SET, held, 1});
  return PP_OK;
}

typedef struct {
  float *element;
  double total;
} open_total;

// Briggs and Torczon's sparse set, which needs no hashing: for the time being, an element holds the
// index of its total. Other bits cannot pass for that, as the total points back at its element.
static void add_by_sparse_set(const pp_scattering *job, open_total *totals) {
  const pp_array *target = job->target;
  const float *values = job->values.data;
  uint32_t used = 0;
  for (int64_t first = 0; first < job->positions->length; first += PP_BATCH) {
    const int64_t count = pp_min(PP_BATCH, job->positions->length - first);
    pp_batch room;
    const int64_t *positions = pp_read_positions(job->positions, first, count, &room);
    for (int64_t i = 0; i < count; i++) {
      const int64_t ahead = pp_min(i + LOOKAHEAD, count - 1);
      const uint64_t row = (uint64_t)positions[i] - (uint64_t)job->base;
      const uint64_t later = (uint64_t)positions[ahead] - (uint64_t)job->base;
      if (later < (uint64_t)target->length)
        __builtin_prefetch((float *)target->data + later, 1);
      if (row >= (uint64_t)target->length)
        continue;
      float *element = (float *)target->data + row;
      uint32_t index;
      memcpy(&index, element, sizeof index);
      totals[used].element = NULL; // spares a branch on the bits, which no CPU could predict
      index = index < used ? index : used;
      if (totals[index].element != element) {
        index = used++;
        totals[index] = (open_total){element, *element};
        memcpy(element, &index, sizeof index);
      }
      totals[index].total += values[(first + i) * job->stride];
    }
  }
  for (uint32_t index = 0; index < used; index++)
    *totals[index].element = (float)totals[index].total;
}

static pp_status add_floats(const pp_scattering *job, uint64_t seed, pp_error *error) {
  const int64_t count = job->positions->length;
  if (job->target->dtype == PP_FLOAT32 && job->target->length > 2 * count && count <= UINT32_MAX) {
    void *totals;
    PP_TRY(pp_allocate((size_t)count * sizeof(open_total), &totals, error));
    add_by_sparse_set(job, totals);
    pp_release(totals);
    return PP_OK;
  }
  totals_room room;
  PP_TRY(make_room(job, seed, sizeof(double), &room, error));
  pp_status status =
      room.lasts ? add_to_gathered(job, &room, error) : add_in_float64(*job, room.block, error);
  pp_release(room.block);
  return status;
}

typedef struct {
  const pp_scattering *job;
  totals_room room;
  int64_t invalid;
} audit;

// Calls `visit` for each position but none, with its row in the target and its total's index.
static void visit_updates(audit *state,
                          void (*visit)(audit *state, int64_t row, int64_t slot, int64_t value)) {
  const pp_scattering *job = state->job;
  for (int64_t first = 0; first < job->positions->length; first += PP_BATCH) {
    const int64_t count = pp_min(PP_BATCH, job->positions->length - first);
    pp_batch room;
    const int64_t *positions = pp_read_positions(job->positions, first, count, &room);
    for (int64_t at = first; at < first + count; at++) {
      const uint64_t row = (uint64_t)positions[at - first] - (uint64_t)job->base;
      if (row < (uint64_t)job->target->length)
        visit(state, (int64_t)row, state->room.lasts ? state->room.lasts[at] : (int64_t)row,
              pp_scalar_load(job->values.dtype, job->values.data, at * job->stride).integer);
    }
  }
}

static void tally(audit *state, int64_t row, int64_t slot, int64_t value) {
  ((pp_int128 *)state->room.block)[slot] += value;
}

// A wrapped total is the true one just if taking the values off it leaves an element of the dtype.
static void check(audit *state, int64_t row, int64_t slot, int64_t value) {
  const pp_array *target = state->job->target;
  const pp_int128 before = pp_scalar_load(target->dtype, target->data, row).integer -
                           ((const pp_int128 *)state->room.block)[slot];
  if (before < pp_lowest_integer(target->dtype) || before > pp_highest_integer(target->dtype))
    state->invalid = pp_min(state->invalid, row);
}

static void take_back(audit *state, int64_t row, int64_t slot, int64_t value) {
  const pp_array *target = state->job->target;
  const int width = pp_width(target->dtype);
  pp_store_bits(width, target->data, row, pp_load_bits(width, target->data, row) - (uint64_t)value);
}

// Integers add up in the target itself, since sums that wrap can be undone. Only if one did wrap is
// there anything to check.
static pp_status audit_integers(const pp_scattering *job, uint64_t seed, int64_t *invalid,
                                pp_error *error) {
  audit state = {.job = job, .invalid = PP_ALL_VALID};
  pp_status status = make_room(job, seed, sizeof(pp_int128), &state.room, error);
  if (status == PP_OK) {
    memset(state.room.block, 0, (size_t)state.room.count * sizeof(pp_int128));
    visit_updates(&state, tally);
    visit_updates(&state, check);
  }
  if (status != PP_OK || state.invalid != PP_ALL_VALID)
    visit_updates(&state, take_back);
  pp_release(state.room.block);
  *invalid = state.invalid;
  return status;
}

static bool has_float64_totals(const pp_scattering *job) {
  return pp_has_wide_totals(job->op, job->target->dtype) && pp_is_float(job->target->dtype);
}

// It is quicker to copy a small target than to read the positions twice, so they are checked only
// if one strays. A sum that wraps leaves all still to do.
static pp_status try_on_copy(const pp_scattering *job, const pp_addressing *addressing,
                             bool *is_done, int64_t *invalid, pp_error *error) {
  pp_array copy = pp_borrow(NULL, job->target->length,
                            has_float64_totals(job) ? PP_FLOAT64 : job->target->dtype, PP_CPU);
  PP_TRY(pp_allocate(pp_array_bytes(&copy), &copy.data, error));
  int met = 0;
  pp_status status = apply_to_copy(*job, &copy, &met, error);
  if (status == PP_OK && (met & PP_MET_STRAY))
    status = pp_cpu_check_positions(job->positions, addressing, invalid, error);
  *is_done = !(met & PP_MET_WRAP);
  if (status == PP_OK && *invalid == PP_ALL_VALID && *is_done)
    status = convert(&copy, job->target, error);
  pp_release(copy.data);
  return status;
}

pp_status pp_cpu_scatter(const pp_array *target, const pp_array *positions,
                         const pp_addressing *addressing, const pp_updates *updates,
                         pp_scatter_faults *faults, pp_error *error) {
  const int64_t stride = updates->values != NULL;
  void *values = (void *)(stride ? updates->values : &updates->value);
  const pp_scattering job = {
      target,
      positions,
      addressing->base,
      updates->op,
      pp_borrow(values, stride ? positions->length : 1, target->dtype, PP_CPU),
      stride};
  bool is_done = false;
  if (positions->length >= pp_max(COPIED_FROM_POSITIONS, (int64_t)pp_array_bytes(target) / 2))
    PP_TRY(try_on_copy(&job, addressing, &is_done, &faults->position, error));
  else
    PP_TRY(pp_cpu_check_positions(positions, addressing, &faults->position, error));
  if (is_done || faults->position != PP_ALL_VALID)
    return PP_OK;
  if (has_float64_totals(&job))
    return add_floats(&job, updates->seed, error);
  return pp_apply_scattering(&job) & PP_MET_WRAP
             ? audit_integers(&job, updates->seed, &faults->total, error)
             : PP_OK;
}
