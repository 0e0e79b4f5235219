// The plugin's table, and its one exported function.
#include "device/plugin.h"

#include "cuda/backend.cuh"
#include "cuda/entry.cuh"

namespace parprim {
namespace {

const pp_reduce_backend reduce_backend = {
    .reduce = entry<reduce>,
    .locate = entry<locate>,
    .scan = entry<scan>,
    .transform = entry<transform>,
    .where = entry<where>,
};

const pp_plugin plugin = {
    .version = PP_VERSION,
    .revision = PP_PLUGIN_REVISION,
    .table_bytes = sizeof(pp_plugin),
    .count_devices = count_devices,
    .check_device = check_device,
    .open_device = open_device,
    .synchronize = synchronize,
    .check_memory = check_memory,
    .backend =
        {
            .allocate = entry<allocate>,
            .release = release,
            .copy = entry<copy>,
            .convert = entry<convert>,
            .fill = entry<fill>,
            .range = entry<range>,
            .random = entry<random>,
            .check_offsets = entry<check_offsets>,
            .trapezoid_totals = entry<trapezoid_totals>,
            .trapezoid_pairs = entry<trapezoid_pairs>,
            .unravel = entry<unravel>,
            .ravel = entry<ravel>,
            .shuffle = entry<shuffle>,
            .vote = entry<vote>,
            .set_insert = entry<set_insert>,
            .set_probe = entry<set_probe>,
            .linear_search = entry<linear_search>,
            .select = &select_backend,
            .sort = &sort_backend,
            .reduce = &reduce_backend,
            .rank = &rank_backend,
            .embedding = &embedding_backend,
        },
};

} // namespace
} // namespace parprim

extern "C" __attribute__((visibility("default"))) const pp_plugin *parprim_cuda_plugin() {
  return &parprim::plugin;
}
