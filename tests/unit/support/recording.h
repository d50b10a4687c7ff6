/* A recorder and a tree to drain it into, where signal handlers and callbacks can reach them. */
#ifndef TEST_RECORDING_H
#define TEST_RECORDING_H

#include "support/support.h"

static flame_recorder *recorder;
static flame_tree *tree;

static inline void start(flame_opts opts)
{
    assert_ok(flame_recorder_new(NULL, opts, &recorder, NULL));
    assert_ok(flame_tree_new(NULL, NULL, &tree, NULL));
}

static inline void stop(void)
{
    flame_tree_free(tree);
    flame_recorder_free(recorder);
}

#endif
