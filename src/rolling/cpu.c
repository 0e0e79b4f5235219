// A tile holds its own rows and a halo: the other rows that their windows reach. Where windows are
// longer than a halo may be, the rows that they all share are replaced by one row of totals, which
// comes from a tree. So neither time nor memory follows the windows' length.
#include "rolling/cpu.h"

#include "array/cpu_convert.h"
#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/pool.h"
#include "cpu/threading.h"

PP_KERNELS_BY_WIDTH(pp_rolling_kernels, rolling)
PP_KERNELS(pp_series_kernels, series)

// In bytes of one plane.
enum { LEAST_TILE = 8192, MOST_HALO = 65536, LEAST_STEP = 32, STACK_ROOM = 16384 };
// Windows with lengths of their own go in batches of rows. The limits also bound a sum's error.
enum { MOST_SWEPT = 4096, MOST_SWEPT_HALO = 2048, LONGEST_SWEPT_SEGMENT = 16 };
// A node of the tree totals this many rows of the level below. Level 0 is the data.
enum { BRANCHES = 256, MOST_LEVELS = 6 };
// The series kernel needs this many windows to pay, and takes several tiles at a time.
enum { LEAST_SERIES = 64, SERIES_TILES = 8 };
enum { MOST_TAPS = 9, BUFFERS = 3, ROLLING_GRAIN = 200000 };

typedef struct {
  pp_windows windows;
  const pp_array *a, *out;
  pp_bounds bounds;
  pp_lifting lifting;
  pp_cast_kernel cast; // what comes before lifting, or null
  pp_monoid monoid;
  const pp_monoid_kernels *kernels; // of every monoid
  int64_t width;                    // of a plane's elements
  int64_t rows, task_rows, tile_rows, halo_rows, strip_columns, strips;
  int64_t plane;  // bytes, in a buffer
  bool is_series; // whether the series kernel takes the windows that no edge cuts
  pp_states tree[MOST_LEVELS];
  // What the threads are doing: a level of the tree, or else the results.
  int level;
  int64_t tasks, tasks_at_once;
  _Atomic int64_t next_task;
  _Atomic bool may_have_overflowed;
  char *room;
} rolling_job;

// A thread's buffers, which hold rows of the strip of columns that it is working on.
typedef struct {
  rolling_job *job;
  pp_monoid monoid;
  const pp_monoid_kernels *kernels;
  int64_t first_column, columns;
  pp_states lifted, merged, spare;
} tile;

static const pp_states NO_STATES = {NULL, 0};

static void use_monoid(tile *t, pp_monoid monoid) {
  t->monoid = monoid;
  t->kernels = t->job->kernels + monoid;
}

static pp_states from_row(const tile *t, pp_states states, int64_t row) {
  return (pp_states){states.data + row * t->columns * t->job->width, states.plane};
}

static int64_t index_of(const tile *t, int64_t row) {
  return row * t->job->windows.columns + t->first_column;
}

static pp_states tree_row(const tile *t, int level, int64_t row) {
  const pp_states nodes = t->job->tree[level];
  return (pp_states){nodes.data + index_of(t, row) * t->job->width, nodes.plane};
}

static void copy_states(const tile *t, pp_states from, int64_t count, pp_states to) {
  for (int plane = 0; plane < pp_planes_of(t->monoid); plane++)
    memcpy(to.data + plane * to.plane, from.data + plane * from.plane,
           (size_t)(count * t->job->width));
}

// How many of these rows lie end to end in the array.
static int64_t rows_at_once(const tile *t, int64_t rows) {
  return t->job->strips == 1 ? rows : 1;
}

static void load_rows(const tile *t, int level, int64_t first, int64_t end, pp_states to) {
  const rolling_job *job = t->job;
  const int64_t rows = rows_at_once(t, end - first), count = rows * t->columns;
  for (int64_t row = first; row < end; row += rows, to = from_row(t, to, rows)) {
    if (level > 0) {
      copy_states(t, tree_row(t, level, row), count, to);
      continue;
    }
    const void *from = pp_array_at(job->a, index_of(t, row));
    if (job->cast)
      job->cast(from, count, to.data);
    t->kernels->lift(&job->lifting, job->cast ? to.data : from, count, to);
  }
}

