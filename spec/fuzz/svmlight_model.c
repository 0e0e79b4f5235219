#include "svmlight_model.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

typedef struct {
  pp_byte_string rest;
  int64_t number;
  char line[MODEL_ROOM + 1], *words;
} lines;

static char *next_word(lines *text) {
  return strtok_r(NULL, " \t", &text->words);
}

// The first word of the next line that has one.
static char *next_line(lines *text) {
  while (text->rest.length > 0) {
    const char *at = text->rest.bytes, *end = at + text->rest.length;
    size_t length = 0;
    for (; at < end && *at != '\n' && *at != '\r'; at++)
      text->line[length++] = (char)(*at ? *at : '?');
    text->line[length] = '\0';
    at += end - at >= 2 && memcmp(at, "\r\n", 2) == 0 ? 2 : at < end;
    text->rest = (pp_byte_string){at, (size_t)(end - at)};
    text->number++;
    text->line[strcspn(text->line, "#")] = '\0';
    bool has_mark = strncmp(text->line, "\xef\xbb\xbf", 3) == 0;
    char *word = strtok_r(text->line + (has_mark ? 3 : 0), " \t", &text->words);
    if (word)
      return word;
  }
  return NULL;
}

static bool is_made_of(const char *word, const char *allowed) {
  return *word && word[strspn(word, allowed)] == '\0';
}

static bool read_float(const char *word, float *value) {
  char *end;
  *value = (float)strtod(word, &end);
  return !*end && is_made_of(word, DIGITS "+-.eEinfatyINFATY");
}

static bool read_integer(const char *word, pp_int128 *value) {
  const char *digits = word + (*word == '-' || *word == '+');
  errno = 0;
  *value = strtoull(digits, NULL, 10);
  *value *= *word == '-' ? -1 : 1;
  return errno == 0 && is_made_of(digits, DIGITS) && *value >= INT64_MIN;
}

static bool read_feature(model *data, char *word) {
  char *colon = strchr(word, ':');
  if (!colon)
    return false;
  *colon = '\0';
  pp_int128 index;
  if (*word == '-' || !read_integer(word, &index))
    return false;
  data->indices[data->feature_count] = (int64_t)index;
  return read_float(colon + 1, &data->values[data->feature_count++]);
}

static bool read_label(model *data, char *word, model_row *row) {
  char *colon = strchr(word, ':');
  if (colon) {
    *colon = '\0';
    data->has_weights = true;
  }
  return read_float(word, &row->label) && read_float(colon ? colon + 1 : "1", &row->weight);
}

// `word` is its line's first, and `rest` what follows that.
static bool is_header(const char *word, const char *rest) {
  float number;
  return (!rest || !rest[strspn(rest, " \t")]) &&
         (strcmp(word, "0") == 0 || (isalpha((unsigned char)*word) && !read_float(word, &number)));
}

int64_t model_read_rows(model *data, pp_byte_string bytes) {
  data->row_count = data->feature_count = 0;
  data->has_weights = data->has_qids = false;
  bool has_negative = false, has_huge = false;
  lines text = {.rest = bytes};
  for (char *word; (word = next_line(&text)); data->row_count++) {
    model_row *row = &data->rows[data->row_count];
    *row = (model_row){.line = text.number, .first_feature = data->feature_count};
    if (!read_label(data, word, row))
      return text.number;
    word = next_word(&text);
    bool has_qid = word && strncmp(word, "qid:", 4) == 0;
    if (data->row_count > 0 && has_qid != data->has_qids)
      return text.number;
    data->has_qids = has_qid;
    pp_int128 qid = 0;
    if (has_qid && !read_integer(word + 4, &qid))
      return text.number;
    row->qid = (int64_t)qid;
    has_negative |= qid < 0;
    has_huge |= qid > INT64_MAX;
    if (has_negative && has_huge)
      return text.number;
    for (word = has_qid ? next_word(&text) : word; word; word = next_word(&text), row->features++)
      if (!read_feature(data, word))
        return text.number;
  }
  return 0;
}

int64_t model_read_groups(model *data, pp_byte_string bytes) {
  int64_t total = data->offsets[0] = data->query_count = 0, last_line = 1;
  lines text = {.rest = bytes};
  char *word = next_line(&text);
  if (word && is_header(word, text.words))
    word = next_line(&text);
  for (; word; word = next_line(&text)) {
    last_line = text.number;
    for (; word; word = next_word(&text)) {
      float size; // exact for any count of rows that there is room for
      if (!read_float(word, &size) || size != floorf(size) || size < 0 ||
          size > (float)(data->row_count - total))
        return text.number;
      data->offsets[++data->query_count] = total += (int64_t)size;
    }
  }
  return total == data->row_count ? 0 : last_line;
}

// An insertion sort: each row moves up to follow the last one before it that has its qid.
int64_t model_find_queries(model *data, bool regroup) {
  model_row *rows = data->rows;
  for (int64_t at = 1; at < data->row_count; at++) {
    model_row row = rows[at];
    int64_t place = at;
    while (place > 0 && rows[place - 1].qid != row.qid)
      place--;
    if (place == 0 || place == at)
      continue;
    if (!regroup)
      return row.line;
    memmove(rows + place + 1, rows + place, (size_t)(at - place) * sizeof row);
    rows[place] = row;
  }
  data->offsets[0] = data->query_count = 0;
  for (int64_t at = 1; at <= data->row_count; at++)
    if (at == data->row_count || rows[at].qid != rows[at - 1].qid)
      data->offsets[++data->query_count] = at;
  return 0;
}
