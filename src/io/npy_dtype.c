#include "io/npy_dtype.h"

#include <string.h>

// The names are those of NumPy 2, where C's long has 64 bits.
static const struct {
  const char *code, *letters, *names;
} spellings[PP_DTYPE_COUNT] = {
    [PP_BOOL] = {"b1", "?", "bool bool_"},
    [PP_INT8] = {"i1", "b", "int8 byte"},
    [PP_UINT8] = {"u1", "B", "uint8 ubyte"},
    [PP_INT16] = {"i2", "h", "int16 short"},
    [PP_UINT16] = {"u2", "H", "uint16 ushort"},
    [PP_INT32] = {"i4", "i", "int32 intc"},
    [PP_UINT32] = {"u4", "I", "uint32 uintc"},
    [PP_INT64] = {"i8", "l n p q", "int64 int int_ intp long longlong"},
    [PP_UINT64] = {"u8", "L N P Q", "uint64 uint uintp ulong ulonglong"},
    [PP_FLOAT16] = {"f2", "e", "float16 half"},
    [PP_FLOAT32] = {"f4", "f", "float32 single"},
    [PP_FLOAT64] = {"f8", "d", "float64 float double"},
};

// The first match counts. ml_dtypes, and so JAX, saves most of its types as bare bytes.
static const struct {
  const char *spellings, *contents;
} unsupported[] = {
    {"V2 bfloat16", "bfloat16, or other 2-byte values that NumPy does not know; save them as "
                    "float32"},
    {"V1 f1 float8_*", "float8, or other 1-byte values that NumPy does not know; save them as "
                       "float32"},
    {"V* void", "raw bytes of a type that NumPy does not know"},
    {"O* object*", "pickled Python objects"},
    {"S* U* T a* c str* bytes* unicode*", "strings"},
    {"c* F D G", "complex numbers; save the real and imaginary parts by themselves"},
    {"M* m* datetime64* timedelta64*", "dates or times; save them as int64"},
    {"f12 f16 g float96 float128 longdouble", "long doubles; save them as float64"},
};

const char *pp_npy_type_code(pp_dtype dtype) {
  return spellings[dtype].code;
}

// `words` has spaces between them. One that ends in '*' stands for all that begin so.
static bool is_among(pp_byte_string text, const char *words) {
  for (; *words; words += strspn(words, "* ")) {
    size_t length = strcspn(words, "* ");
    bool fits = words[length] == '*' ? text.length >= length : text.length == length;
    if (fits && memcmp(text.bytes, words, length) == 0)
      return true;
    words += length;
  }
  return false;
}

static pp_status reject_unknown(pp_byte_string descr, pp_error *error) {
  char shown[32] = "";
  for (size_t at = 0; at < descr.length && at + 1 < sizeof shown; at++)
    shown[at] = (char)(descr.bytes[at] >= ' ' && descr.bytes[at] <= '~' ? descr.bytes[at] : '?');
  return PP_FAIL(error, PP_FILE_FAULT, "the array has an unknown dtype, \"%s\"", shown);
}

pp_status pp_npy_parse_dtype(pp_byte_string descr, pp_dtype *dtype, bool *is_big_endian,
                             pp_error *error) {
  *is_big_endian = is_among(descr, ">*");
  bool has_order = is_among(descr, "<* >* =* |*");
  pp_byte_string type = {descr.bytes + has_order, descr.length - has_order};
  for (int nth = 0; nth < PP_DTYPE_COUNT; nth++) {
    *dtype = (pp_dtype)nth;
    if (is_among(type, spellings[nth].code) || is_among(type, spellings[nth].letters) ||
        is_among(descr, spellings[nth].names))
      return PP_OK;
  }
  for (size_t nth = 0; nth < PP_COUNT_OF(unsupported); nth++)
    if (is_among(type, unsupported[nth].spellings))
      return PP_FAIL(error, PP_FILE_FAULT, "parprim has no dtype for this array, which holds %s",
                     unsupported[nth].contents);
  return reject_unknown(descr, error);
}