static void clear_rows(const tile *t, pp_states to, int64_t rows) {
  if (rows > 0)
    t->kernels->clear(to, rows * t->columns);
}

typedef struct {
  int64_t first, end;
} span;

// Rows outside the segment hold nothing.
static void load_within(const tile *t, span segment, int64_t first, int64_t rows, pp_states to) {
  const int64_t end = first + rows, from = pp_min(pp_max(first, segment.first), end);
  const int64_t until = pp_max(pp_min(end, segment.end), from);
  clear_rows(t, to, from - first);
  load_rows(t, 0, from, until, from_row(t, to, from - first));
  clear_rows(t, from_row(t, to, until - first), end - until);
}

// `length` is that of each window, if they are alike.
static void finish_rows(const tile *t, pp_states from, int64_t first, int64_t end, int64_t length) {
  rolling_job *job = t->job;
  const int64_t rows = rows_at_once(t, end - first);
  for (int64_t row = first; row < end; row += rows, from = from_row(t, from, rows))
    if (t->kernels->finish(&job->lifting, from, rows * t->columns, (double)length,
                           pp_array_at(job->out, index_of(t, row))) &&
        !job->may_have_overflowed)
      job->may_have_overflowed = true;
}

// Merges the rows of the spare buffer into its first.
static void total_spare(const tile *t, int64_t rows) {
  while (rows > 1) {
    const int64_t left = pp_divide_up(rows, MOST_TAPS), taps = pp_divide_up(rows, left);
    clear_rows(t, from_row(t, t->spare, rows), left * taps - rows);
    t->kernels->fold(t->spare, left * t->columns, taps, NO_STATES, t->spare, left * t->columns);
    rows = left;
  }
}

static void add_to_total(const tile *t, int level, int64_t first, int64_t end) {
  load_rows(t, level, first, end, from_row(t, t->spare, 1));
  total_spare(t, 1 + end - first);
}

// Each level gives the rows at both ends that fill no node of the next.
static void load_total(const tile *t, int64_t first, int64_t end, pp_states to) {
  clear_rows(t, t->spare, 1);
  for (int level = 0; first < end; level++) {
    const int64_t first_node = pp_divide_up(first, BRANCHES), end_node = end / BRANCHES;
    const int64_t cut = pp_min(first_node * BRANCHES, end);
    add_to_total(t, level, first, cut);
    add_to_total(t, level, pp_max(end_node * BRANCHES, cut), end);
    first = first_node;
    end = end_node;
  }
  copy_states(t, t->spare, t->columns, to);
}

static void build_node(const tile *t, int level, int64_t node) {
  load_rows(t, level - 1, node * BRANCHES, (node + 1) * BRANCHES, t->spare);
  total_spare(t, BRANCHES);
  copy_states(t, t->spare, t->columns, tree_row(t, level, node));
}

// Merges each `length` rows of `from`, for so many windows. Rows that are narrower than a vector
// are first merged in fours, until a window is every 4th, 16th or 64th of those and a few more.
static void merge_windows(const tile *t, pp_states from, int64_t length, int64_t windows) {
  const int64_t count = windows * t->columns;
  pp_states rest = NO_STATES;
  int64_t stride = 1; // in rows
  for (; length > MOST_TAPS && stride * t->columns * t->job->width < LEAST_STEP; stride *= 4) {
    const int64_t step = stride * t->columns, odd = length % 4;
    if (odd > 0) {
      t->kernels->fold(from, step, odd, rest, t->spare, count);
      rest = t->spare;
    }
    length /= 4;
    t->kernels->fold(from_row(t, from, odd * stride), step, 4, NO_STATES, t->lifted,
                     count + (length - 1) * 4 * step);
    from = t->lifted;
  }
  (length > MOST_TAPS ? t->kernels->slide : t->kernels->fold)(from, stride * t->columns, length,
                                                              rest, t->merged, count);
}

