/* The order of names that sorting whole lines of folded text gives. */
#include "view/view.h"

/* The byte at `at` of a name, its mark and what follows them; -1 past the end. */
static int spelled_byte(const flame_tree *tree, spelled_frame spelled, size_t at)
{
    flame_str name = flm_frame_name(tree, spelled.frame);
    if (at < name.len)
        return (unsigned char)name.data[at];
    char mark = flm_frame_mark(tree, spelled.frame);
    const char tail[] = {'_', '[', mark, ']', spelled.follower};
    at = at - name.len + (mark ? 0 : MARK_BYTES);
    return at < sizeof tail && tail[at] ? tail[at] : -1;
}

int flm_compare_spelled(const flame_tree *tree, spelled_frame a, spelled_frame b)
{
    flame_str first = flm_frame_name(tree, a.frame);
    flame_str second = flm_frame_name(tree, b.frame);
    size_t at = flm_min_size(first.len, second.len);
    int order = flm_compare_starts(first, second);
    for (int byte = 0; order == 0 && byte >= 0; at++) {
        byte = spelled_byte(tree, a, at);
        order = byte - spelled_byte(tree, b, at);
    }
    return order;
}

uint64_t flm_spelled_key(const flame_tree *tree, spelled_frame spelled, size_t at)
{
    uint64_t key = 0;
    for (size_t i = 0; i < sizeof key; i++) {
        int byte = spelled_byte(tree, spelled, at + i);
        key = key << 8 | (byte < 0 ? 0U : (unsigned)byte);
    }
    return key;
}
