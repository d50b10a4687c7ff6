/* What the tests of the text readers share. The format is always detected. */
#ifndef TEST_READING_H
#define TEST_READING_H

#include "support.h"

/* `text` gives these stacks and no warning. */
void assert_stacks(const char *text, flame_opts opts, const char *folded);

/* `text` gives these stacks, and a warning that holds `words`. */
void assert_stacks_and_warning(const char *text, const char *folded, const char *words);

void assert_metric(const flame_tree *tree, uint32_t index, const char *name, const char *unit,
                   int64_t total);

/* The first frame of this name, which must be there. */
flame_frame test_frame_named(const flame_tree *tree, const char *name);

void assert_text(flame_str actual, const char *expected);

#endif