// Whether the array's elements are states as they stand.
static bool needs_no_lifting(const tile *t) {
  const rolling_job *job = t->job;
  return (t->monoid == PP_INTEGER_SUM || t->monoid == PP_REAL_SUM) && job->strips == 1 &&
         !job->cast && !job->lifting.skips_nan && !job->lifting.is_mending;
}

// Windows of one length, for the rows from `first` to before `end` of one segment.
static void slide_tile(tile *t, span segment, int64_t first, int64_t end) {
  const rolling_job *job = t->job;
  const int64_t before = pp_min(job->windows.before, end - 1 - segment.first);
  const int64_t after = pp_min(job->windows.after, segment.end - 1 - first);
  const int64_t length = before + 1 + after;
  const bool is_inside = first - before >= segment.first && end + after <= segment.end;
  if (t->monoid == PP_COUNTED_SUM && is_inside && !job->lifting.skips_nan)
    use_monoid(t, PP_REAL_SUM);
  if (length <= job->halo_rows) {
    pp_states from = t->lifted;
    const bool has_slack = (job->rows - end - after) * t->columns * job->width >= PP_STATES_SLACK;
    if (is_inside && has_slack && needs_no_lifting(t))
      from.data = pp_array_at(job->a, index_of(t, first - before));
    else
      load_within(t, segment, first - before, end - first + length - 1, from);
    merge_windows(t, from, length, end - first);
    finish_rows(t, t->merged, first, end, length);
  } else {
    for (int64_t rows; first < end; first += rows) {
      rows = pp_min(end - first, job->halo_rows);
      load_within(t, segment, first - before, rows - 1, t->lifted);
      load_total(t, pp_max(first + rows - 1 - before, segment.first),
                 pp_min(first + after + 1, segment.end), from_row(t, t->lifted, rows - 1));
      load_within(t, segment, first + after + 1, rows - 1, from_row(t, t->lifted, rows));
      merge_windows(t, t->lifted, rows, rows);
      finish_rows(t, t->merged, first, first + rows, length);
    }
  }
  use_monoid(t, job->monoid);
}

static void slide_tiles(tile *t, span segment, int64_t first, int64_t end) {
  for (; first < end; first += t->job->tile_rows)
    slide_tile(t, segment, first, pp_min(first + t->job->tile_rows, end));
}

static int64_t longest_window(const rolling_job *job) {
  return job->windows.before + 1 + job->windows.after;
}

// For a multiple of 4 windows that no edge cuts.
static void slide_series(tile *t, span segment, int64_t first, int64_t end) {
  rolling_job *job = t->job;
  const bool is_extreme = job->monoid == PP_GREATEST, is_narrow = job->out->dtype != PP_FLOAT64;
  use_monoid(t, is_extreme ? PP_GREATEST : PP_REAL_SUM);
  const bool is_lifted = !is_extreme && !needs_no_lifting(t);
  for (int64_t rows; first < end; first += rows) {
    rows = is_lifted ? pp_min(end - first, job->tile_rows / 4 * 4) : end - first;
    const int64_t start = first - job->windows.before;
    if (is_lifted)
      load_rows(t, 0, start, first + rows + job->windows.after, t->lifted);
    const bool is_plain = series_kernels()->slide(
        job->windows.op, is_lifted ? (void *)t->lifted.data : pp_array_at(job->a, start),
        longest_window(job), rows, (void *)t->spare.data,
        is_narrow ? (void *)t->merged.data : pp_array_at(job->out, first));
    if (is_narrow)
      finish_rows(t, t->merged, first, first + rows, 0);
    else if (!is_plain && is_extreme)
      slide_tiles(t, segment, first, first + rows);
    else if (!is_plain)
      job->may_have_overflowed = true;
  }
  use_monoid(t, job->monoid);
}

