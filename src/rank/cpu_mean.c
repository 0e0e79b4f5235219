// The weighted mean over the groups. They add up in parts that depend only on their number, so
// threads change no result.
#include "array/cpu_convert.h"
#include "cpu/backend.h"
#include "cpu/pool.h"
#include "cpu/threading.h"
#include "rank/metrics.h"

enum { MOST_PARTS = 256 };

typedef struct {
  const pp_array *values, *weights;
  int64_t groups, part_length;
  double scale;
  struct {
    double heaviest, weight, weighted_value;
  } parts[MOST_PARTS];
} weighing;

// 0 for a skipped group, by a mask, as those come in no order.
static inline double unless_skipped(double number, double value) {
  return pp_double_of_bits(pp_bits_of_double(number) & (0 - (uint64_t)(value == value)));
}

static void weigh_part(void *context, int64_t part) {
  weighing *job = context;
  const int64_t end = pp_min((part + 1) * job->part_length, job->groups);
  const double *values = job->values ? job->values->data : NULL, scale = job->scale;
  double heaviest = 0, total = 0, weighted_total = 0;
  pp_batch room;
  for (int64_t first = part * job->part_length; first < end; first += PP_BATCH) {
    const int64_t count = pp_min(PP_BATCH, end - first);
    const double *weights = job->weights ? pp_read_reals(job->weights, first, count, &room) : NULL;
    for (int64_t at = 0; at < count; at++) {
      const double value = values ? values[first + at] : 1;
      const double weight = unless_skipped(weights ? weights[at] * scale : 1, value);
      heaviest = weight > heaviest ? weight : heaviest;
      total += weight;
      weighted_total += weight * unless_skipped(value, value);
    }
  }
  job->parts[part].heaviest = heaviest;
  job->parts[part].weight = total;
  job->parts[part].weighted_value = weighted_total;
}

pp_status pp_cpu_rank_weigh(const pp_array *values, const pp_array *weights, pp_weighing *sums,
                            pp_error *error) {
  weighing job;
  job.values = values, job.weights = weights, job.scale = 1;
  job.groups = (values ? values : weights)->length;
  job.part_length = pp_max(PP_CHUNK, pp_divide_up(job.groups, MOST_PARTS));
  const int64_t parts = pp_divide_up(job.groups, job.part_length);
  const int threads = pp_threads_for(job.groups, PP_GRAIN_BYTES / (2 * sizeof(double)));
  // Weights take a first pass, for their scale.
  double heaviest = weights ? 0 : 1;
  if (weights)
    pp_pool_run(threads, parts, weigh_part, &job);
  for (int64_t part = 0; weights && part < parts; part++)
    heaviest = fmax(heaviest, job.parts[part].heaviest);
  *sums = (pp_weighing){.scale = job.scale = pp_safe_scale(heaviest)};
  pp_pool_run(threads, parts, weigh_part, &job);
  for (int64_t part = 0; part < parts; part++) {
    sums->weight += job.parts[part].weight;
    sums->weighted_value += job.parts[part].weighted_value;
  }
  return PP_OK;
}
