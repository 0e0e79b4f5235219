// The table is cut into tiles, by its shape alone: bands of rows, and strips of columns. A tile's
// rows fold into lanes. Narrow rows are first joined end to end, so a column then has several
// lanes. The bands' outcomes are combined in order.
#include "reduce/cpu_columns.h"

#include "core/memory.h"
#include "cpu/isa.h"
#include "cpu/move.h"
#include "cpu/pool.h"
#include "reduce/cpu_lanes.h"
#include "reduce/cpu_moments.h"

PP_KERNELS_BY_DTYPE(pp_lanes_kernels, lanes, avx2)

// The most lanes of joined rows, and of any strip.
enum { JOINED_LANES = 512, MOST_LANES = 2048 };
_Static_assert(MOST_LANES * 2 <= PP_PIECE_BYTES / 2, "a row of narrow elements is widened at once");

enum { PREFETCH_DISTANCE = 2048 }; // in bytes

// Each has 8 bytes a lane. A tile with huge numbers is folded again, into the shrunk ones: a
// float64's terms are scaled down, and a float32's sum is taken wholly in doubles, as a mean's is.
enum { VALUES, EXTRAS, SHRUNK_VALUES, SHRUNK_EXTRAS, ORIGINS, COUNTS, NEUTRAL, FIRST_ROW };
enum { ROOMS = FIRST_ROW + PP_ROWS_AT_ONCE };

typedef struct {
  pp_folding *job;
  pp_dtype dtype;      // that the kernel takes
  int64_t width, span; // of a row, and of a joined one
  int64_t band_length, bands, strip_lanes, strips;
  int64_t ahead;        // as in pp_some_rows
  char *rooms;          // for each thread
  pp_outcome *outcomes; // of each band's columns, unless there is only one band
} tiling;

typedef struct {
  int64_t begin;      // its first element
  int64_t rows;       // joined ones, of which the last may be cut short
  int64_t last_lanes; // that have an element in that one
  int64_t lanes;
  char *rooms;
} tile;

static int64_t room_bytes(const tiling *all) {
  return all->strip_lanes * 8;
}

static void *room_of(const tiling *all, const tile *own, int nth) {
  return own->rooms + nth * room_bytes(all);
}

static void fill(void *room, pp_dtype dtype, int64_t count, pp_partial value) {
  pp_store_partial(dtype, room, 0, value);
  pp_repeat_first(room, (size_t)pp_width(dtype), count);
}

static pp_partial identity(const tiling *all) {
  const pp_fold op = all->job->reduction->op;
  return pp_identity(pp_fold_is_moment(op) ? PP_FOLD_SUM : op, all->dtype);
}

// An element that changes nothing.
static pp_partial neutral(const tiling *all) {
  return all->job->reduction->skips_nans ? pp_real_partial(NAN) : identity(all);
}

// The kernel reads whole blocks, so a row at the table's end is filled up from `filler`. That also
// stands in for a row at fault.
static const void *read_row(const tiling *all, int64_t begin, int64_t lanes, const char *filler,
                            char *room) {
  const int64_t count = pp_min(lanes, all->job->a->length - begin), width = pp_width(all->dtype);
  const void *elements = pp_read_piece(all->job, begin, count, room);
  if (!elements || count == lanes)
    return elements ? elements : filler;
  memmove(room, elements, (size_t)(count * width));
  memcpy(room + count * width, filler + count * width, (size_t)((lanes - count) * width));
  return room;
}