static void slide_rows(tile *t, span segment, int64_t first, int64_t end) {
  const rolling_job *job = t->job;
  const int64_t inside = pp_max(first, segment.first + job->windows.before);
  const int64_t windows = (pp_min(end, segment.end - job->windows.after) - inside) / 4 * 4;
  if (job->is_series && windows >= LEAST_SERIES) {
    slide_tiles(t, segment, first, inside);
    slide_series(t, segment, inside, inside + windows);
    first = inside + windows;
  }
  slide_tiles(t, segment, first, end);
}

// Moves `*nth` on to the segment that holds this row.
static span segment_at(pp_bounds bounds, int64_t *nth, int64_t row) {
  while (pp_segment_start(bounds, *nth + 1) <= row)
    ++*nth;
  return (span){pp_segment_start(bounds, *nth), pp_segment_start(bounds, *nth + 1)};
}

static bool is_swept(const pp_windows *windows, span segment) {
  return windows->firsts ||
         (segment.end - segment.first) * windows->columns <= LONGEST_SWEPT_SEGMENT;
}

// The first row of a window that no segment cuts. It is sound even if `firsts` has changed.
PP_ALWAYS_INLINE int64_t window_start(const pp_windows *windows, int64_t row) {
  if (!windows->firsts)
    return row - windows->before;
  return pp_min((int64_t)((uint64_t)windows->firsts[row] - (uint64_t)windows->base), row);
}

// Windows of any lengths, in any segments from the nth on. Gives the row where it stopped.
static int64_t sweep_rows(const tile *t, int64_t *nth, int64_t first, int64_t end) {
  const rolling_job *job = t->job;
  const pp_windows windows = job->windows;
  uint16_t firsts[MOST_SWEPT], ends[MOST_SWEPT];
  span segment = segment_at(job->bounds, nth, first);
  const int64_t origin =
      pp_max(window_start(&windows, first), pp_max(first - windows.before, segment.first));
  // The rows from `shared` to before `first` become one, if the halo cannot hold them.
  const bool is_long = first - origin > job->halo_rows;
  const int64_t shared = is_long ? origin + job->halo_rows - 1 : end;
  const int64_t dropped = is_long ? first - shared - 1 : 0;
  end = pp_min(end, first + pp_min(job->tile_rows, MOST_SWEPT));
  firsts[0] = 0;
  ends[0] = (uint16_t)(pp_min(first + windows.after + 1, segment.end) - origin - dropped);
  int64_t row = first + 1;
  for (int64_t start = origin; row < end; row++) {
    if (row == segment.end) {
      segment = segment_at(job->bounds, nth, row);
      start = row;
      if (!is_swept(&windows, segment))
        break;
    }
    start = pp_max(start, window_start(&windows, row));
    if (start > shared)
      break;
    firsts[row - first] = (uint16_t)(start - origin);
    ends[row - first] = (uint16_t)(pp_min(row + windows.after + 1, segment.end) - origin - dropped);
  }
  if (is_long) {
    load_rows(t, 0, origin, shared, t->lifted);
    load_total(t, shared, first, from_row(t, t->lifted, shared - origin));
    load_rows(t, 0, first, row, from_row(t, t->lifted, job->halo_rows));
  } else {
    load_rows(t, 0, origin, origin + ends[row - 1 - first], t->lifted);
  }
  t->kernels->sweep(t->lifted, t->columns, firsts, ends, t->merged, row - first);
  finish_rows(t, t->merged, first, row, 0);
  return row;
}

static void roll_rows(tile *t, int64_t first, int64_t end) {
  const pp_bounds bounds = t->job->bounds;
  int64_t nth = pp_segment_holding(bounds, 0, bounds.count, first);
  while (first < end) {
    const span segment = segment_at(bounds, &nth, first);
    if (is_swept(&t->job->windows, segment)) {
      first = sweep_rows(t, &nth, first, end);
    } else {
      slide_rows(t, segment, first, pp_min(segment.end, end));
      first = segment.end;
    }
  }
}

