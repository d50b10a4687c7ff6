/* Reading an input out of order: at any offset, or in parts. */
#include "io/input.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* A small gzipped file must not fill the disk, so "max-input" bounds the copy too. */
enum { SPOOLED_PER_HELD = 16 };

flame_status flm_input_read_at(const flame_input *in, uint64_t offset, char *buffer,
                               size_t capacity, size_t *got, flame_error *err)
{
    uint64_t left = offset < in->size ? in->size - offset : 0;
    *got = left < capacity ? (size_t)left : capacity;
    if (*got && in->stream)
        return in->stream->read_at(in->stream, offset, buffer, *got, got, err);
    if (*got)
        memcpy(buffer, in->end - left, *got);
    return FLAME_OK;
}

static flame_status fail_to_spool(flame_input *in)
{
    flame_error cause;
    flm_error_os(&cause, errno, "copy it to", "a temporary file");
    return flm_input_fail_by(in, (input_place){0}, FLAME_ERR_IO, &cause);
}

static flame_status copy_to(flame_input *in, FILE *file)
{
    for (flame_str bytes; flame_input_peek(in, 1, &bytes) == FLAME_OK && bytes.len;) {
        if (in->end_offset / SPOOLED_PER_HELD > in->settings.max_input)
            return flm_input_fail_at(in, (input_place){0}, FLAME_ERR_LIMIT,
                                     "it is too long to copy to a temporary file; give it as a "
                                     "plain file, or raise `max-input`");
        if (fwrite(bytes.data, 1, bytes.len, file) != bytes.len)
            break;
        flame_input_skip(in, bytes.len);
    }
    if (in->status == FLAME_OK && (fflush(file) != 0 || ferror(file)))
        return fail_to_spool(in);
    return in->status;
}

/* Puts a temporary file with all of the input in the place of its stream. */
static flame_status spool(flame_input *in)
{
    if (flm_input_offset(in) != 0)
        return flame_input_fail(in, FLAME_ERR_ARGUMENT, "the start of the input is gone");
    FILE *file = tmpfile();
    if (!file)
        return fail_to_spool(in);
    byte_stream *copy = NULL;
    flame_status status = copy_to(in, file);
    if (status == FLAME_OK)
        status = flm_file_stream(in->home, dup(fileno(file)), &copy);
    fclose(file);
    if (status != FLAME_OK)
        return flame_input_fail(in, status, NULL);
    if (in->stream)
        in->stream->close(in->stream);
    in->stream = copy;
    in->size = copy->size;
    in->end_offset = 0;
    in->drained = false;
    return FLAME_OK;
}

flame_status flame_input_read_at(flame_input *in, uint64_t offset, void *buffer, size_t len,
                                 size_t *got)
{
    if (!in || !got || (!buffer && len))
        return FLAME_ERR_ARGUMENT;
    *got = 0;
    TRY(in->status);
    if (!in->size)
        TRY(spool(in));
    in->read_at = offset;
    for (size_t more = 1; more && *got < len; *got += more) {
        flame_error cause = {0};
        flame_status status =
            flm_input_read_at(in, offset + *got, (char *)buffer + *got, len - *got, &more, &cause);
        if (status != FLAME_OK)
            return flm_input_fail_by(in, (input_place){0}, status, &cause);
    }
    return FLAME_OK;
}

typedef struct part_stream {
    byte_stream stream;
    const flame_input *whole;
    uint64_t next, end;
} part_stream;

static flame_status read_part(byte_stream *stream, char *buffer, size_t capacity, size_t *got,
                              flame_error *err)
{
    part_stream *self = (part_stream *)stream;
    uint64_t left = self->end - self->next;
    TRY(flm_input_read_at(self->whole, self->next, buffer,
                          left < capacity ? (size_t)left : capacity, got, err));
    self->next += *got;
    return FLAME_OK;
}

static void close_part(byte_stream *stream)
{
    part_stream *self = (part_stream *)stream;
    flm_free(self->whole->home, self, 1, sizeof *self);
}

flame_status flm_input_open_part(const flame_input *whole, uint64_t start, uint64_t end,
                                 flame_error *err, flame_input **out)
{
    part_stream *part = flm_alloc(whole->home, 1, sizeof *part);
    if (!part)
        return FLAME_ERR_MEMORY;
    *part = (part_stream){{.read = read_part, .close = close_part}, whole, start, end};
    stream_feed feed = {.ctx = whole->home, .pending = STR(""), .below = &part->stream};
    TRY(flm_input_new(&feed, whole->source, whole->settings, err, out));
    (*out)->whole = whole;
    (*out)->name = NULL;
    return FLAME_OK;
}
