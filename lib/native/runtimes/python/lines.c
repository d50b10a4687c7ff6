#include "lines.h"

/* Pairs of steps, which lead to where the next line starts. */
static int64_t line_in_3_9(const uint8_t *at, const uint8_t *end, int64_t line, uint64_t offset)
{
    for (uint64_t start = 0; end - at >= 2; at += 2) {
        start += at[0];
        if (start > offset)
            break;
        line += (int8_t)at[1];
    }
    return line;
}

/* Pairs of a range's length and the step to its line. */
static int64_t line_in_3_10(const uint8_t *at, const uint8_t *end, int64_t line, uint64_t offset)
{
    for (uint64_t range_end = 0; end - at >= 2; at += 2) {
        bool has_line = (int8_t)at[1] != INT8_MIN;
        range_end += at[0];
        line += has_line ? (int8_t)at[1] : 0;
        if (range_end > offset)
            return has_line ? line : 0;
    }
    return 0;
}

/* Six bits to a byte, lowest first; the lowest of all is the sign. */
static int64_t signed_number(const uint8_t *at, const uint8_t *end)
{
    enum { BITS = 6, GOES_ON = 1 << BITS, MOST_BITS = 36 };
    int64_t value = 0;
    for (int shift = 0; at < end && shift < MOST_BITS; shift += BITS, at++) {
        value |= (int64_t)(*at % GOES_ON) << shift;
        if (!(*at & GOES_ON))
            break;
    }
    return value % 2 ? -(value / 2) : value / 2;
}

/* Only an entry's first byte has the top bit. It holds the entry's form and the range's length. */
static int64_t line_since_3_11(const uint8_t *at, const uint8_t *end, int64_t line, uint64_t offset)
{
    enum { STARTS_ENTRY = 0x80, SAME_LINE = 10, WITH_STEP = 13, NO_LINE = 15, INSTRUCTION = 2 };
    for (uint64_t range_end = 0; at < end; at++) {
        if (!(*at & STARTS_ENTRY))
            continue;
        int form = *at >> 3 & 0xF;
        range_end += INSTRUCTION * ((*at & 7U) + 1);
        if (form > SAME_LINE && form < WITH_STEP)
            line += form - SAME_LINE;
        else if (form >= WITH_STEP && form < NO_LINE)
            line += signed_number(at + 1, end);
        if (range_end > offset)
            return form == NO_LINE ? 0 : line;
    }
    return 0;
}

uint32_t flm_python_line(uint32_t minor, flame_str table, uint32_t first_line, uint64_t offset)
{
    const uint8_t *start = (const uint8_t *)table.data;
    int64_t line;
    if (minor == 9)
        line = line_in_3_9(start, start + table.len, first_line, offset);
    else if (minor == 10)
        line = line_in_3_10(start, start + table.len, first_line, offset);
    else
        line = line_since_3_11(start, start + table.len, first_line, offset);
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}