static int64_t thread_bytes(const rolling_job *job) {
  return job->plane * pp_planes_of(job->monoid) * BUFFERS;
}

static void do_tasks(rolling_job *job, int64_t thread, int64_t first, int64_t end) {
  const int64_t buffer = thread_bytes(job) / BUFFERS;
  char *room = job->room + thread * thread_bytes(job);
  tile t = {.job = job,
            .lifted = {room, job->plane},
            .merged = {room + buffer, job->plane},
            .spare = {room + 2 * buffer, job->plane}};
  use_monoid(&t, job->monoid);
  for (int64_t task = first; task < end; task++) {
    const int64_t down = job->strips > 1 ? task / job->strips : task;
    t.first_column = (task - down * job->strips) * job->strip_columns;
    t.columns = pp_min(job->strip_columns, job->windows.columns - t.first_column);
    if (job->level > 0)
      build_node(&t, job->level, down);
    else
      roll_rows(&t, down * job->task_rows, pp_min((down + 1) * job->task_rows, job->rows));
  }
}

static void take_tasks(void *context, int64_t thread) {
  rolling_job *job = context;
  for (int64_t first; (first = atomic_fetch_add(&job->next_task, job->tasks_at_once)) < job->tasks;)
    do_tasks(job, thread, first, pp_min(first + job->tasks_at_once, job->tasks));
}

static void run_level(rolling_job *job, int level, int64_t down, int threads) {
  job->level = level;
  job->tasks = down * job->strips;
  if (threads == 1 || job->tasks == 1) {
    do_tasks(job, 0, 0, job->tasks);
    return;
  }
  job->next_task = 0;
  job->tasks_at_once = pp_divide_up(job->tasks, (int64_t)threads * 16);
  pp_pool_run(threads, threads, take_tasks, job);
}

// Of each column; 0 where no window could hold one.
static int64_t nodes_in(const rolling_job *job, int level) {
  const int shift = level * __builtin_ctz(BRANCHES);
  const int64_t longest = longest_window(job);
  return longest > job->halo_rows && longest >> shift ? job->rows >> shift : 0;
}

static void roll(rolling_job *job, int threads) {
  for (int level = 1; nodes_in(job, level) > 0; level++)
    run_level(job, level, nodes_in(job, level), threads);
  run_level(job, 0, pp_divide_up(job->rows, job->task_rows), threads);
}

static void choose_monoid(rolling_job *job) {
  const pp_fold op = job->windows.op;
  const pp_dtype own = job->a->dtype, result = job->out->dtype;
  pp_dtype lifted = PP_FLOAT64;
  if (pp_fold_is_extreme(op) || !pp_is_float(result)) {
    job->monoid = op == PP_FOLD_SUM ? PP_INTEGER_SUM : PP_GREATEST;
    lifted = result == PP_BOOL ? PP_UINT8 : result;
  } else {
    job->monoid = op == PP_FOLD_SUM ? PP_REAL_SUM : op == PP_FOLD_MEAN ? PP_COUNTED_SUM : PP_SPREAD;
    if (op == PP_FOLD_VARIANCE && pp_width(own) == 8)
      lifted = own;
  }
  job->lifting =
      (pp_lifting){op, lifted, result, job->windows.skips_nan, false, (double)job->windows.ddof};
  job->cast = lifted == own ? NULL : pp_caster(own, lifted);
  job->width = pp_width(lifted);
  job->kernels = rolling_kernels((int)job->width)->of;
}

static int64_t whole_lines(int64_t bytes) {
  return pp_divide_up(bytes, PP_CACHE_LINE) * PP_CACHE_LINE;
}

