// SVMlight, LibSVM and LETOR files: one row a line, as `label [qid:N] index:value ...`.
#ifndef PP_IO_SVMLIGHT_H
#define PP_IO_SVMLIGHT_H

#include "io/text_file.h"

// Each comes in blank. `qids` and `offsets` stay so where the file has none.
typedef struct {
  pp_array *labels, *qids;
  pp_array *row_offsets, *indices, *values;
  pp_array *offsets;
} pp_rank_data;

// `groups_path` may be null.
pp_status pp_rank_read(const char *path, const char *groups_path, bool regroup,
                       const pp_rank_data *data, pp_context *context);

#endif
