#include "io/svmlight.h"

#include <string.h>

#include "core/decimal.h"
#include "core/float_text.h"
#include "io/svmlight_queries.h"

#define QID "qid:"

typedef struct {
  const pp_text_file *file;
  pp_line line;
  const pp_rank_data *data;
  int64_t rows, features; // read so far
  bool has_negative_qid, has_huge_qid;
} parser;

static bool is_qid(const char *word) {
  return strncmp(word, QID, strlen(QID)) == 0;
}

// What a wrong word has in it often tells more than the place where it stands.
static pp_status reject_word(const parser *p, const char *word, const char *cause,
                             pp_error *error) {
  size_t length = (size_t)(pp_word_end(word) - word);
  if (memchr(word, ',', length) || memchr(word, ';', length))
    cause = "a comma or semicolon, as in a CSV file; a row is `label index:value ...`, with "
            "decimal points";
  return pp_line_fault(p->file, p->line.number, cause, word, error);
}

static pp_status reject_label(const parser *p, const char *word, pp_error *error) {
  bool is_list = pp_ends_word(word[strspn(word, "0123456789+-.,")]) &&
                 word[strspn(word, "0123456789+-.")] == ',';
  if (is_list && p->data->indices->length > 0) // a CSV file has no index:value pairs
    return pp_line_fault(p->file, p->line.number,
                         "several labels, as in a multilabel file, or a decimal comma; a row has "
                         "one label",
                         word, error);
  return reject_word(p, word, is_qid(word) ? "the row has no label" : "the label is not a number",
                     error);
}

// The first weight makes the array, in which every row starts with 1.
static pp_status read_weight(parser *p, const char *word, pp_error *error) {
  pp_array *weights = p->data->weights;
  if (weights->ownership == PP_BLANK) {
    PP_TRY(pp_array_allocate(weights, PP_FLOAT32, p->data->labels->length, PP_CPU, error));
    for (int64_t row = 0; row < weights->length; row++)
      ((float *)weights->data)[row] = 1;
  }
  p->line.at = pp_parse_float(p->line.at + 1, (float *)weights->data + p->rows);
  if (p->line.at && pp_ends_word(*p->line.at))
    return PP_OK;
  return reject_word(p, word, "the label's weight is not a number", error);
}

static pp_status read_label(parser *p, pp_error *error) {
  const char *word = p->line.at;
  p->line.at = pp_parse_float(word, (float *)p->data->labels->data + p->rows);
  if (p->line.at && *p->line.at == ':')
    return read_weight(p, word, error);
  return p->line.at && pp_ends_word(*p->line.at) ? PP_OK : reject_label(p, word, error);
}

static pp_status read_qid(parser *p, pp_error *error) {
  const char *word = pp_skip_spaces(p->line.at);
  bool has_qid = is_qid(word);
  if (p->rows == 0 && has_qid)
    PP_TRY(pp_array_allocate(p->data->qids, PP_INT64, p->data->labels->length, PP_CPU, error));
  if (has_qid != (p->data->qids->ownership != PP_BLANK))
    return pp_line_fault(p->file, p->line.number,
                         has_qid ? "this row has a qid, but the rows before it have none"
                                 : "this row has no qid, but the rows before it have one",
                         word < p->line.end ? word : NULL, error);
  if (!has_qid)
    return PP_OK;
  const char *digits = word + strlen(QID);
  p->line.at = pp_word_end(digits);
  pp_scalar qid;
  if (!pp_parse_integer(digits, (size_t)(p->line.at - digits), &qid))
    return reject_word(p, word, "the qid is not a 64-bit integer", error);
  p->has_huge_qid |= qid.kind == PP_SCALAR_UINT;
  p->has_negative_qid |= qid.kind == PP_SCALAR_INT && qid.integer < 0;
  if (p->has_huge_qid && p->has_negative_qid)
    return reject_word(p, word, "64 bits cannot hold both negative qids and those from 2^63",
                       error);
  ((int64_t *)p->data->qids->data)[p->rows] = qid.integer;
  return PP_OK;
}

