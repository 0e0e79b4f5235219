// Reads pieces as numbers. A kernel takes the usual ones, and the others go byte by byte.
#include "array/cpu_convert.h"
#include "core/float_text.h"
#include "cpu/isa.h"
#include "cpu/threading.h"
#include "text/cpu.h"
#include "text/ops.h"

PP_KERNELS(pp_digit_kernels, digits, avx2)

enum { GRAIN = 40000 };

// Lua's tonumber allows the same spaces, and so a last field may keep its carriage return.
static pp_byte_string trimmed(pp_byte_string piece) {
  static const char spaces[] = {' ', '\t', '\n', '\v', '\f', '\r'};
  while (piece.length > 0 && memchr(spaces, piece.bytes[piece.length - 1], sizeof spaces))
    piece.length--;
  while (piece.length > 0 && memchr(spaces, piece.bytes[0], sizeof spaces))
    piece = (pp_byte_string){piece.bytes + 1, piece.length - 1};
  return piece;
}

bool pp_is_number_text(pp_byte_string piece) {
  double real;
  return pp_parse_double(trimmed(piece), &real);
}

static bool read_any(pp_byte_string piece, const pp_array *out, int64_t index) {
  pp_scalar value = pp_float_scalar(0);
  const bool is_read = pp_is_integer(out->dtype) ? pp_parse_whole(trimmed(piece), &value)
                                                 : pp_parse_double(trimmed(piece), &value.real);
  return is_read && pp_scalar_store(out->dtype, out->data, index, value, PP_TRUNCATE);
}

typedef struct {
  const pp_pieces *pieces;
  const pp_array *out;
  _Atomic int64_t invalid;
} parse_job;

static void parse_range(void *context, int64_t begin, int64_t end) {
  parse_job *job = context;
  const pp_array *out = job->out;
  const bool are_reals = !pp_is_integer(out->dtype);
  const pp_dtype wide = are_reals ? PP_FLOAT64 : PP_INT64;
  const pp_digit_kernel read = are_reals ? digits_kernels()->reals : digits_kernels()->integers;
  uint64_t values[PP_DIGIT_BATCH];
  uint32_t left[PP_DIGIT_BATCH];
  for (int64_t first = begin; first < end && first < job->invalid; first += PP_DIGIT_BATCH) {
    const int count = (int)pp_min(PP_DIGIT_BATCH, end - first);
    const bool is_usual = pp_are_usual_pieces(job->pieces, PP_DIGIT_WINDOW);
    const int left_count = is_usual ? read(job->pieces, first, count, values, left) : 0;
    const bool all_fit = is_usual && pp_checked_cast(wide, values, count, out->dtype,
                                                     pp_array_at(out, first), PP_TRUNCATE);
    for (int nth = 0; nth < (all_fit ? left_count : count); nth++) {
      const int64_t index = first + (all_fit ? (int)left[nth] : nth);
      if (!read_any(pp_piece(job->pieces, index), out, index)) {
        pp_note_invalid(&job->invalid, index);
        return;
      }
    }
  }
}

pp_status pp_parse_pieces(const pp_pieces *pieces, pp_dtype dtype, pp_array *out, int64_t *invalid,
                          pp_context *context) {
  const pp_array text = pp_borrow((void *)pieces->text, pieces->text_length, PP_UINT8, PP_CPU);
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "the text", &text}, {PP_RESULT, "out", out}));
  PP_TRY(pp_prepare_result(out, dtype, pieces->count, PP_CPU, context));
  parse_job job = {pieces, out, PP_ALL_VALID};
  pp_for_elements(pieces->count, GRAIN, parse_range, &job);
  *invalid = job.invalid;
  return PP_OK;
}
