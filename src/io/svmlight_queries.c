#include "io/svmlight_queries.h"

#include "core/float_text.h"
#include "set/ops.h"

// NumPy's savetxt writes even integers as floats. Below 2^24 a float32 tells them all apart.
static bool parse_size(const char *word, const char *end, int64_t *size) {
  pp_scalar integer;
  if (pp_parse_integer(word, (size_t)(end - word), &integer)) {
    *size = integer.integer;
    return *size >= 0;
  }
  float real = 0;
  if (pp_parse_float(word, &real) != end || !(real >= 0 && real < 0x1p24F))
    return false;
  *size = (int64_t)real;
  return (float)*size == real;
}

// pandas writes the column's name above it, which is 0 if it has none. A size that is taken for
// a name cannot pass unseen, as the rest would not add up.
static bool is_header(const pp_line *line) {
  const char *end = pp_word_end(line->at);
  if (pp_skip_spaces(end) < line->end)
    return false;
  float number;
  int lowercase = *line->at | ('a' ^ 'A');
  bool is_name = lowercase >= 'a' && lowercase <= 'z' && pp_parse_float(line->at, &number) != end;
  return is_name || (*line->at == '0' && end == line->at + 1);
}

// The line from which pp_next_line moves to the first size.
static pp_line before_sizes(const pp_text_file *file) {
  pp_line first = {0};
  return pp_next_line(file, &first) && is_header(&first) ? first : (pp_line){0};
}

static pp_status reject_size(const pp_text_file *file, int64_t line, const char *word,
                             pp_error *error) {
  bool has_comma = memchr(word, ',', (size_t)(pp_word_end(word) - word));
  return pp_line_fault(file, line,
                       has_comma ? "a comma, as in a CSV file; write one size a line, and from "
                                   "pandas with index=False"
                                 : "a group size is not a count",
                       word, error);
}

// Counts the groups, and writes their offsets too unless `offsets` is null.
static pp_status add_up_sizes(const pp_text_file *file, int64_t rows, int64_t *offsets,
                              int64_t *groups, pp_context *context) {
  int64_t total = 0, last_line = 1;
  pp_error cause;
  *groups = 0;
  for (pp_line line = before_sizes(file); pp_next_line(file, &line); last_line = line.number) {
    for (const char *at = line.at, *word; (word = pp_skip_spaces(at)) < line.end;) {
      at = pp_word_end(word);
      int64_t size;
      if (!parse_size(word, at, &size))
        return reject_size(file, line.number, word, &context->error);
      if (size > rows - total) {
        pp_set_message(&cause, "the group sizes add up to more than the %" PRId64 " rows", rows);
        return pp_line_fault(file, line.number, cause.message, NULL, &context->error);
      }
      total += size;
      ++*groups;
      if (offsets)
        offsets[*groups] = total;
    }
  }
  if (total == rows)
    return PP_OK;
  pp_set_message(&cause, "the group sizes add up to %" PRId64 ", but there are %" PRId64 " rows",
                 total, rows);
  return pp_line_fault(file, last_line, cause.message, NULL, &context->error);
}

pp_status pp_read_group_sizes(const char *path, const pp_rank_data *data, pp_context *context) {
  pp_text_file file;
  int64_t rows = data->labels->length, groups;
  PP_TRY(pp_text_file_read(path, &file, context));
  PP_TRY(add_up_sizes(&file, rows, NULL, &groups, context));
  PP_TRY(pp_array_allocate(data->offsets, PP_INT64, groups + 1, PP_CPU, &context->error));
  *(int64_t *)data->offsets->data = 0;
  return add_up_sizes(&file, rows, data->offsets->data, &groups, context);
}

pp_status pp_read_group_sizes_beside(const char *rows_path, const pp_rank_data *data,
                                     pp_context *context) {
  static const char *const endings[] = {"query", "group"}; // LightGBM's and XGBoost's
  for (size_t ending = 0; ending < PP_COUNT_OF(endings); ending++) {
    char path[PP_PATH_ROOM];
    snprintf(path, sizeof path, "%s.%s", rows_path, endings[ending]);
    if (pp_path_exists(path))
      return pp_read_group_sizes(path, data, context);
  }
  return PP_OK;
}

// For each row, the first row with its qid.
static pp_status find_first_rows(const pp_array *qids, pp_array *first_rows, int64_t *queries,
                                 pp_context *context) {
  pp_set set = {0};
  PP_TRY(pp_set_build(&set, qids, context));
  *queries = set.distinct;
  pp_status status = pp_set_find(&set, qids, 0, first_rows, context);
  pp_set_release(&set);
  return status;
}