static void fold_rows(const tiling *all, const tile *own, bool is_shrunk) {
  const pp_reduction *reduction = all->job->reduction;
  const pp_fold op = is_shrunk && reduction->op == PP_FOLD_SUM ? PP_FOLD_MEAN : reduction->op;
  const pp_lanes lanes = {op,
                          all->job->wants_index,
                          reduction->skips_nans,
                          pp_divide_up(own->lanes, PP_LANE_BLOCK) * PP_LANE_BLOCK,
                          is_shrunk ? PP_SHRINK : 1,
                          room_of(all, own, is_shrunk ? SHRUNK_VALUES : VALUES),
                          room_of(all, own, is_shrunk ? SHRUNK_EXTRAS : EXTRAS),
                          room_of(all, own, ORIGINS),
                          room_of(all, own, COUNTS)};
  const size_t row_bytes = (size_t)(lanes.count * pp_width(all->dtype));
  const void *filler = room_of(all, own, NEUTRAL);
  fill(lanes.values, pp_lane_dtype(op, all->dtype), lanes.count,
       lanes.wants_index ? neutral(all) : identity(all));
  if (lanes.wants_index || op == PP_FOLD_VARIANCE || op == PP_FOLD_PRODUCT)
    memset(lanes.extras, 0, (size_t)lanes.count * 8);
  if (lanes.skips_nans)
    memset(lanes.counts, 0, row_bytes);
  // Memory is quickest when each of the rows is from a stream of its own. But the first of equal
  // extremes is only found in order.
  const int64_t steps = pp_divide_up(own->rows, PP_ROWS_AT_ONCE);
  pp_some_rows some = {.ahead = all->ahead};
  for (int64_t step = 0; step < steps; step++, some.first += PP_ROWS_AT_ONCE) {
    for (int nth = 0; nth < PP_ROWS_AT_ONCE; nth++) {
      const int64_t row = lanes.wants_index ? some.first + nth : step + nth * steps;
      some.rows[nth] = row < own->rows ? read_row(all, own->begin + row * all->span, lanes.count,
                                                  filler, room_of(all, own, FIRST_ROW + nth))
                                       : filler;
      if (row == 0 && op == PP_FOLD_VARIANCE) {
        memcpy(lanes.origins, some.rows[0], row_bytes);
        filler = lanes.skips_nans ? filler : lanes.origins;
      }
    }
    lanes_kernels(all->dtype)->fold(&lanes, &some);
  }
}

// Whether the lanes can overflow where the result does not.
PP_ALWAYS_INLINE bool may_overflow(const tiling *all) {
  const pp_fold op = all->job->reduction->op;
  return all->job->a->dtype == PP_FLOAT32 ? op == PP_FOLD_SUM
                                          : all->dtype == PP_FLOAT64 && pp_fold_is_moment(op);
}

// Only an element that is not finite makes the squares NaN.
PP_ALWAYS_INLINE bool is_huge(const tiling *all, const tile *own, int64_t lane) {
  if (all->job->reduction->op == PP_FOLD_VARIANCE)
    return ((const double *)room_of(all, own, EXTRAS))[lane] >= PP_SAFE_TO_ADD;
  return !(fabs(((const double *)room_of(all, own, VALUES))[lane]) < PP_SAFE_TO_ADD);
}

PP_ALWAYS_INLINE int64_t count_in(const tiling *all, const tile *own, int64_t lane) {
  if (all->job->reduction->skips_nans)
    return (int64_t)pp_load_bits(pp_width(all->dtype), room_of(all, own, COUNTS), lane);
  return own->rows - (lane >= own->last_lanes);
}

// The position of a lane's extreme.
PP_ALWAYS_INLINE int64_t place_of(const tiling *all, const tile *own, int64_t lane) {
  const uint64_t row = pp_load_bits(pp_width(all->dtype), room_of(all, own, EXTRAS), lane);
  return own->begin + (int64_t)row * all->span + lane;
}

PP_ALWAYS_INLINE pp_outcome outcome_of(const tiling *all, const tile *own, int64_t lane) {
  const pp_fold op = all->job->reduction->op;
  const int64_t count = count_in(all, own, lane);
  if (count == 0)
    return pp_no_outcome(all->job);
  const bool is_shrunk = may_overflow(all) && is_huge(all, own, lane);
  const void *values = room_of(all, own, is_shrunk ? SHRUNK_VALUES : VALUES);
  const void *extras = room_of(all, own, is_shrunk ? SHRUNK_EXTRAS : EXTRAS);
  if (op == PP_FOLD_MEAN)
    return (pp_outcome){
        .total = {(double)count, {((const double *)values)[lane], 0}, is_shrunk ? PP_SHRINK : 1}};
  if (op == PP_FOLD_VARIANCE)
    return (pp_outcome){
        .spread = pp_spread_around(pp_load_exactly(all->dtype, room_of(all, own, ORIGINS), lane),
                                   (double)count, ((const double *)values)[lane],
                                   ((const double *)extras)[lane], is_shrunk)};
  pp_outcome one = {.value = pp_load_partial(pp_lane_dtype(op, all->dtype), values, lane)};
  if (op == PP_FOLD_PRODUCT)
    one.value.exponent = ((const int64_t *)extras)[lane];
  if (!all->job->wants_index)
    return one;
  if (!pp_is_float(all->job->a->dtype) && pp_is_float(all->dtype))
    one.value = pp_integer_partial((uint64_t)(int64_t)one.value.real);
  one.place = place_of(all, own, lane);
  return one;
}

