// Finds and opens the CUDA plugin.
#ifndef PP_DEVICE_LOADER_H
#define PP_DEVICE_LOADER_H

#include "device/plugin.h"

// For libparprim.a, before pp_locate_plugin. A program's own name may say nothing of its folder,
// and the working folder is no place to take code from.
void pp_use_only_named_plugin(void);

// Call once, before the rest. Fixes the plugin's path, whatever the working folder becomes:
// `named`, or if that is null or empty, the place beside this library.
void pp_locate_plugin(const char *named);

// Whether its file is there. Opens nothing.
bool pp_plugin_is_installed(void);

// The first call opens it, for good. Its outcome is that of all later calls, on any thread.
pp_status pp_load_plugin(const pp_plugin **plugin, pp_error *error);

// Null until a load has succeeded.
const pp_plugin *pp_loaded_plugin(void);

#endif
