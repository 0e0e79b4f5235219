// Loads any bytes as a .npy file, copied and mapped, and saves what loads.
#include <stdlib.h>
#include <unistd.h>

#include "harness.h"
#include "io/npy.h"

typedef struct {
  pp_status status;
  pp_context context;
  pp_array array;
  pp_shape shape;
} loaded;

// Saving would otherwise spend its time waiting for the disk.
int fsync(int descriptor) {
  return 0;
}

static void load(const char *path, bool mapped, loaded *result) {
  result->array = (pp_array){0};
  result->context.scratch_count = 0;
  result->status = pp_npy_load(path, mapped, &result->array, &result->shape, &result->context);
  pp_release_scratch(&result->context, 0);
  if (result->status != PP_OK) {
    check_refusal(result->status, &result->context.error, path);
    return;
  }
  CHECK(result->array.read_only == mapped);
  CHECK((uintptr_t)result->array.data % (uintptr_t)pp_width(result->array.dtype) == 0);
}

static void check_alike(const loaded *a, const loaded *b) {
  CHECK(a->status == b->status);
  if (a->status != PP_OK) {
    CHECK(strcmp(a->context.error.message, b->context.error.message) == 0);
    return;
  }
  CHECK(are_same_arrays(&a->array, &b->array) && a->shape.axes == b->shape.axes);
  CHECK(memcmp(a->shape.sizes, b->shape.sizes, (size_t)a->shape.axes * sizeof(int64_t)) == 0);
}

static int64_t column_major_place(const pp_shape *shape, int64_t index) {
  int64_t place = 0;
  for (int axis = shape->axes - 1; axis >= 0; axis--) {
    place = place * shape->sizes[axis] + index % shape->sizes[axis];
    index /= shape->sizes[axis];
  }
  return place;
}

// Each byte of the array is the byte of the file that the header says.
static void check_elements(const uint8_t *file, const pp_npy_header *header,
                           const pp_array *array) {
  uint64_t length = 1;
  for (int axis = 0; axis < header->shape.axes; axis++)
    length *= (uint64_t)header->shape.sizes[axis];
  CHECK(array->length == (int64_t)length && array->dtype == header->dtype);
  int width = pp_width(array->dtype);
  for (int64_t index = 0; index < array->length; index++) {
    int64_t place = header->is_column_major ? column_major_place(&header->shape, index) : index;
    const uint8_t *from = file + header->data_offset + place * width;
    const uint8_t *to = pp_array_at(array, index);
    for (int byte = 0; byte < width; byte++)
      CHECK(to[byte] == from[header->is_big_endian ? width - 1 - byte : byte]);
  }
}

static void check_round_trip(loaded *original) {
  char path[32];
  (void)snprintf(path, sizeof path, "saved-%d.npy", getpid());
  CHECK(pp_npy_save(path, &original->array, &original->shape, &original->context) == PP_OK);
  pp_release_scratch(&original->context, 0);
  loaded again;
  load(path, true, &again);
  CHECK(unlink(path) == 0);
  uint8_t *flags = original->array.data;
  if (original->array.dtype == PP_BOOL) // true is saved as 1
    for (int64_t index = 0; index < original->array.length; index++)
      flags[index] = flags[index] != 0;
  check_alike(original, &again);
  CHECK(again.array.length == 0 || again.array.ownership == PP_MAPPED);
  pp_array_release(&again.array);
}

static void check_file(const uint8_t *bytes, size_t size) {
  scratch_file file = open_scratch_file(bytes, size);
  loaded copied, mapped;
  load(file.path, false, &copied);
  load(file.path, true, &mapped);
  check_alike(&copied, &mapped);

  // The loader's own buffer has room to spare, in which a read past the header would not be seen.
  size_t start_size = (size_t)pp_min((int64_t)size, PP_NPY_HEADER_ROOM);
  char *start = exact_copy(bytes, start_size);
  pp_npy_header header;
  pp_error cause;
  CHECK(pp_npy_parse_header(start, start_size, (int64_t)size, &header, &cause) == copied.status);
  free(start);

  if (copied.status == PP_OK) {
    check_elements(bytes, &header, &copied.array);
    check_round_trip(&copied);
  }
  pp_array_release(&copied.array);
  pp_array_release(&mapped.array);
  close_scratch_file(&file);
}

// Most mutations that lengthen or shorten a header would get no further than its stated length.
static void check_with_mended_length(const uint8_t *bytes, size_t size) {
  enum { MAJOR_AT = 6, LENGTH_AT = 8, LONGEST_PREAMBLE = 12 };
  const uint8_t *newline = size > LONGEST_PREAMBLE
                               ? memchr(bytes + LONGEST_PREAMBLE, '\n', size - LONGEST_PREAMBLE)
                               : NULL;
  if (!newline)
    return;
  size_t length_size = bytes[MAJOR_AT] == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
  size_t length = (size_t)(newline + 1 - bytes) - LENGTH_AT - length_size;
  if (memcmp(bytes + LENGTH_AT, &length, length_size) == 0)
    return;
  uint8_t *mended = exact_copy(bytes, size);
  memcpy(mended + LENGTH_AT, &length, length_size);
  check_file(mended, size);
  free(mended);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  check_file(bytes, size);
  check_with_mended_length(bytes, size);
  check_nothing_is_held();
  return 0;
}