// Strips are as wide as the halo allows, and no narrower than a cache line.
static void shape_tiles(rolling_job *job) {
  const int64_t row = job->windows.columns * job->width;
  const int64_t most_halo = job->monoid == PP_SPREAD ? MOST_HALO / 2 : MOST_HALO;
  const bool has_firsts = job->windows.firsts != NULL;
  int64_t strip = row, halo = longest_window(job);
  if (has_firsts)
    halo = pp_min(halo, MOST_SWEPT_HALO);
  if (halo > most_halo || halo * row > most_halo) {
    halo = pp_min(halo, most_halo / pp_min(row, PP_CACHE_LINE));
    strip = pp_min(row, pp_max(most_halo / halo / PP_CACHE_LINE, 1) * PP_CACHE_LINE);
  }
  job->halo_rows = halo;
  job->strip_columns = strip == row ? job->windows.columns : strip / job->width;
  job->strips = strip == row ? 1 : pp_divide_up(row, strip);
  job->tile_rows = job->rows * strip <= LEAST_TILE
                       ? job->rows
                       : pp_min(job->rows, pp_max(4 * halo, LEAST_TILE / strip));
  // A slide works in steps of one row, or of less than four times the least step.
  enum { SLACK = PP_STATES_SLACK + 4 * LEAST_STEP };
  job->plane = whole_lines((job->tile_rows + halo) * strip + SLACK);
}

static bool suits_series_kernel(const rolling_job *job) {
  const int64_t length = longest_window(job);
  if (job->windows.columns > 1 || job->windows.firsts || length < 8 || length > job->halo_rows)
    return false;
  return job->monoid == PP_GREATEST      ? job->a->dtype == PP_FLOAT64
         : job->monoid == PP_COUNTED_SUM ? !job->lifting.skips_nan
                                         : job->monoid == PP_REAL_SUM;
}

static int64_t level_plane(const rolling_job *job, int level) {
  return nodes_in(job, level) * job->windows.columns * job->width;
}

static int64_t first_invalid(const pp_windows *windows, int64_t rows) {
  int64_t row = 0;
  while (row < rows - 1 && pp_is_valid_first(windows->firsts, row, windows->base))
    row++;
  return row;
}

pp_status pp_cpu_rolling(const pp_windows *windows, const pp_array *a, pp_segments segments,
                         const pp_array *out, int64_t *invalid, pp_error *error) {
  rolling_job job = {.windows = *windows, .a = a, .out = out, .rows = a->length / windows->columns};
  *invalid = PP_ALL_VALID;
  if (windows->firsts) {
    job.windows.before =
        rolling_kernels(8)->measure_firsts(windows->firsts, job.rows, windows->base);
    if (job.windows.before < 0) {
      *invalid = first_invalid(windows, job.rows);
      return PP_OK;
    }
  }
  job.bounds = pp_bounds_of(segments, job.rows);
  choose_monoid(&job);
  shape_tiles(&job);
  job.is_series = suits_series_kernel(&job);
  job.task_rows = job.tile_rows * (job.is_series ? SERIES_TILES : 1);
  const int threads = a->length > PP_CHUNK ? pp_threads_for(a->length, ROLLING_GRAIN) : 1;
  const int planes = pp_planes_of(job.monoid);
  int64_t bytes = threads * thread_bytes(&job);
  for (int level = 1; nodes_in(&job, level) > 0; level++)
    bytes += planes * level_plane(&job, level);
  _Alignas(PP_CACHE_LINE) char stack_room[STACK_ROOM];
  void *block = NULL;
  if (bytes > STACK_ROOM)
    PP_TRY(pp_allocate((size_t)bytes, &block, error));
  job.room = block ? block : stack_room;
  char *nodes = job.room + threads * thread_bytes(&job);
  for (int level = 1; nodes_in(&job, level) > 0; level++) {
    job.tree[level] = (pp_states){nodes, level_plane(&job, level)};
    nodes += planes * level_plane(&job, level);
  }
  roll(&job, threads);
  if (job.may_have_overflowed && a->dtype == PP_FLOAT64 &&
      rolling_kernels(8)->has_huge(a->data, a->length)) {
    job.lifting.is_mending = true;
    job.is_series = false;
    roll(&job, threads);
  }
  pp_release(block);
  return PP_OK;
}
