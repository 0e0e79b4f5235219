#include "trapezoid/ops.h"

#include "array/ops.h"
#include "device/segments.h"

// Offsets as int64, and what they add up to.
typedef struct {
  pp_array offsets;
  int64_t items;
  int64_t pairs;
} groups;

// Release `counted->offsets` afterwards, even on failure.
static pp_status count_pairs(const pp_array *offsets, int64_t height, pp_array *totals,
                             groups *counted, pp_error *error) {
  PP_TRY(pp_as_offsets(offsets, PP_MAX_GROUP, &counted->offsets, &counted->items, error));
  PP_TRY(pp_prepare_result(totals, PP_INT64, offsets->length, offsets->device, error));
  int64_t misfit;
  PP_TRY(pp_backend_of(offsets->device)
             ->trapezoid_totals(&counted->offsets, height, totals, &misfit, error));
  if (misfit != PP_NO_MISFIT)
    return PP_REFUSE(error, "the number of pairs overflows int64 at offsets[%" PRId64 "]",
                     misfit + 1);
  pp_scalar total;
  PP_TRY(pp_read_element(totals, totals->length - 1, &total, error));
  counted->pairs = total.integer;
  return PP_OK;
}

pp_status pp_segmented_threads(const pp_array *offsets, int64_t height, pp_array *totals,
                               int64_t *total, pp_error *error) {
  PP_TRY(PP_CHECK_OPERANDS(error, {PP_INPUT, "offsets", offsets}, {PP_RESULT, "out", totals}));
  groups counted = {0};
  pp_status status = count_pairs(offsets, height, totals, &counted, error);
  pp_array_release(&counted.offsets);
  *total = counted.pairs;
  return status;
}

static pp_status prepare_pairs(pp_positions *i, pp_positions *j, int64_t length, int device,
                               int64_t highest, pp_error *error) {
  PP_TRY(pp_prepare_positions(i, length, device, 0, highest, error));
  return pp_prepare_positions(j, length, device, 0, highest, error);
}

// j is the larger, so it is the first not to fit.
static pp_status finish_pairs(pp_status status, pp_positions *i, pp_positions *j, pp_error *error) {
  return pp_finish_positions(pp_finish_positions(status, j, error), i, error);
}

pp_status pp_list_pairs(const pp_array *offsets, int64_t height, int64_t first, int64_t count,
                        int base, pp_array *i, pp_array *j, pp_error *error) {
  PP_TRY(PP_CHECK_OPERANDS(error, {PP_INPUT, "offsets", offsets}, {PP_RESULT, "out", i},
                           {PP_RESULT, "out[2]", j}));
  groups counted = {0};
  pp_array totals = {0};
  pp_positions is = {.result = i}, js = {.result = j, .name = "out[2]"};
  pp_status status = count_pairs(offsets, height, &totals, &counted, error);
  count = pp_max(0, pp_min(count, counted.pairs - (first - base)));
  if (status == PP_OK && count > PP_MAX_LENGTH)
    status = PP_REFUSE(error,
                       "%" PRId64 " pairs are above the length limit of 2^40; take a window of "
                       "them with the options first and count",
                       count);
  if (status == PP_OK)
    status = prepare_pairs(&is, &js, count, offsets->device, counted.items - 1 + base, error);
  if (status == PP_OK) {
    pp_pair_window window = {counted.offsets.data, totals.data, offsets->length - 1, height,
                             first - base,         base};
    status =
        pp_backend_of(offsets->device)->trapezoid_pairs(&window, &is.target, &js.target, error);
  }
  pp_array_release(&counted.offsets);
  pp_array_release(&totals);
  return finish_pairs(status, &is, &js, error);
}

static pp_status refuse_pair_number(int64_t index, int64_t k, int64_t n, int base,
                                    pp_error *error) {
  return PP_REFUSE(error,
                   "k%s is %" PRId64 ", which is out of range: %" PRId64 " items have %" PRId64
                   " pairs, numbered from %d",
                   pp_subscript(index).text, k, n, pp_trapezoid_area(n, n), base);
}

pp_status pp_unravel_one(int64_t k, int64_t n, int base, pp_pair *pair, pp_error *error) {
  if (!pp_is_pair_number(k, n, base))
    return refuse_pair_number(-1, k, n, base, error);
  *pair = pp_unravel(k - base, n);
  pair->i += base;
  pair->j += base;
  return PP_OK;
}

