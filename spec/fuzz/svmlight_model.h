// A second, plain reader of ranking files, on the C library's number parsers.
#ifndef PP_FUZZ_SVMLIGHT_MODEL_H
#define PP_FUZZ_SVMLIGHT_MODEL_H

#include "core/common.h"

// No text may be longer, and so no list is.
enum { MODEL_ROOM = 8192 };

typedef struct {
  int64_t line, qid;
  int64_t first_feature, features;
  float label, weight;
} model_row;

typedef struct {
  int64_t row_count, feature_count, query_count;
  bool has_weights, has_qids;
  model_row rows[MODEL_ROOM];
  int64_t indices[MODEL_ROOM], offsets[MODEL_ROOM];
  float values[MODEL_ROOM];
} model;

// These give 0, or the first line at fault.
int64_t model_read_rows(model *data, pp_byte_string text);
int64_t model_read_groups(model *data, pp_byte_string text);
int64_t model_find_queries(model *data, bool regroup);

#endif
