#include "record/label_text.h"

#include "base/sized.h"

#include <string.h>

/* Its texts follow it. */
typedef struct packed_label {
    uint16_t lens[3], flags;
} packed_label;

flame_status flm_pack_labels(const flame_label *labels, size_t count,
                             uint64_t words[LABEL_SET_WORDS], raw_stack *out)
{
    char *start = memset(words, 0, LABEL_SET_WORDS * sizeof *words), *at = start;
    const char *end = start + LABEL_SET_WORDS * sizeof *words;
    for (size_t i = 0; i < count; i++) {
        flame_label label;
        TRY(flm_sized_read(&label, sizeof label, (const char *)labels + i * labels->size));
        const flame_str texts[] = {label.key, label.value, label.unit};
        packed_label head = {.flags = label.flags & FLAME_LABEL_NUMBER};
        if (i == MOST_RAW_LABELS || (size_t)(end - at) < sizeof head)
            return FLAME_ERR_LIMIT;
        char *head_at = at;
        at += sizeof head;
        for (size_t part = 0; part < COUNT_OF(texts); part++) {
            if (texts[part].len > (size_t)(end - at) || (texts[part].len && !texts[part].data))
                return texts[part].data ? FLAME_ERR_LIMIT : FLAME_ERR_ARGUMENT;
            head.lens[part] = (uint16_t)texts[part].len;
            at = texts[part].len ? mempcpy(at, texts[part].data, texts[part].len) : at;
        }
        memcpy(head_at, &head, sizeof head);
    }
    *out = (raw_stack){count, words, ((size_t)(at - start) + sizeof *words - 1) / sizeof *words,
                       .is_label_set = true};
    return FLAME_OK;
}

size_t flm_unpack_labels(const raw_stack *packed, flame_label labels[MOST_RAW_LABELS])
{
    const char *at = (const char *)packed->addresses;
    for (size_t i = 0; i < packed->tag; i++) {
        packed_label head;
        memcpy(&head, at, sizeof head);
        at += sizeof head;
        labels[i] = (flame_label){.flags = head.flags};
        flame_str *texts[] = {&labels[i].key, &labels[i].value, &labels[i].unit};
        for (size_t part = 0; part < COUNT_OF(texts); at += head.lens[part++])
            *texts[part] = (flame_str){at, head.lens[part]};
    }
    return (size_t)packed->tag;
}
