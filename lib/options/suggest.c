#include "options/suggest.h"

#include "primitives/str.h"

enum { LONGEST_WORD = 40 };

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(flame_str a, flame_str b)
{
    size_t rows[3][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a.len; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        for (size_t j = 0; j <= b.len; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            size_t replace = above[j - 1] + (a.data[i - 1] != b.data[j - 1]);
            row[j] = flm_min_size(replace, flm_min_size(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                row[j] = flm_min_size(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
    }
    return rows[a.len % 3][b.len];
}

void flm_suggest(suggestion *search, const char *candidate)
{
    flame_str word = flm_str(search->word);
    flame_str other = flm_str(candidate);
    if (word.len > LONGEST_WORD || other.len > LONGEST_WORD)
        return;

    size_t tolerated = 1 + word.len / 4;
    size_t distance = edit_distance(word, other);
    if (word.len >= 3 && flm_str_starts(other, search->word))
        distance = flm_min_size(distance, tolerated);
    if (distance <= tolerated && (!search->best || distance < search->distance)) {
        search->best = candidate;
        search->distance = distance;
    }
}
