// Windows of one length slide, with vectors along the rows too. Windows by time, and those of short
// segments, are swept: each is told to the kernel by its first row and its end.
#include "rolling/cpu_tiles.h"

#include "cpu/isa.h"

PP_KERNELS(pp_series_kernels, series, avx2)

// The rows of one sweep, whose limit also bounds a sum's error; and the elements of a short
// segment.
enum { MOST_SWEPT = 4096, LONGEST_SWEPT_SEGMENT = 16 };
// The series kernel needs this many windows to pay.
enum { LEAST_SERIES = 64 };
// Up to this many rows are quicker merged one by one than by prefixes and suffixes.
enum { MOST_TAPS = 9 };

// A thread's buffers, which hold rows of the strip of columns that it is working on.
typedef struct {
  pp_rolling_job *job;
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
  const pp_rolling_job *job = t->job;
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
  pp_rolling_job *job = t->job;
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
    const int64_t first_node = pp_divide_up(first, PP_TREE_BRANCHES),
                  end_node = end / PP_TREE_BRANCHES;
    const int64_t cut = pp_min(first_node * PP_TREE_BRANCHES, end);
    add_to_total(t, level, first, cut);
    add_to_total(t, level, pp_max(end_node * PP_TREE_BRANCHES, cut), end);
    first = first_node;
    end = end_node;
  }
  copy_states(t, t->spare, t->columns, to);
}

static void build_node(const tile *t, int level, int64_t node) {
  load_rows(t, level - 1, node * PP_TREE_BRANCHES, (node + 1) * PP_TREE_BRANCHES, t->spare);
  total_spare(t, PP_TREE_BRANCHES);
  copy_states(t, t->spare, t->columns, tree_row(t, level, node));
}

// Merges each `length` rows of `from`, for so many windows. Rows that are narrower than a vector
// are first merged in fours, until a window is every 4th, 16th or 64th of those and a few more.
static void merge_windows(const tile *t, pp_states from, int64_t length, int64_t windows) {
  const int64_t count = windows * t->columns;
  pp_states rest = NO_STATES;
  int64_t stride = 1; // in rows
  for (; length > MOST_TAPS && stride * t->columns * t->job->width < PP_LEAST_STEP; stride *= 4) {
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
  const pp_rolling_job *job = t->job;
  return (t->monoid == PP_INTEGER_SUM || t->monoid == PP_REAL_SUM) && job->strips == 1 &&
         !job->cast && !job->lifting.skips_nans && !job->lifting.is_mending;
}

// Windows of one length, for the rows from `first` to before `end` of one segment.
static void slide_tile(tile *t, span segment, int64_t first, int64_t end) {
  const pp_rolling_job *job = t->job;
  const int64_t before = pp_min(job->windows.before, end - 1 - segment.first);
  const int64_t after = pp_min(job->windows.after, segment.end - 1 - first);
  const int64_t length = before + 1 + after;
  const bool is_inside = first - before >= segment.first && end + after <= segment.end;
  if (t->monoid == PP_COUNTED_SUM && is_inside && !job->lifting.skips_nans)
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

// For a multiple of 4 windows that no edge cuts.
static void slide_series(tile *t, span segment, int64_t first, int64_t end) {
  pp_rolling_job *job = t->job;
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
        pp_longest_window(job), rows, (void *)t->spare.data,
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
  const pp_rolling_job *job = t->job;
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
  const pp_rolling_job *job = t->job;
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

void pp_do_rolling_tasks(pp_rolling_job *job, int level, int64_t first, int64_t end,
                         char *buffers) {
  tile t = {.job = job,
            .lifted = {buffers, job->plane},
            .merged = {buffers + pp_buffer_bytes(job), job->plane},
            .spare = {buffers + 2 * pp_buffer_bytes(job), job->plane}};
  use_monoid(&t, job->monoid);
  for (int64_t task = first; task < end; task++) {
    const int64_t down = job->strips > 1 ? task / job->strips : task;
    t.first_column = (task - down * job->strips) * job->strip_columns;
    t.columns = pp_min(job->strip_columns, job->windows.columns - t.first_column);
    if (level > 0)
      build_node(&t, level, down);
    else
      roll_rows(&t, down * job->task_rows, pp_min((down + 1) * job->task_rows, job->rows));
  }
}
