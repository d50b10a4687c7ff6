/* SystemTap backtraces: " 0xaddress : function+0xoffset/0xsize [module]" lines, then a count. */
#include "formats/text/counted.h"

/* Takes the address, and the colon if a symbol follows it. */
static bool take_address(flame_str *text)
{
    flame_str rest = *text;
    flame_str address = flm_first_word(&rest);
    if (!flm_take_prefix(&address, "0x") || !flm_all_hex(address))
        return false;
    if (flm_str_is(flm_first_word(&rest), ":"))
        *text = flm_str_trim_left(rest);
    return true;
}

/* Takes "+0xoffset/0xsize" off `text`, and returns the offset. */
static flame_str take_extent(flame_str *text)
{
    flm_take_hex_digits(text, "/0x");
    return flm_take_offset(text);
}

static flame_status push_frame(counted_reader *reader, flame_str text)
{
    flm_take_suffix(&text, " (inexact)");
    flame_frame frame = {.name = text};
    if (flm_take_group(&frame.name, "[]", &frame.module))
        take_extent(&frame.module);
    flame_str offset = take_extent(&frame.name);
    if (flm_str_is(frame.module, "kernel"))
        frame.kind = FLAME_KIND_KERNEL;
    if (flm_str_starts(frame.name, "0x")) /* an address says little without its module */
        frame.name = text;
    return flm_counted_push(reader, frame, (spelling){0}, offset);
}

static flame_status read_line(counted_reader *reader, flame_str line)
{
    flame_str text = flm_str_trim(line);
    if (flm_is_count(text))
        return flm_counted_finish(reader, text);
    if (take_address(&text))
        return push_frame(reader, text);
    if (flm_str_is(text, "^C"))
        return FLAME_OK;
    return flm_input_reject_line(
        reader->stack.in,
        "expected a frame such as \"0xc01d : read+0x1/0x2 [kernel]\" or a count, "
        "not \"%.*s%s\"",
        EXCERPT(text));
}

static int32_t probe_stap(void *user, const void *head, size_t len)
{
    (void)user;
    flame_str rest = flm_probed_text(head, len);
    if (!flm_str_contains(rest, " : "))
        return 0;
    for (flame_str line; flm_str_line(&rest, &line);) {
        flame_str symbol = line;
        if (take_address(&symbol) && symbol.len < line.len)
            return 70;
    }
    return 0;
}

static const counted_line_fn line_reader = read_line;
static const flame_option options[] = {INCLUDE_OFFSET_OPTION, TIDY_RUST_OPTION};

const flame_plugin flm_read_stap = {
    PLUGIN(FLAME_READER, "stap", "SystemTap: backtraces from print_stack(), each with a count"),
    WITH_OPTIONS(options),
    .user = (void *)&line_reader,
    .probe = probe_stap,
    .read = flm_read_counted,
};
