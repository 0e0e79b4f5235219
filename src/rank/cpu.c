#include "rank/cpu.h"

#include "array/cpu_convert.h"
#include "core/memory.h"
#include "cpu/backend.h"
#include "cpu/isa.h"
#include "cpu/threading.h"
#include "sort/cpu.h"

enum { DISCOUNT_GRAIN = 16384 };

PP_KERNELS(pp_rank_kernels, rank, avx2)

const pp_rank_kernels *pp_active_rank_kernels(void) {
  return rank_kernels();
}

typedef struct {
  const pp_array *values;
  double lowest, highest;
  _Atomic int64_t invalid;
} range_check;

static void check_some(void *context, int64_t begin, int64_t end) {
  range_check *job = context;
  pp_batch room;
  for (int64_t first = begin; first < end; first += PP_BATCH) {
    int64_t count = pp_min(PP_BATCH, end - first), at = 0;
    const double *values = pp_read_reals(job->values, first, count, &room);
    if (pp_active_rank_kernels()->are_within(values, count, job->lowest, job->highest))
      continue;
    // With a bound, as the input may have changed since.
    while (at < count - 1 &&
           pp_active_rank_kernels()->are_within(values + at, 1, job->lowest, job->highest))
      at++;
    pp_note_invalid(&job->invalid, first + at);
    return;
  }
}

pp_status pp_cpu_check_range(const pp_array *values, double lowest, double highest,
                             int64_t *invalid, pp_error *error) {
  range_check job = {values, lowest, highest, PP_ALL_VALID};
  pp_for_elements(values->length, PP_GRAIN_BYTES / sizeof(double), check_some, &job);
  *invalid = job.invalid;
  return PP_OK;
}

void pp_order_group(const pp_array *values, const pp_rank_group *group, int64_t k, int64_t *words) {
  pp_ordering ordering = pp_plan_ordering(values->dtype, true);
  if (k > 0)
    pp_order_best(&ordering, pp_array_at(values, group->begin), group->rows, k, words,
                  group->threads);
}

typedef struct {
  const pp_array *labels;
  int64_t begin;
  uint8_t *grades;
  _Atomic int64_t lowest; // of the grades' negatives; NOT_GRADES is lower than any
} grading;

enum { NOT_GRADES = -PP_TOP_GRADE - 1 };

static void grade_rows(void *context, int64_t begin, int64_t end) {
  grading *job = context;
  pp_batch room;
  for (int64_t first = begin; first < end && job->lowest != NOT_GRADES; first += PP_BATCH) {
    int64_t count = pp_min(PP_BATCH, end - first);
    const double *reals = pp_read_reals(job->labels, job->begin + first, count, &room);
    int top = pp_active_rank_kernels()->to_grades(reals, count, job->grades + first);
    pp_note_invalid(&job->lowest, top < 0 ? NOT_GRADES : -top);
  }
}

int pp_read_grades(const pp_array *labels, const pp_rank_group *group, uint8_t *grades) {
  grading job = {labels, group->begin, grades, 0};
  pp_for_ranges(group->threads, group->rows, PP_CHUNK, grade_rows, &job);
  return job.lowest == NOT_GRADES ? -1 : (int)-job.lowest;
}

static void write_discounts(void *context, int64_t begin, int64_t end) {
  double *discounts = context;
  for (int64_t place = begin; place < end; place++)
    discounts[place] = pp_discount(place);
}

pp_status pp_list_discounts(int64_t places, double **discounts, pp_error *error) {
  void *block;
  PP_TRY(pp_allocate((size_t)places * sizeof(double), &block, error));
  pp_for_elements(places, DISCOUNT_GRAIN, write_discounts, block);
  *discounts = block;
  return PP_OK;
}

static double best_dcg_of_grades(const pp_ranking *ranking, const uint8_t *grades, int64_t rows,
                                 int top, const double *discounts) {
  int64_t place = 0;
  double dcg = 0;
  for (int grade = top; grade > 0 && place < ranking->k; grade--) {
    double gain = pp_gain_of(ranking->gain, grade);
    int64_t count = pp_active_rank_kernels()->count_grade(grades, rows, (uint8_t)grade);
    for (int64_t end = pp_min(ranking->k, place + count); place < end; place++)
      dcg += gain * discounts[place];
  }
  return dcg;
}

pp_best_order pp_find_best_order(const pp_ranking *ranking, const pp_rank_group *group,
                                 const double *discounts, int64_t *words) {
  uint8_t *grades = (uint8_t *)words;
  int top = pp_read_grades(ranking->labels, group, grades);
  if (top >= 0)
    return (pp_best_order){best_dcg_of_grades(ranking, grades, group->rows, top, discounts),
                           pp_gain_of(ranking->gain, top), 1};
  int64_t places = pp_min(ranking->k, group->rows);
  pp_order_group(ranking->labels, group, places, words);
  double highest = pp_gain_of_row(ranking, group, words[0]), scale = pp_safe_scale(highest);
  double dcg = 0;
  for (int64_t place = 0; place < places; place++)
    dcg += pp_gain_of_row(ranking, group, words[place]) * scale * discounts[place];
  return (pp_best_order){dcg, highest * scale, scale};
}