static void give_moments(const tiling *all, const tile *own, double *out) {
  const double *values = room_of(all, own, VALUES), *squares = room_of(all, own, EXTRAS);
  const pp_reduction reduction = *all->job->reduction;
  for (int64_t lane = 0; lane < own->lanes; lane++) {
    const double count = (double)count_in(all, own, lane);
    out[lane] =
        reduction.op == PP_FOLD_MEAN
            ? values[lane] / count
            : pp_variance_around(count, values[lane], squares[lane], (double)reduction.ddof);
  }
}

static void give_indices(const tiling *all, const tile *own, int64_t first_column) {
  for (int64_t lane = 0; lane < own->lanes; lane++)
    pp_give_index(all->job, first_column + lane,
                  count_in(all, own, lane) == 0 ? -1 : place_of(all, own, lane));
}

// A table of few rows has nearly as many results as elements, so those need loops of their own.
// False unless each lane is a whole column. The results of huge lanes are still to be mended.
static bool give_lanes(const tiling *all, const tile *own, int64_t first_column) {
  pp_folding *job = all->job;
  const pp_fold op = job->reduction->op;
  if (all->outcomes || all->span > all->width || (op == PP_FOLD_PRODUCT && pp_is_float(all->dtype)))
    return false;
  if (job->wants_index) {
    give_indices(all, own, first_column);
    return true;
  }
  if (pp_fold_is_moment(op))
    give_moments(all, own, pp_array_at(job->out, first_column));
  else
    pp_caster(pp_lane_dtype(op, all->dtype), job->out->dtype)(room_of(all, own, VALUES), own->lanes,
                                                              pp_array_at(job->out, first_column));
  if (job->reduction->skips_nans && pp_fold_is_extreme(op))
    for (int64_t lane = 0; lane < own->lanes; lane++)
      if (count_in(all, own, lane) == 0)
        pp_give_outcome(job, first_column + lane, pp_no_outcome(job));
  return true;
}

// The commonest outcomes of a band get a loop of their own, here and in combine_bands.
static bool are_plain_sums(const tiling *all) {
  const pp_reduction *reduction = all->job->reduction;
  return reduction->op == PP_FOLD_SUM && !reduction->skips_nans && pp_is_float(all->dtype);
}

static void fold_tile(void *context, int64_t nth, int seat) {
  const tiling *all = context;
  const int64_t band = nth / all->strips, first_column = nth % all->strips * all->strip_lanes;
  const int64_t begin = band * all->band_length;
  const int64_t length = pp_min(all->band_length, all->job->a->length - begin);
  tile own = {.begin = begin + first_column,
              .rows = pp_divide_up(length, all->span),
              .lanes = pp_min(all->strip_lanes, all->span - first_column),
              .rooms = all->rooms + room_bytes(all) * ROOMS * seat};
  own.last_lanes = length - (own.rows - 1) * all->span;
  if (pp_has_fault_before(all->job, own.begin))
    return;
  fill(room_of(all, &own, NEUTRAL), all->dtype, all->strip_lanes, neutral(all));
  fold_rows(all, &own, false);
  bool has_huge = false;
  if (may_overflow(all))
    for (int64_t lane = 0; lane < own.lanes; lane++)
      has_huge |= is_huge(all, &own, lane);
  if (has_huge)
    fold_rows(all, &own, true);
  const bool is_given = give_lanes(all, &own, first_column);
  if (is_given && !has_huge)
    return;
  if (all->outcomes && all->span == all->width && !has_huge && are_plain_sums(all)) {
    pp_outcome *outcomes = all->outcomes + band * all->width + first_column;
    const double *sums = room_of(all, &own, VALUES);
    for (int64_t lane = 0; lane < own.lanes; lane++)
      outcomes[lane].value.real = sums[lane];
    return;
  }
  for (int64_t column = 0; column < pp_min(own.lanes, all->width); column++) {
    if (is_given && !is_huge(all, &own, column))
      continue;
    pp_outcome total = outcome_of(all, &own, column);
    for (int64_t lane = column + all->width; lane < own.lanes; lane += all->width)
      pp_add_outcome(all->job, &total, outcome_of(all, &own, lane));
    if (all->outcomes)
      all->outcomes[band * all->width + first_column + column] = total;
    else
      pp_give_outcome(all->job, first_column + column, total);
  }
}

