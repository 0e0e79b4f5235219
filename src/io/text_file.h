// A text file in memory, a line at a time, without its comments and blank lines.
#ifndef PP_IO_TEXT_FILE_H
#define PP_IO_TEXT_FILE_H

#include "device/context.h"
#include "os/files.h"

typedef struct {
  const char *path;
  pp_array *bytes; // every line ends in '\n', the last one too
} pp_text_file;

typedef struct {
  const char *at;   // the first byte that is not a space
  const char *end;  // at a '#' or the '\n'
  const char *next; // the line after
  int64_t number;   // from 1
} pp_line;

// The bytes are scratch.
pp_status pp_text_file_read(const char *path, pp_text_file *file, pp_context *context);

// Moves to the next line that has anything on it; a zeroed line is before the first.
bool pp_next_line(const pp_text_file *file, pp_line *line);

static inline bool pp_is_space(char byte) {
  return byte == ' ' || byte == '\t';
}

static inline bool pp_ends_word(char byte) {
  return pp_is_space(byte) || byte == '\n' || byte == '#';
}

static inline const char *pp_skip_spaces(const char *at) {
  while (pp_is_space(*at))
    at++;
  return at;
}

static inline const char *pp_word_end(const char *at) {
  while (!pp_ends_word(*at))
    at++;
  return at;
}

// "path: line N: cause", and then the word at `word`, unless that is null. A deeper cause
// takes the place of `cause`: a file that is no text, or a character that the eye would miss.
pp_status pp_line_fault(const pp_text_file *file, int64_t line, const char *cause, const char *word,
                        pp_error *error);

#endif
