#include "formats/perf/recent.h"

#include "formats/text/text.h"

/* Bytes are compared so many at a time, which compilers turn into vector instructions. */
enum { STEP = 16 };

static bool has_usual_length(flame_str line)
{
    return line.len >= STEP && line.len <= RECENT_HEADER_BYTES;
}

/* By the length, and the start of the comm. */
static size_t slot_of(flame_str line)
{
    uint32_t start;
    memcpy(&start, line.data, sizeof start);
    return (start + (uint32_t)line.len) * 0x9E3779B1U >> (32 - RECENT_HEADER_BITS);
}

static bool step_matches(const recent_header *known, flame_str line, size_t start)
{
    uint8_t strays[STEP];
    for (size_t at = 0; at < STEP; at++) {
        uint8_t above = (uint8_t)((uint8_t)line.data[start + at] - known->least[start + at]);
        strays[at] = above > known->spread[start + at];
    }
    return memcmp(strays, (uint8_t[STEP]){0}, STEP) == 0;
}

const recent_header *flm_recent_find(const recent_headers *recent, flame_str line)
{
    if (!has_usual_length(line))
        return NULL;
    const recent_header *known = &recent->slots[slot_of(line)];
    bool matches = known->len == line.len;
    for (size_t at = 0; matches && at < line.len; at += STEP)
        matches = step_matches(known, line, flm_min_size(at, line.len - STEP));
    return matches ? known : NULL;
}

static size_t end_of(flame_str line, flame_str part)
{
    return flm_before(line, part).len + part.len;
}

recent_header *flm_recent_add(recent_headers *recent, flame_str line, const perf_header *header,
                              bool ids_matter)
{
    if (!has_usual_length(line) || !header->time.len || !header->comm.len || header->frame.len)
        return NULL;
    recent_header *known = &recent->slots[slot_of(line)];
    *known = (recent_header){.len = (uint8_t)line.len};
    memcpy(known->least, line.data, line.len);

    size_t first = end_of(line, ids_matter && header->tid.len ? header->tid : header->comm);
    size_t end = end_of(line, header->period.len ? header->period : header->time);
    for (size_t at = first; at < end; at++) {
        /* Of the negative numbers, only -1 is an id. */
        if (flm_is_digit(line.data[at]) && line.data[at - 1] != '-') {
            known->least[at] = '0';
            known->spread[at] = '9' - '0';
        }
    }
    known->time_at = (uint8_t)flm_before(line, header->time).len;
    known->time_len = (uint8_t)header->time.len;
    known->period_len = (uint8_t)header->period.len;
    known->period_at = (uint8_t)(end - header->period.len);
    return known;
}
