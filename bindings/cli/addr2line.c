#include "addr2line.h"

#include "console.h"
#include "process.h"
#include "segments.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static flame_status scratch_failure(flame_error *err)
{
    return error_printf(err, FLAME_ERR_IO, "--inline cannot use a scratch file: %s",
                        ERRNO_TEXT(errno));
}

/* Replaces `*text` with what a program makes of it. Files, unlike pipes, cannot deadlock. */
static flame_status filter(const char *const *argv, FILE **text, flame_error *err)
{
    pid_t child;

    if (fflush(*text) != 0 || lseek(fileno(*text), 0, SEEK_SET) != 0)
        return scratch_failure(err);
    FILE *result = scratch_file();
    if (!result)
        return scratch_failure(err);

    int code = process_start(argv, fileno(*text), fileno(result), &child);
    int status = code == 0 ? process_wait(child) : 0;
    fclose(*text);
    *text = result;
    if (code != 0)
        return error_printf(err, FLAME_ERR_IO, "--inline cannot run %s, which is in binutils: %s",
                            argv[0], ERRNO_TEXT(code));
    if (status != 0)
        return error_printf(err, FLAME_ERR_IO, "--inline: %s failed with status %d", argv[0],
                            status);
    return FLAME_OK;
}

typedef struct line_buffer {
    char *text;
    size_t capacity;
} line_buffer;

static bool next_line(FILE *file, line_buffer *line)
{
    if (getline(&line->text, &line->capacity, file) < 0)
        return false;
    line->text[strcspn(line->text, "\n")] = '\0';
    return true;
}

/* `position` is "file:line", perhaps with a remark after it. "??" stands for what is unknown. */
static source_place parse_place(const char *function, char *position)
{
    char *colon = strrchr(position, ':');
    unsigned long line = colon ? strtoul(colon + 1, NULL, 10) : 0;

    if (colon)
        *colon = '\0';
    return (source_place){strcmp(function, "??") == 0 ? "" : function,
                          strcmp(position, "??") == 0 ? "" : position, (uint32_t)line, false};
}

static bool is_address(const line_buffer *line)
{
    return strncmp(line->text, "0x", 2) == 0;
}

/* Each answer is the address on one line, and then two lines for each function. */
static flame_status read_answers(FILE *answers, size_t count, place_fn hear, void *user)
{
    line_buffer function = {0};
    line_buffer position = {0};
    line_buffer next = {0};
    flame_status status = FLAME_OK;
    bool has_next = next_line(answers, &next);

    for (size_t seen = 0; status == FLAME_OK && has_next;) {
        line_buffer spare = function;

        function = next;
        next = spare;
        bool is_place = !is_address(&function) && next_line(answers, &position);
        has_next = next_line(answers, &next);
        seen += is_address(&function);
        if (is_place && seen > 0 && seen <= count) {
            source_place place = parse_place(function.text, position.text);

            place.is_inlined = has_next && !is_address(&next);
            status = hear(user, seen - 1, &place);
        }
    }
    free(function.text);
    free(position.text);
    free(next.text);
    return status;
}

flame_status addr2line(const char *module, const uint64_t *offsets, size_t count, place_fn hear,
                       void *user, flame_error *err)
{
    /* c++filt, unlike addr2line -C, can leave out argument lists, as the readers do. */
    const char *const look_up[] = {"addr2line", "-a", "-f", "-i", "-e", module, NULL};
    const char *const demangle[] = {"c++filt", "-p", "-i", NULL};
    segments code;

    if (!segments_read(module, &code))
        return FLAME_OK;
    FILE *text = scratch_file();
    if (!text)
        return scratch_failure(err);
    for (size_t i = 0; i < count; i++)
        fprintf(text, "%" PRIx64 "\n", segments_address(&code, offsets[i]));

    flame_status status = filter(look_up, &text, err);
    if (status == FLAME_OK)
        status = filter(demangle, &text, err);
    if (status == FLAME_OK && fseek(text, 0, SEEK_SET) != 0)
        status = scratch_failure(err);
    if (status == FLAME_OK)
        status = read_answers(text, count, hear, user);
    fclose(text);
    return status;
}