// The colon after any index, or null. One from 2^63 up keeps its bits.
static PP_COLD const char *parse_rare_index(const char *word, uint64_t *index) {
  const char *colon = memchr(word, ':', (size_t)(pp_word_end(word) - word));
  pp_scalar value;
  if (!colon || *word == '-' || !pp_parse_integer(word, (size_t)(colon - word), &value))
    return NULL;
  *index = value.bits;
  return colon;
}

static pp_status reject_pair(const parser *p, const char *word, pp_error *error) {
  const char *end = pp_word_end(word), *colon = memchr(word, ':', (size_t)(end - word));
  uint64_t index;
  const char *cause = "a feature's value is not a number";
  if (is_qid(word))
    cause = "a qid must come once, straight after the label";
  else if (!colon || colon + 1 == end)
    cause = "a feature is cut off, or is not an index:value pair";
  else if (!parse_rare_index(word, &index))
    cause = "a feature's index is not a whole number from 0 to 2^64 - 1";
  return reject_word(p, word, cause, error);
}

static pp_status read_features(parser *p, pp_error *error) {
  int64_t *indices = p->data->indices->data;
  float *values = p->data->values->data;
  for (const char *at = p->line.at, *word; (word = pp_skip_spaces(at)) < p->line.end;) {
    uint64_t index = 0;
    for (at = word; *at >= '0' && *at <= '9' && index <= INT64_MAX / 10; at++)
      index = index * 10 + (uint64_t)(*at - '0');
    if (at == word || *at != ':')
      at = parse_rare_index(word, &index);
    at = at ? pp_parse_float(at + 1, values + p->features) : NULL;
    if (!at || !pp_ends_word(*at))
      return reject_pair(p, word, error);
    indices[p->features++] = (int64_t)index;
  }
  return PP_OK;
}

// Every feature has a colon, so there is room for them all; a weight's or a qid's is not needed.
static pp_status make_room(const pp_text_file *file, const pp_rank_data *data, pp_error *error) {
  int64_t rows = 0, colons = 0;
  for (pp_line line = {0}; pp_next_line(file, &line); rows++) {
    const char *after_label = pp_word_end(line.at);
    colons -= is_qid(pp_skip_spaces(after_label));
    for (const char *at = after_label; at < line.end; at++)
      colons += *at == ':';
  }
  PP_TRY(pp_array_allocate(data->labels, PP_FLOAT32, rows, PP_CPU, error));
  PP_TRY(pp_array_allocate(data->row_offsets, PP_INT64, rows + 1, PP_CPU, error));
  PP_TRY(pp_array_allocate(data->indices, PP_INT64, colons, PP_CPU, error));
  return pp_array_allocate(data->values, PP_FLOAT32, colons, PP_CPU, error);
}

static pp_status read_rows(const pp_text_file *file, const pp_rank_data *data, pp_error *error) {
  PP_TRY(make_room(file, data, error));
  int64_t *row_offsets = data->row_offsets->data;
  row_offsets[0] = 0;
  for (parser p = {.file = file, .data = data}; pp_next_line(file, &p.line);) {
    PP_TRY(read_label(&p, error));
    PP_TRY(read_qid(&p, error));
    PP_TRY(read_features(&p, error));
    row_offsets[++p.rows] = p.features;
  }
  return PP_OK;
}

pp_status pp_rank_read(const char *path, const char *groups_path, bool regroup,
                       const pp_rank_data *data, pp_context *context) {
  pp_text_file file;
  PP_TRY(pp_text_file_read(path, &file, context));
  PP_TRY(read_rows(&file, data, &context->error));
  if (groups_path)
    return pp_read_group_sizes(groups_path, data, context);
  if (data->qids->ownership == PP_BLANK)
    return pp_read_group_sizes_beside(path, data, context);
  return pp_find_queries(&file, regroup, data, context);
}
