// The two ways that rows which have been read are cut into queries. Each sets `data->offsets`.
#ifndef PP_IO_SVMLIGHT_QUERIES_H
#define PP_IO_SVMLIGHT_QUERIES_H

#include "io/svmlight.h"

pp_status pp_read_group_sizes(const char *path, const pp_rank_data *data, pp_context *context);

// From `rows_path`.query or else `rows_path`.group. Without either, it does nothing.
pp_status pp_read_group_sizes_beside(const char *rows_path, const pp_rank_data *data,
                                     pp_context *context);

// By the rows' qids. With `regroup` the rows may be moved; `file` is theirs, for errors.
pp_status pp_find_queries(const pp_text_file *file, bool regroup, const pp_rank_data *data,
                          pp_context *context);

#endif