// The first row of a query that had ended, or -1.
static int64_t first_return(const pp_array *first_rows) {
  const int64_t *first = first_rows->data;
  for (int64_t row = 1; row < first_rows->length; row++)
    if (first[row] != row && first[row] != first[row - 1])
      return row;
  return -1;
}

static pp_status reject_return(const pp_text_file *file, int64_t row, pp_context *context) {
  pp_line line = {0};
  for (int64_t passed = 0; passed <= row; passed++)
    pp_next_line(file, &line);
  const char *qid = memchr(line.at, 'q', (size_t)(line.end - line.at));
  return pp_line_fault(file, line.number,
                       "a query comes back after others; the option regroup = true brings its rows "
                       "together",
                       qid, &context->error);
}

// Turns each row's first row into its query's number, in order of first appearance.
static void number_queries(const pp_array *rows, const pp_array *query_offsets) {
  int64_t *query = rows->data, *offsets = query_offsets->data, queries = 0;
  memset(offsets, 0, pp_array_bytes(query_offsets));
  for (int64_t row = 0; row < rows->length; row++) {
    query[row] = query[row] == row ? queries++ : query[query[row]];
    offsets[query[row] + 1]++;
  }
  for (int64_t at = 0; at < queries; at++)
    offsets[at + 1] += offsets[at];
}

// A counting sort, which turns each row's query into the row's new place.
static void place_rows(const pp_array *rows, const pp_array *query_offsets) {
  int64_t *place = rows->data, *offsets = query_offsets->data;
  for (int64_t row = 0; row < rows->length; row++)
    place[row] = offsets[place[row]]++;
  memmove(offsets + 1, offsets, pp_array_bytes(query_offsets) - sizeof *offsets);
  offsets[0] = 0;
}

// Moves each row's elements: those that `from` and `to` mark, or with null offsets its only one.
static pp_status move_rows(pp_array *array, const pp_array *places, const int64_t *from,
                           const int64_t *to, pp_context *context) {
  pp_array moved = {0};
  PP_TRY(pp_array_allocate(&moved, array->dtype, array->length, PP_CPU, &context->error));
  const int64_t *place = places->data;
  for (int64_t row = 0; row < places->length; row++) {
    pp_array part = from ? pp_array_view(array, from[row], from[row + 1] - from[row])
                         : pp_array_view(array, row, 1);
    memcpy(pp_array_at(&moved, to ? to[place[row]] : place[row]), part.data, pp_array_bytes(&part));
  }
  pp_array_release(array);
  *array = moved;
  return PP_OK;
}

static pp_status regroup_rows(const pp_rank_data *data, const pp_array *places,
                              pp_context *context) {
  PP_TRY(move_rows(data->labels, places, NULL, NULL, context));
  if (data->weights->ownership != PP_BLANK)
    PP_TRY(move_rows(data->weights, places, NULL, NULL, context));
  PP_TRY(move_rows(data->qids, places, NULL, NULL, context));
  pp_array *row_offsets = pp_scratch(context);
  PP_TRY(pp_array_allocate(row_offsets, PP_INT64, places->length + 1, PP_CPU, &context->error));
  const int64_t *place = places->data, *from = data->row_offsets->data;
  int64_t *to = row_offsets->data;
  to[0] = 0;
  for (int64_t row = 0; row < places->length; row++)
    to[place[row] + 1] = from[row + 1] - from[row];
  for (int64_t row = 0; row < places->length; row++)
    to[row + 1] += to[row];
  PP_TRY(move_rows(data->indices, places, from, to, context));
  PP_TRY(move_rows(data->values, places, from, to, context));
  pp_array_replace(data->row_offsets, row_offsets);
  return PP_OK;
}

pp_status pp_find_queries(const pp_text_file *file, bool regroup, const pp_rank_data *data,
                          pp_context *context) {
  pp_array *rows = pp_scratch(context); // one number a row, whose meaning each step changes
  int64_t queries;
  PP_TRY(find_first_rows(data->qids, rows, &queries, context));
  int64_t returning = first_return(rows);
  if (returning >= 0 && !regroup)
    return reject_return(file, returning, context);
  PP_TRY(pp_array_allocate(data->offsets, PP_INT64, queries + 1, PP_CPU, &context->error));
  number_queries(rows, data->offsets);
  if (returning < 0)
    return PP_OK;
  place_rows(rows, data->offsets);
  return regroup_rows(data, rows, context);
}
