/* The stream that readers pull from: buffered, decoded, and aware of its position. */
#ifndef FLM_IO_INPUT_H
#define FLM_IO_INPUT_H

#include "api/context.h"
#include "api/error.h"
#include "io/stream.h"
#include "io/warnings.h"
#include "primitives/scan.h"
#include "primitives/str.h"

/* How much of an input probes are shown. */
enum { INPUT_HEAD_BYTES = 64 * 1024 };

#define UTF8_BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct input_settings {
    size_t max_line;
    size_t max_input; /* bytes held at once */
    size_t max_depth;
    bool strict;
} input_settings;

/* Readers use the first group of fields, and the functions below. */
struct flame_input {
    const flame_context *ctx; /* for working memory, which it counts: free all before the end */
    input_settings settings;
    flame_status status; /* the first failure */
    uint64_t line;       /* of the last line taken, or as the reader set it; 0 for none */

    bool is_guessed; /* no reader found any evidence in it */
    uint64_t lines_rejected,
        lines_without_content; /* of those taken, for judging a guessed format */

    const char *cursor, *end; /* bytes at hand */
    uint64_t end_offset;      /* of `end` in the decoded stream */
    bool drained, ended_mid_line;

    /* Line ends found ahead of the cursor, as offsets from `scan_base`. */
    const char *scan_base, *scanned_to;
    size_t next_break, break_count;
    uint16_t breaks[SCAN_ROOM];
    char line_end;
    bool lines_are_long;

    uint64_t size;            /* if any part of it can be read at will, else 0 */
    uint64_t read_at;         /* where that was last done */
    const flame_input *whole; /* the input that this is a part of, or NULL */

    const flame_context *home; /* the caller's, for what is not working memory */
    struct {
        flame_context counted;
        size_t used, limit;
        bool is_exceeded;
    } memory;
    size_t unreported_work;

    const flame_source *source;
    const char *name; /* NULL in a part, whose errors have their place in their fields only */
    flame_error *err;
    warning_log warnings;
    byte_buffer buffer;
    byte_stream *stream; /* NULL when reading memory in place */
};

/* Opens a file, memory or a callback. Failures are written to `err`, which is not NULL and is the
 * one that the reader's hook gets. It and `source` must outlive the input. */
flame_status flm_input_open(const flame_context *ctx, const flame_source *source,
                            input_settings settings, flame_error *err, flame_input **out);
void flm_input_close(flame_input *in);

/* An input on bytes that need no decoding. It takes the feed over, also if it fails. */
flame_status flm_input_new(stream_feed *feed, const flame_source *source, input_settings settings,
                           flame_error *err, flame_input **out);

/* Sets `ctx` up. */
void flm_input_count_memory(flame_input *in);

/* If `status` came of passing the limit on working memory, fails the input with that cause. */
flame_status flm_input_explain_memory(flame_input *in, flame_status status);

/* Counts steps of work that consume no input, and now and then lets the caller cancel. */
static inline flame_status flm_input_work(flame_input *in, size_t steps)
{
    enum { STEPS_PER_REPORT = 1 << 16 };
    return (in->unreported_work += steps) < STEPS_PER_REPORT ? FLAME_OK : flame_input_progress(in);
}

/* Copies bytes from anywhere in an input that has a size. Threads may do so at once. */
flame_status flm_input_read_at(const flame_input *in, uint64_t offset, char *buffer,
                               size_t capacity, size_t *got, flame_error *err);

/* Opens a stretch of such an input, which must then rest. The part counts its own lines. */
flame_status flm_input_open_part(const flame_input *whole, uint64_t start, uint64_t end,
                                 flame_error *err, flame_input **out);

/* The first bytes of an input of which nothing is consumed yet, or for a part those of the whole.
 */
flame_status flm_input_head(flame_input *in, flame_str *head);

/* Decoded bytes consumed so far. */
static inline uint64_t flm_input_offset(const flame_input *in)
{
    return in->end_offset - (uint64_t)(in->end - in->cursor);
}

/* Scans on. If no line end is left, returns false, and any unended line through `last_line`. */
bool flm_input_find_breaks(flame_input *in, flame_str *last_line);

/*
 * Takes the next line, which stays valid until the one after it is taken. False at the end or on
 * failure, so finish with `return in->status`.
 */
static inline bool flm_input_line(flame_input *in, flame_str *line)
{
    if (UNLIKELY(in->next_break == in->break_count)) {
        if (!flm_input_find_breaks(in, line))
            return line->data != NULL;
    }
    const char *stop = in->scan_base + in->breaks[in->next_break++];
    *line = (flame_str){in->cursor, (size_t)(stop - in->cursor)};
    while (UNLIKELY(line->len && line->data[line->len - 1] == '\r'))
        line->len--;
    in->cursor = stop + 1;
    in->line++;
    return true;
}

/* Whether the input ended in the middle of the line last taken. */
bool flm_input_ended_mid_line(const flame_input *in);

/*
 * Messages gain the input's name and `line`, or else its offset. Warnings with the same format
 * string are summed up after the first few. If nothing at all is read, the first warning becomes
 * the error, so say what was expected, and leave "skipped" out.
 */
PRINTF_LIKE(2, 3)
flame_status flm_input_warn(flame_input *in, const char *format, ...);
PRINTF_LIKE(3, 4)
flame_status flm_input_fail(flame_input *in, flame_status status, const char *format, ...);

/* Warns of a line that is not understood. With too many, an input is not of the detected format. */
#define flm_input_reject_line(in, ...) ((in)->lines_rejected++, flm_input_warn((in), __VA_ARGS__))

/* A warning about the whole input that tells of no fault, and so never becomes the error. */
PRINTF_LIKE(2, 3)
flame_status flm_input_notice(flame_input *in, const char *format, ...);

/* The same, for a reader that knows the place better. Both count from 1, and 0 is unknown. */
typedef struct input_place {
    uint64_t line, offset;
} input_place;
PRINTF_LIKE(3, 4)
flame_status flm_input_warn_at(flame_input *in, input_place place, const char *format, ...);
PRINTF_LIKE(4, 5)
flame_status flm_input_fail_at(flame_input *in, input_place place, flame_status status,
                               const char *format, ...);

/* Passes on the failure of a stream, which may have left `cause` as zeros. */
flame_status flm_input_fail_by(flame_input *in, input_place place, flame_status status,
                               const flame_error *cause);

/* Fails the input, naming --max-depth, if a stack of `depth` frames is past it. */
flame_status flm_input_check_depth(flame_input *in, size_t depth);

#endif