static pp_status unravel_integers(const pp_array *k, int64_t n, int base, pp_positions *i,
                                  pp_positions *j, pp_error *error) {
  PP_TRY(prepare_pairs(i, j, k->length, k->device, n - 1 + base, error));
  int64_t misfit;
  PP_TRY(pp_backend_of(k->device)->unravel(k, n, base, &i->target, &j->target, &misfit, error));
  if (misfit == PP_NO_MISFIT)
    return PP_OK;
  pp_scalar number;
  PP_TRY(pp_read_element(k, misfit, &number, error));
  return refuse_pair_number(misfit, number.integer, n, base, error);
}

pp_status pp_unravel_all(const pp_array *k, int64_t n, int base, pp_array *i, pp_array *j,
                         pp_error *error) {
  PP_TRY(PP_CHECK_OPERANDS(error, {PP_INPUT, "k", k}, {PP_RESULT, "out", i},
                           {PP_RESULT, "out[2]", j}));
  pp_array numbers;
  pp_positions is = {.result = i}, js = {.result = j, .name = "out[2]"};
  pp_status status = pp_as_integers(k, "k", &numbers, error);
  if (status == PP_OK)
    status = unravel_integers(&numbers, n, base, &is, &js, error);
  pp_array_release(&numbers);
  return finish_pairs(status, &is, &js, error);
}

static pp_status refuse_pair(int64_t i_index, int64_t j_index, pp_pair pair, int64_t n, int base,
                             pp_error *error) {
  return PP_REFUSE(error,
                   "i%s is %" PRId64 " and j%s is %" PRId64 ", but a pair needs %d <= i < j <= "
                   "%" PRId64,
                   pp_subscript(i_index).text, pair.i, pp_subscript(j_index).text, pair.j, base,
                   n - 1 + base);
}

pp_status pp_ravel_one(pp_pair pair, int64_t n, int base, int64_t *k, pp_error *error) {
  if (!pp_is_pair(pair.i, pair.j, n, base))
    return refuse_pair(-1, -1, pair, n, base, error);
  *k = pp_ravel((pp_pair){pair.i - base, pair.j - base}, n) + base;
  return PP_OK;
}

static pp_status ravel_integers(const pp_array *i, const pp_array *j, bool i_is_single,
                                bool j_is_single, int64_t n, int base, pp_positions *k,
                                pp_error *error) {
  int64_t length = i_is_single ? j->length : i->length, misfit;
  PP_TRY(pp_prepare_positions(k, length, i->device, 0, pp_trapezoid_area(n, n) - 1 + base, error));
  PP_TRY(pp_backend_of(i->device)->ravel(i, j, n, base, &k->target, &misfit, error));
  if (misfit == PP_NO_MISFIT)
    return PP_OK;
  pp_scalar first, second;
  PP_TRY(pp_read_element(i, i_is_single ? 0 : misfit, &first, error));
  PP_TRY(pp_read_element(j, j_is_single ? 0 : misfit, &second, error));
  return refuse_pair(i_is_single ? -1 : misfit, j_is_single ? -1 : misfit,
                     (pp_pair){first.integer, second.integer}, n, base, error);
}

pp_status pp_ravel_all(const pp_array *i, const pp_array *j, bool i_is_single, bool j_is_single,
                       int64_t n, int base, pp_array *k, pp_error *error) {
  PP_TRY(PP_CHECK_OPERANDS(error, {PP_INPUT, "i", i}, {PP_INPUT, "j", j}, {PP_RESULT, "out", k}));
  if (!i_is_single && !j_is_single && i->length != j->length)
    return PP_REFUSE(error, "i and j must have one length, got %" PRId64 " and %" PRId64, i->length,
                     j->length);
  pp_array firsts, seconds = {0};
  pp_positions numbers = {.result = k};
  pp_status status = pp_as_integers(i, "i", &firsts, error);
  if (status == PP_OK)
    status = pp_as_integers(j, "j", &seconds, error);
  if (status == PP_OK)
    status = ravel_integers(&firsts, &seconds, i_is_single, j_is_single, n, base, &numbers, error);
  pp_array_release(&firsts);
  pp_array_release(&seconds);
  return pp_finish_positions(status, &numbers, error);
}
