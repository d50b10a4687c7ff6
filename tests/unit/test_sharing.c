/* What a host may do side by side: share const handles, and keep separate contexts. */
#include "support/support.h"

#include <pthread.h>

enum { THREADS = 4 };

typedef struct shared {
    const flame_tree *tree;
    const flame_view *view;
    const flame_table *table;
} shared;

/* A checksum of everything that one thread saw. */
typedef struct visit {
    const shared *handles;
    uint64_t seen;
    size_t successes;
} visit;

static int32_t absorb(void *user, const void *data, size_t len)
{
    visit *self = user;
    for (size_t i = 0; i < len; i++)
        self->seen = self->seen * 31 + ((const unsigned char *)data)[i];
    return 0;
}

static void absorb_tree(visit *self, const flame_tree *tree, const char *format)
{
    self->successes += flame_emit(tree, format, NULL, absorb, self, NULL) == FLAME_OK;
}

static void absorb_derived_trees(visit *self, const flame_tree *tree)
{
    flame_tree *made[3] = {NULL};
    flame_tree_transform(tree, "reverse", NULL, &made[0], NULL);
    flame_tree_diff(tree, tree, NULL, &made[1], NULL);
    flame_tree_new(NULL, NULL, &made[2], NULL);
    flame_tree_merge(made[2], tree, NULL, NULL);
    for (size_t i = 0; i < COUNT(made); i++) {
        absorb_tree(self, made[i], "folded");
        flame_tree_free(made[i]);
    }
}

static void *look_at_everything(void *user)
{
    visit *self = user;
    const shared *handles = self->handles;
    const flame_plugin *plugin;
    for (size_t i = 0; (plugin = flame_plugin_at(NULL, i)); i++) {
        if (plugin->role == FLAME_EMITTER)
            absorb_tree(self, handles->tree, plugin->name);
    }
    absorb_derived_trees(self, handles->tree);

    flame_row row = {.size = sizeof row};
    for (size_t i = 0; flame_view_rows(handles->view, i, 1, &row) == FLAME_OK; i++)
        absorb(self, &row.total, sizeof row.total);
    flame_function function = {.size = sizeof function};
    for (size_t i = 0; flame_table_functions(handles->table, i, 1, &function) == FLAME_OK; i++)
        absorb(self, &function.total, sizeof function.total);
    return NULL;
}

START_TEST(threads_that_share_const_handles_see_what_one_thread_sees)
{
    flame_tree *tree = test_random_tree(NULL, 7, 500, RANDOM_RICH_FRAMES | RANDOM_METRICS);
    flame_view *view;
    flame_table *table;
    assert_ok(flame_view_new(tree, NULL, &view, NULL));
    assert_ok(flame_table_new(tree, NULL, &table, NULL));
    shared handles = {tree, view, table};

    /* The threads go first, so that anything filled in on first use would race. */
    pthread_t threads[THREADS];
    visit visits[THREADS], alone = {.handles = &handles};
    for (size_t i = 0; i < THREADS; i++) {
        visits[i] = alone;
        ck_assert_int_eq(pthread_create(&threads[i], NULL, look_at_everything, &visits[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    look_at_everything(&alone);
    ck_assert_uint_ge(alone.successes, 5);
    for (size_t i = 0; i < THREADS; i++) {
        ck_assert_uint_eq(visits[i].successes, alone.successes);
        ck_assert_uint_eq(visits[i].seen, alone.seen);
    }
    flame_table_free(table);
    flame_view_free(view);
    flame_tree_free(tree);
}
END_TEST

static flame_status emit_user_text(void *user, const flame_args *args, const flame_tree *tree,
                                   flame_output *out, flame_error *err)
{
    (void)args, (void)tree, (void)err;
    return flame_output_write(out, user, strlen(user));
}

START_TEST(two_contexts_share_neither_plug_ins_nor_memory)
{
    test_heap *ours = test_heap_new(), *theirs = test_heap_new();
    flame_plugin hiding = {.size = sizeof hiding,
                           .role = FLAME_EMITTER,
                           .name = "folded",
                           .help = "Hides the built-in one",
                           .user = "ours",
                           .emit = emit_user_text};
    assert_ok(flame_context_register(test_heap_context(ours), &hiding, NULL));

    test_heap_fail_after(theirs, 0);
    flame_tree *our_tree = test_tree(test_heap_context(ours), "a 1\n");
    assert_folded(our_tree, "ours");
    ck_assert(!test_heap_stop_failing(theirs));

    flame_tree *their_tree = test_tree(test_heap_context(theirs), "b 2\n");
    assert_ok(flame_tree_merge(their_tree, our_tree, NULL, NULL));
    flame_tree_free(our_tree);
    test_heap_free(ours);
    assert_folded(their_tree, "a 1\nb 2\n");
    flame_tree_free(their_tree);
    test_heap_free(theirs);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, threads_that_share_const_handles_see_what_one_thread_sees);
    tcase_add_test(tests, two_contexts_share_neither_plug_ins_nor_memory);
}
