#include "io/text_file.h"

#include <inttypes.h>
#include <string.h>

#include "io/file_kind.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

// `text` ends in a newline, which no prefix has.
static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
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
  return PP_OK;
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

// Names a character of the word that looks like another, or like nothing; or gives null.
static const char *describe_hidden_character(const char *word) {
  static const char no_break[] = "there is a no-break space; use plain spaces",
                    other_space[] = "there is a Unicode space; use plain spaces",
                    invisible[] = "there is an invisible character; remove it",
                    dash[] = "there is a Unicode minus sign or dash; use \"-\"";
  static const struct {
    const char *first, *last, *description; // a range of characters, in UTF-8
  } ranges[] = {
      {u8"\u00a0", u8"\u00a0", no_break},    {u8"\u202f", u8"\u202f", no_break},
      {u8"\u2007", u8"\u2007", no_break},    {u8"\u2000", u8"\u200a", other_space},
      {u8"\u3000", u8"\u3000", other_space}, {u8"\u200b", u8"\u200f", invisible},
      {u8"\u2060", u8"\u2060", invisible},   {BYTE_ORDER_MARK, BYTE_ORDER_MARK, invisible},
      {"\x01", "\x1f", invisible},           {u8"\u2010", u8"\u2015", dash},
      {u8"\u2212", u8"\u2212", dash},
  };
  for (const char *at = word, *end = pp_word_end(word); at < end; at++) {
    if (*at == '\0')
      return "there is a zero byte, so this is not UTF-8 text";
    if (*at == '\xa0' && (at == word || (uint8_t)at[-1] <= '~')) // in Latin-1
      return no_break;
    for (size_t range = 0; range < PP_COUNT_OF(ranges); range++) {
      size_t size = strlen(ranges[range].first);
      if ((size_t)(end - at) >= size && memcmp(at, ranges[range].first, size) >= 0 &&
          memcmp(at, ranges[range].last, size) <= 0)
        return ranges[range].description;
    }
  }
  return NULL;
}

pp_status pp_line_fault(const pp_text_file *file, int64_t line, const char *cause, const char *word,
                        pp_error *error) {
  enum { SHOWN = 32 };
  char shown[sizeof ": \"" + SHOWN + sizeof "\\x00...\""] = "";
  const char *kind = pp_describe_file_kind(file->bytes->data, pp_array_bytes(file->bytes));
  if (kind) {
    cause = kind;
  } else if (word) {
    const char *hidden = describe_hidden_character(word);
    cause = hidden ? hidden : cause;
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
