// Shared libraries.
#ifndef PP_OS_LOADING_H
#define PP_OS_LOADING_H

// Cast it to the function's real type.
typedef void (*pp_any_function)(void);

// Opens a library for good. If that fails it gives null, and `*cause` lasts until the next call.
void *pp_open_library(const char *path, const char **cause);

// Null if the library has no such name.
pp_any_function pp_find_function(void *library, const char *name);

// The file that this library was loaded from, as the loader was given it; "" if that is unknown.
const char *pp_own_library_path(void);

// Makes every later dlclose leave that library in place.
void pp_keep_own_library_loaded(void);

#endif
