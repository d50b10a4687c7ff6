#include "primitives/packed_labels.h"

#include "primitives/macros.h"

#include <string.h>

/* A larger size is an uninitialised one. */
enum { LONGEST_STRIDE = 4096 };

/* Its key, value and unit follow it. */
typedef struct label_head {
    uint16_t lens[3], flags;
} label_head;

static flame_status pack_label(const flame_label *label, char **at, const char *end)
{
    const flame_str texts[] = {label->key, label->value, label->unit};
    label_head head = {.flags = label->flags & FLAME_LABEL_NUMBER};
    if ((size_t)(end - *at) < sizeof head)
        return FLAME_ERR_LIMIT;
    char *next = *at + sizeof head;
    for (size_t part = 0; part < COUNT_OF(texts); part++) {
        if (!texts[part].len)
            continue;
        if (!texts[part].data)
            return FLAME_ERR_ARGUMENT;
        if (texts[part].len > (size_t)(end - next))
            return FLAME_ERR_LIMIT;
        head.lens[part] = (uint16_t)texts[part].len;
        next = mempcpy(next, texts[part].data, texts[part].len);
    }
    memcpy(*at, &head, sizeof head);
    *at = next;
    return FLAME_OK;
}

flame_status flm_pack_labels(const flame_label *labels, size_t count, packed_labels *out)
{
    char *start = (char *)out->words;
    char *at = start;
    if (count > MOST_PACKED_LABELS)
        return FLAME_ERR_LIMIT;
    if (count && (!labels || labels->size < sizeof *labels || labels->size > LONGEST_STRIDE))
        return FLAME_ERR_ARGUMENT;
    for (size_t i = 0; i < count; i++) {
        const flame_label *label = (const void *)((const char *)labels + i * labels->size);
        TRY(pack_label(label, &at, start + sizeof out->words));
    }
    size_t len = (size_t)(at - start);
    out->count = (uint32_t)count;
    out->word_count = (uint32_t)((len + sizeof *out->words - 1) / sizeof *out->words);
    memset(at, 0, out->word_count * sizeof *out->words - len);
    return FLAME_OK;
}

void flm_unpack_labels(const uint64_t *words, size_t count, flame_label out[MOST_PACKED_LABELS])
{
    const char *at = (const char *)words;
    for (size_t i = 0; i < count; i++) {
        label_head head;
        memcpy(&head, at, sizeof head);
        at += sizeof head;
        out[i] = (flame_label){.size = sizeof *out, .flags = head.flags};
        flame_str *texts[] = {&out[i].key, &out[i].value, &out[i].unit};
        for (size_t part = 0; part < COUNT_OF(texts); part++) {
            *texts[part] = (flame_str){at, head.lens[part]};
            at += head.lens[part];
        }
    }
}
