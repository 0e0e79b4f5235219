// Each block of the text makes the pieces that end in it. The last piece may end with the text.
#include "cpu/isa.h"
#include "cpu/threading.h"
#include "device/positions.h"
#include "select/cpu.h"
#include "text/cpu.h"
#include "text/ops.h"

PP_KERNELS(pp_split_kernels, split, avx2)
PP_KERNELS_BY_WIDTH(pp_select_kernels, select, avx512)

typedef struct {
  pp_split_request request;
  uint32_t *bitmap;
  pp_block_marks *blocks; // at first each one's own marks, and then all those before it
  uint64_t *words;
  int start_bits;
  _Atomic int64_t too_long; // a piece
} split_job;

static void mark_blocks(void *context, int64_t begin, int64_t end) {
  const split_job *job = context;
  split_kernels()->mark(&job->request, begin, end, job->bitmap, job->blocks);
}

static void scan_blocks(pp_block_marks *blocks, int64_t count) {
  pp_block_marks before = {0, -1};
  for (int64_t block = 0; block < count; block++) {
    const pp_block_marks own = blocks[block];
    blocks[block] = before;
    before = (pp_block_marks){before.count + own.count, pp_max(before.last, own.last)};
  }
  blocks[count] = before;
}

static int64_t pieces_ended(const split_job *job, pp_block_marks before) {
  return job->request.skips_empty ? before.count / 2 : before.count;
}

static bool is_in_piece(const split_job *job, pp_block_marks before) {
  return !job->request.skips_empty || before.count % 2 == 1;
}

static void end_piece(split_job *job, pp_block_marks before, int64_t end) {
  const int64_t start = before.last + !job->request.skips_empty, index = pieces_ended(job, before);
  job->words[index] = pp_piece_word(start, end - start, job->start_bits);
  if (end - start > pp_longest_piece(job->start_bits))
    pp_note_invalid(&job->too_long, index);
}

static void make_pieces(void *context, int64_t begin, int64_t end) {
  split_job *job = context;
  const bool skips_empty = job->request.skips_empty;
  uint32_t marks[PP_SPLIT_BLOCK];
  for (int64_t block = begin; block < end; block++) {
    const pp_block_marks before = job->blocks[block];
    const int64_t first = block * PP_SPLIT_BLOCK;
    const pp_bitmap own = {job->bitmap + first / PP_MARKS_PER_WORD,
                           pp_min(PP_SPLIT_BLOCK, job->request.length - first),
                           job->blocks[block + 1].count - before.count};
    if (own.count == 0)
      continue;
    select_kernels(sizeof *marks)->positions(own, 0, marks);
    const int ended = is_in_piece(job, before), used = ended && skips_empty;
    if (ended)
      end_piece(job, before, first + marks[0]);
    split_kernels()->pieces(marks + used, own.count - used, skips_empty, first, job->start_bits,
                            job->words + pieces_ended(job, before) + ended);
  }
}

pp_status pp_split(const pp_array *text, pp_byte_string separators, bool skips_empty,
                   pp_array *words, pp_context *context) {
  if (text->dtype != PP_UINT8)
    return PP_REFUSE(&context->error, "text must be a string or a uint8 array, got one of %s",
                     pp_dtype_name(text->dtype));
  if (text->device != PP_CPU)
    return PP_REFUSE(&context->error, "text must be on the CPU, got an array on %s",
                     pp_device_name(text->device).text);
  const int64_t length = text->length, blocks = pp_divide_up(length, PP_SPLIT_BLOCK);
  pp_array *notes = pp_scratch(context);
  PP_TRY(pp_array_allocate(notes, PP_INT64, 2 * (blocks + 1) + pp_divide_up(length, 64), PP_CPU,
                           &context->error));
  split_job job = {.request = {text->data, length, separators, skips_empty},
                   .blocks = notes->data,
                   .start_bits = pp_start_bits_for(length),
                   .too_long = PP_ALL_VALID};
  job.bitmap = (uint32_t *)(job.blocks + blocks + 1);
  const int64_t unit = PP_CHUNK / PP_SPLIT_BLOCK;
  pp_for_ranges(pp_threads_for(length, PP_GRAIN_BYTES), blocks, unit, mark_blocks, &job);
  scan_blocks(job.blocks, blocks);
  const pp_block_marks all = job.blocks[blocks];
  PP_TRY(pp_prepare_result(words, PP_UINT64, pieces_ended(&job, all) + is_in_piece(&job, all),
                           PP_CPU, context));
  job.words = words->data;
  pp_for_ranges(pp_threads_for(length + (int64_t)pp_array_bytes(words), PP_GRAIN_BYTES), blocks,
                unit, make_pieces, &job);
  if (is_in_piece(&job, all))
    end_piece(&job, all, length);
  if (job.too_long == PP_ALL_VALID)
    return PP_OK;
  return PP_REFUSE(&context->error,
                   "piece %" PRId64 " is too long: in a text of %" PRId64
                   " bytes, none may have more than %" PRId64,
                   job.too_long + 1, length, pp_longest_piece(job.start_bits));
}

typedef struct {
  pp_pieces pieces;
  int base;
  const pp_array *first, *last;
} locating;

static void locate(void *context, int64_t begin, int64_t end) {
  const locating job = *(const locating *)context;
  const int first_width = pp_width(job.first->dtype), last_width = pp_width(job.last->dtype);
  void *firsts = job.first->data, *lasts = job.last->data;
  for (int64_t at = begin; at < end; at++) {
    const int64_t start = pp_piece_start(&job.pieces, at);
    const bool is_in_text = start <= job.pieces.text_length;
    const int64_t last = is_in_text ? start + pp_piece_length(&job.pieces, at) - 1 : -2;
    pp_store_bits(first_width, firsts, at, (uint64_t)((is_in_text ? start : -1) + job.base));
    pp_store_bits(last_width, lasts, at, (uint64_t)(last + job.base));
  }
}

pp_status pp_piece_positions(const pp_pieces *pieces, int base, pp_array *first, pp_array *last,
                             pp_context *context) {
  const pp_array text = pp_borrow((void *)pieces->text, pieces->text_length, PP_UINT8, PP_CPU);
  PP_TRY(PP_CHECK_OPERANDS(context, {PP_INPUT, "the text", &text}, {PP_RESULT, "out", first},
                           {PP_RESULT, "out[2]", last}));
  pp_positions firsts = {.result = first}, lasts = {.result = last, .name = "out[2]"};
  const int64_t highest = text.length + base, lowest = base - (pieces->appendix != NULL);
  PP_TRY(pp_prepare_positions(&firsts, pieces->count, PP_CPU, lowest, highest, context));
  PP_TRY(pp_prepare_positions(&lasts, pieces->count, PP_CPU, lowest - 1, highest, context));
  pp_for_elements(pieces->count, PP_GRAIN_BYTES / 16, locate,
                  &(locating){*pieces, base, firsts.target, lasts.target});
  PP_TRY(pp_finish_positions(&firsts, context));
  return pp_finish_positions(&lasts, context);
}
