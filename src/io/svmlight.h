// SVMlight, LibSVM and LETOR files: one row a line, as `label[:weight] [qid:N] index:value ...`.
#ifndef PP_IO_SVMLIGHT_H
#define PP_IO_SVMLIGHT_H

#include "io/text_file.h"

// Each comes in blank. `weights`, `qids` and `offsets` stay so where the file has none.
typedef struct {
  pp_array *labels, *weights, *qids;
  pp_array *row_offsets, *indices, *values;
  pp_array *offsets;
} pp_rank_data;

// `groups_path` may be null. Rows without qids then take their groups from a file beside `path`.
pp_status pp_rank_read(const char *path, const char *groups_path, bool regroup,
                       const pp_rank_data *data, pp_context *context);

#endif
