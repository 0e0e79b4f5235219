#include "io/file_kind.h"

#include <string.h>

#define MAGIC(text) text, sizeof(text) - 1
#define COMPRESSED(format) "this is " format " file; decompress it first"
#define ARCHIVE(format) "this is " format " archive; unpack it first"

static const struct {
  size_t at;
  const char *magic;
  size_t size;
  const char *description;
} kinds[] = {
    {0, MAGIC("\x1f\x8b"), COMPRESSED("a gzip")},
    {0, MAGIC("BZh"), COMPRESSED("a bzip2")},
    {0, MAGIC("\xfd\x37zXZ"), COMPRESSED("an xz")},
    {0, MAGIC("]\0\0"), COMPRESSED("an lzma")},
    {0, MAGIC("\x28\xb5\x2f\xfd"), COMPRESSED("a zstd")},
    {0, MAGIC("P*M\x18"), COMPRESSED("a zstd")}, // as pzstd writes it
    {0, MAGIC("\x04\x22M\x18"), COMPRESSED("an lz4")},
    {0, MAGIC("LZIP"), COMPRESSED("an lzip")},
    {0, MAGIC("\x89LZO"), COMPRESSED("an lzop")},
    {4, MAGIC("sNaPpY"), COMPRESSED("a Snappy")},
    {0, MAGIC("\x1f\x9d"), COMPRESSED("a .Z")},
    {0, MAGIC("x\x9c"), COMPRESSED("a zlib")},
    {0, MAGIC("x\xda"), COMPRESSED("a zlib")},
    {0, MAGIC("PK\x03\x04"), ARCHIVE("a zip or .npz")},
    {0, MAGIC("PK\x05\x06"), ARCHIVE("a zip or .npz")},
    {0, MAGIC("7z\xbc\xaf"), ARCHIVE("a 7z")},
    {0, MAGIC("Rar!"), ARCHIVE("a RAR")},
    {256, MAGIC("\0ustar"), ARCHIVE("a tar")},
    {0, MAGIC("\xff\xfe\0\0"), "this is UTF-32 text, not UTF-8"},
    {0, MAGIC("\0\0\xfe\xff"), "this is UTF-32 text, not UTF-8"},
    {0, MAGIC("\xff\xfe"), "this is UTF-16 text, not UTF-8"},
    {0, MAGIC("\xfe\xff"), "this is UTF-16 text, not UTF-8"},
    {0, MAGIC("\x93NUMPY"), "this is a .npy file; read it with pp.load"},
    {0, MAGIC("\x80"), "this is a pickled file, which only Python can read"},
    {0, MAGIC("PAR1"), "this is a Parquet file"},
    {0, MAGIC("ARROW1"), "this is an Arrow file"},
    {0, MAGIC("\x89HDF"), "this is an HDF5 file"},
    {0, MAGIC("version https://git-lfs"), "this is a Git LFS pointer; run `git lfs pull` first"},
};

const char *pp_describe_file_kind(const char *bytes, size_t size) {
  for (size_t kind = 0; kind < PP_COUNT_OF(kinds); kind++)
    if (size >= kinds[kind].at + kinds[kind].size &&
        memcmp(bytes + kinds[kind].at, kinds[kind].magic, kinds[kind].size) == 0)
      return kinds[kind].description;
  return NULL;
}
