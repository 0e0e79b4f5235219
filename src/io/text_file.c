#include "io/text_file.h"

#include <inttypes.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

// `text` ends in a newline, which no prefix has.
static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static pp_status check_is_text(const pp_text_file *file, pp_error *error) {
  static const struct {
    const char *magic, *cause;
  } formats[] = {
      {"\x1f\x8b", "this is a gzip file; decompress it first"},
      {"BZh", "this is a bzip2 file; decompress it first"},
      {"\xfd\x37zXZ", "this is an xz file; decompress it first"},
      {"PK\x03\x04", "this is a zip archive; unpack it first"},
      {"\xff\xfe", "this is UTF-16 text; save it as UTF-8"},
      {"\xfe\xff", "this is UTF-16 text; save it as UTF-8"},
  };
  for (size_t format = 0; format < PP_COUNT_OF(formats); format++)
    if (starts_with(file->bytes->data, formats[format].magic))
      return pp_line_fault(file, 1, formats[format].cause, NULL, error);
  return PP_OK;
}

// CRLF becomes a space and a newline, and a lone CR a newline.
static void unify_line_ends(char *at, const char *end) {
  while ((at = memchr(at, '\r', (size_t)(end - at))))
    *at = at[1] == '\n' ? ' ' : '\n';
}

pp_status pp_text_file_read(const char *path, pp_text_file *file, pp_context *context) {
  pp_error *error = &context->error;
  *file = (pp_text_file){path, pp_scratch(context)};
  pp_file source;
  PP_TRY(pp_file_open(path, &source, error));
  pp_status status = source.size < PP_MAX_LENGTH
                         ? pp_array_allocate(file->bytes, PP_UINT8, source.size + 1, PP_CPU, error)
                         : pp_file_fault(path, "the file is above the limit of 2^40 bytes", error);
  if (status == PP_OK)
    status = pp_file_read(&source, 0, file->bytes->data, (size_t)source.size, error);
  pp_file_close(&source);
  PP_TRY(status);
  char *text = file->bytes->data;
  text[source.size] = '\n';
  unify_line_ends(text, text + source.size);
  return check_is_text(file, error);
}

bool pp_next_line(const pp_text_file *file, pp_line *line) {
  const char *file_end = pp_array_at(file->bytes, file->bytes->length);
  for (const char *at = line->next ? line->next : file->bytes->data; at < file_end;
       at = line->next) {
    const char *newline = memchr(at, '\n', (size_t)(file_end - at));
    line->next = newline + 1;
    line->number++;
    // On any line, since files that were joined keep theirs.
    line->at =
        pp_skip_spaces(at + (starts_with(at, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
    const char *comment = memchr(line->at, '#', (size_t)(newline - line->at));
    line->end = comment ? comment : newline;
    if (line->at < line->end)
      return true;
  }
  return false;
}

pp_status pp_line_fault(const pp_text_file *file, int64_t line, const char *cause, const char *word,
                        pp_error *error) {
  enum { SHOWN = 32 };
  char shown[sizeof ": \"" + SHOWN + sizeof "\\x00...\""] = "";
  if (word) {
    size_t used = (size_t)snprintf(shown, sizeof shown, ": \"");
    for (; !pp_ends_word(*word) && used < SHOWN; word++)
      used += (size_t)snprintf(shown + used, sizeof shown - used,
                               *word > ' ' && *word <= '~' ? "%c" : "\\x%02x", (uint8_t)*word);
    snprintf(shown + used, sizeof shown - used, "%s\"", pp_ends_word(*word) ? "" : "...");
  }
  pp_error whole;
  pp_set_message(&whole, "line %" PRId64 ": %s%s", line, cause, shown);
  return pp_file_fault(file->path, whole.message, error);
}