static void combine_bands(void *context, int64_t begin, int64_t end) {
  const tiling *all = context;
  for (int64_t column = begin; column < end; column++) {
    pp_outcome total = pp_no_outcome(all->job);
    if (all->bands > 0 && are_plain_sums(all)) {
      double sum = 0;
      for (int64_t band = 0; band < all->bands; band++)
        sum += all->outcomes[band * all->width + column].value.real;
      total = (pp_outcome){.value = pp_real_partial(sum), .place = 0};
    } else {
      for (int64_t band = 0; band < all->bands; band++)
        pp_add_outcome(all->job, &total, all->outcomes[band * all->width + column]);
    }
    pp_give_outcome(all->job, column, total);
  }
}

static void plan_tiles(tiling *all) {
  const int64_t width = all->width, length = all->job->a->length;
  // Finishing a lane costs about as much as starting a row, so a small table is made square.
  int64_t joined = pp_max(1, pp_min(JOINED_LANES, (int64_t)sqrt((double)length)) / width);
  const int64_t per_blocks = PP_LANE_BLOCK / pp_min(width & -width, PP_LANE_BLOCK);
  if (joined > per_blocks) // so that no lanes are idle
    joined -= joined % per_blocks;
  all->span = joined * width;
  all->band_length = all->span * (PP_LANE_BYTES / pp_width(all->dtype));
  all->bands = pp_divide_up(length, all->band_length);
  const int64_t blocks = pp_divide_up(all->span, PP_LANE_BLOCK);
  all->strip_lanes = pp_divide_up(blocks, pp_divide_up(all->span, MOST_LANES)) * PP_LANE_BLOCK;
  all->strips = pp_divide_up(all->span, all->strip_lanes);
  const int64_t row_bytes = all->span * pp_width(all->dtype);
  if (!all->job->source && !all->job->widen)
    all->ahead = all->job->wants_index ? PP_ROWS_AT_ONCE * row_bytes
                 : all->strips > 1     ? row_bytes
                                       : PREFETCH_DISTANCE;
}

pp_status pp_fold_columns(pp_folding *job, pp_error *error) {
  const pp_dtype own = job->a->dtype;
  const bool needs_words = job->wants_index || pp_fold_is_moment(job->reduction->op);
  const bool is_widened = own == PP_FLOAT16 || (needs_words && pp_width(own) < 4);
  tiling all = {.job = job, .dtype = is_widened ? PP_FLOAT32 : own, .width = job->out->length};
  job->widen = is_widened ? pp_caster(own, all.dtype) : NULL;
  plan_tiles(&all);
  const int64_t grain = PP_GRAIN_BYTES / pp_width(all.dtype);
  const int threads = (int)pp_min(
      pp_threads_for(job->a->length, job->source ? pp_min(grain, job->source->grain) : grain),
      all.bands * all.strips);
  const size_t rooms = (size_t)(room_bytes(&all) * ROOMS * threads);
  const size_t outcomes = (size_t)(all.bands > 1 ? all.bands * all.width : 0);
  void *memory;
  PP_TRY(pp_allocate(rooms + outcomes * sizeof(pp_outcome), &memory, error));
  all.rooms = memory;
  all.outcomes = outcomes ? (pp_outcome *)(all.rooms + rooms) : NULL;
  pp_pool_run_seated(threads, all.bands * all.strips, fold_tile, &all);
  if (all.bands != 1 && job->fault == PP_ALL_VALID)
    pp_for_ranges(threads, all.width, PP_LANE_BLOCK, combine_bands, &all);
  pp_release(memory);
  return PP_OK;
}
