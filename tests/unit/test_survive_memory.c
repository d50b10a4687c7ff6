/* Fails each allocation of each call in turn: an error comes back, and nothing leaks or changes. */
#include "support/everything.h"

#include <stdio.h>
#include <unistd.h>

/* The kernel takes 70 ms to list its own symbols, and each attempt would ask again. */
#define KALLSYMS "?kallsyms", (TEST_DATA "/../unit/support/kallsyms.txt")

enum { ALL_KINDS = RANDOM_RICH_FRAMES | RANDOM_ODD_NAMES | RANDOM_METRICS | RANDOM_SAMPLES };
static const unsigned tree_kinds[] = {ALL_KINDS, ALL_KINDS | RANDOM_DIFF,
                                      ALL_KINDS | RANDOM_TIME_ORDER};

typedef struct attempt {
    flame_context *ctx;
    flame_tree *tree, *other; /* made before anything fails */
    const void *subject;
    flame_error err;
} attempt;

/* Makes one call and frees what it returns. */
typedef flame_status (*call_fn)(attempt *self);

static void check_failure(const attempt *self, flame_status status, const flame_tree *untouched)
{
    ck_assert_msg(status == FLAME_ERR_MEMORY, "status %d: %s", status, self->err.message);
    ck_assert(self->err.status == FLAME_OK || self->err.status == status);
    for (int32_t stat = FLAME_STAT_NODES; stat <= FLAME_STAT_FRAMES; stat++)
        ck_assert_uint_eq(flame_tree_stat(self->tree, stat), flame_tree_stat(untouched, stat));
    assert_same_tree(self->tree, untouched);
}

static void starve(call_fn call, const void *subject, unsigned kind)
{
    flame_tree *untouched = test_random_tree(NULL, 1, 12, kind);
    size_t allowed = 0;
    for (bool failed = true; failed; allowed++) {
        test_heap *heap = test_heap_new();
        attempt self = {.ctx = test_with_optional(test_heap_context(heap)), .subject = subject};
        self.tree = test_random_tree(self.ctx, 1, 12, kind);
        self.other = test_random_tree(self.ctx, 2, 40, kind);
        test_heap_fail_after(heap, allowed);
        flame_status status = call(&self);
        failed = test_heap_stop_failing(heap);
        if (failed)
            check_failure(&self, status, untouched);
        else
            ck_assert_msg(status == FLAME_OK || !test_is_supported(status), "%s", self.err.message);
        flame_tree_free(self.other);
        flame_tree_free(self.tree);
        test_heap_free(heap);
    }
    ck_assert_uint_gt(allowed, 1);
    printf("allocations failed: %zu\n", allowed - 1);
    fflush(stdout);
    flame_tree_free(untouched);
}

static flame_status drop_tree(flame_status status, flame_tree *result)
{
    ck_assert((status == FLAME_OK) == (result != NULL));
    flame_tree_free(result);
    return status;
}

static flame_status read_with(attempt *self, flame_opts opts)
{
    flame_tree *result;
    flame_status status = flame_read(self->ctx, self->subject, NULL, opts, &result, &self->err);
    return drop_tree(status, result);
}

static flame_status call_read(attempt *self)
{
    return read_with(self, FLAME_OPTS(KALLSYMS));
}

static flame_status call_read_samples(attempt *self)
{
    return read_with(self,
                     FLAME_OPTS("keep", "all", "label", "tid!=2", "group-by", "input", KALLSYMS));
}

START_TEST(reading_each_fixture)
{
    flame_source source = {.size = sizeof source};
    char *data = test_fixture(test_profile(_i), &source.len);
    source.data = data;
    starve(call_read, &source, 0);
    starve(call_read_samples, &source, 0);
    free(data);
}
END_TEST

static flame_status call_emit(attempt *self)
{
    const flame_plugin *emitter = self->subject;
    char *data;
    flame_status status = flame_emit_buffer(self->tree, emitter->name, test_plugin_options(emitter),
                                            &data, NULL, &self->err);
    ck_assert((status == FLAME_OK) == (data != NULL));
    flame_buffer_free(data);
    return status;
}

START_TEST(running_each_emitter)
{
    starve(call_emit, test_plugin(FLAME_EMITTER, _i / 3), tree_kinds[_i % 3]);
}
END_TEST

static flame_status call_transform(attempt *self)
{
    const flame_plugin *transform = self->subject;
    flame_tree *result;
    flame_status status = flame_tree_transform(self->tree, transform->name,
                                               test_plugin_options(transform), &result, &self->err);
    return drop_tree(status, result);
}

START_TEST(running_each_transform)
{
    starve(call_transform, test_plugin(FLAME_TRANSFORM, _i / 3), tree_kinds[_i % 3]);
}
END_TEST

#if FLAME_WITH_NATIVE
START_TEST(running_each_native_transform)
{
    static const char *const names[] = {"symbolize", "inline", "demangle"};
    test_heap *heap = test_heap_new();
    const flame_plugin *transform;
    assert_ok(flame_plugin_find(test_with_optional(test_heap_context(heap)), FLAME_TRANSFORM,
                                names[_i], &transform, NULL));
    starve(call_transform, transform, ALL_KINDS);
    test_heap_free(heap);
}
END_TEST
#endif

static flame_status call_new(attempt *self)
{
    flame_tree *result;
    flame_status status =
        flame_tree_new(self->ctx, FLAME_OPTS("order", "time", "max-bytes", "1M", "keep", "all"),
                       &result, &self->err);
    return drop_tree(status, result);
}

enum { LONG_STACK = 300 };

static flame_status call_add_names(attempt *self)
{
    char text[LONG_STACK + 1] = "";
    const char *names[LONG_STACK];
    for (size_t i = 0; i < LONG_STACK; i++)
        names[i] = memset(text + i, 'x', 1);
    return flame_tree_add_names(self->tree, names, LONG_STACK, 5);
}

static flame_status call_add_stack(attempt *self)
{
    return flame_tree_add_stack(self->tree, (flame_frame_id[LONG_STACK]){1}, LONG_STACK, 0,
                                (int64_t[]){1, 2}, 2);
}

static flame_status call_add_batch(attempt *self)
{
    return flame_tree_add_batch(self->tree, (flame_frame_id[LONG_STACK]){1},
                                (uint32_t[]){0, 1, LONG_STACK - 1}, 3, 0, (int64_t[]){1, 2, 3}, 1);
}

static flame_status add_samples(attempt *self, size_t count)
{
    static const flame_frame_id frames[LONG_STACK] = {1};
    flame_sample samples[LONG_STACK];
    int64_t values[LONG_STACK];
    for (size_t i = 0; i < count; i++) {
        samples[i] =
            (flame_sample){sizeof *samples, frames, LONG_STACK - i, .labels = 1, .time = 5};
        values[i] = 1;
    }
    return flame_tree_add_samples(self->tree, samples, count, values, 1);
}

static flame_status call_add_sample(attempt *self)
{
    return add_samples(self, 1);
}

static flame_status call_add_samples(attempt *self)
{
    return add_samples(self, LONG_STACK);
}

static flame_status call_intern_labels(attempt *self)
{
    static const char text[5000];
    flame_label label = {.size = sizeof label, .key = {text, 2000}, .value = {text, sizeof text}};
    flame_labels_id id;
    return flame_tree_intern_labels(self->tree, &label, 1, &id);
}

static flame_status call_diff_selection(attempt *self)
{
    flame_tree *result;
    flame_status status =
        flame_tree_diff(self->other, self->other,
                        FLAME_OPTS("after", "tid=1", "after", "time=..50%"), &result, &self->err);
    return drop_tree(status, result);
}

static flame_status call_intern(attempt *self)
{
    static const char text[5000];
    flame_frame frame = {.size = sizeof frame, .name = {text, 2000}, .file = {text, sizeof text}};
    flame_frame_id id;
    return flame_tree_intern(self->tree, &frame, &id);
}

static flame_status call_add_metric(attempt *self)
{
    return flame_tree_add_metric(
        self->tree, &(flame_metric){.size = sizeof(flame_metric), .name = "new"}, NULL);
}

static flame_status call_set_meta(attempt *self)
{
    return flame_tree_set_meta(self->tree, "title", "another");
}

static flame_status call_warn(attempt *self)
{
    return flame_tree_warn(self->tree, "a warning");
}

#if FLAME_WITH_PCRE2
static flame_status call_prepare(attempt *self)
{
    const flame_plugin *focus;
    uint64_t needs;
    assert_ok(flame_plugin_find(NULL, FLAME_TRANSFORM, "focus", &focus, NULL));
    return flame_plugin_prepare(self->ctx, focus, FLAME_OPTS("pattern", "a+"), &needs, &self->err);
}
#endif

static flame_status call_merge(attempt *self)
{
    return flame_tree_merge(self->tree, self->other, FLAME_OPTS("under", "host", "as-run", "true"),
                            &self->err);
}

static flame_status call_diff(attempt *self)
{
    flame_tree *result;
    flame_status status =
        flame_tree_diff(self->other, self->tree, FLAME_OPTS("strip-hex", "true", "match", "line"),
                        &result, &self->err);
    return drop_tree(status, result);
}

static flame_status call_copy(attempt *self)
{
    flame_tree *result;
    flame_status status = flame_tree_copy(self->tree, &result, &self->err);
    return drop_tree(status, result);
}

static flame_status call_view(attempt *self)
{
    flame_view *view;
    flame_status status = flame_view_new(self->tree, NULL, &view, &self->err);
    ck_assert((status == FLAME_OK) == (view != NULL));
    flame_view_free(view);
    return status;
}

static flame_status call_table(attempt *self)
{
    flame_table *table;
    flame_status status = flame_table_new(self->tree, NULL, &table, &self->err);
    ck_assert((status == FLAME_OK) == (table != NULL));
    flame_table_free(table);
    return status;
}

static flame_status use_canvas(flame_canvas *canvas, flame_error *err)
{
    flame_box box = {.size = sizeof box};
    size_t count;
    flame_status status = FLAME_WITH_PCRE2 ? flame_canvas_search(canvas, ".", 0, err) : FLAME_OK;
    for (uint32_t row = 0; status == FLAME_OK && row < flame_view_count(flame_canvas_view(canvas));
         row++)
        status = flame_canvas_box(canvas, row, 3, &box);
    for (int32_t list = 0; status == FLAME_OK && list <= FLAME_LIST_CALLEES; list++)
        status = flame_canvas_line(canvas, list, box.function, 1, 80, &box, &count);
    return status == FLAME_OK ? status : flame_error_set(err, status, NULL);
}

static flame_status call_canvas(attempt *self)
{
    flame_canvas *canvas;
    flame_status status = flame_canvas_new(self->tree, NULL, &canvas, &self->err);
    ck_assert((status == FLAME_OK) == (canvas != NULL));
    if (status == FLAME_OK)
        status = use_canvas(canvas, &self->err);
    flame_canvas_free(canvas);
    return status;
}

/* Reads folders of runs, and tests their diff. */
static flame_status call_compare_folders(attempt *self)
{
    char folder[] = "/tmp/flame-runs-XXXXXX";
    char paths[3][sizeof folder + 16];
    ck_assert_ptr_nonnull(mkdtemp(folder));
    flame_status status = FLAME_OK;
    for (size_t i = 0; i < COUNT(paths); i++) {
        snprintf(paths[i], sizeof paths[i], "%s/%zu.json", folder, i);
        if (status == FLAME_OK)
            status =
                flame_emit_file(i ? self->tree : self->other, NULL, NULL, paths[i], &self->err);
    }
    flame_source source = {.size = sizeof source, .path = folder};
    attempt compared = {0};
    if (status == FLAME_OK)
        status =
            flame_read_diff(self->ctx, &source, &source, NULL, NULL, &compared.tree, &self->err);
    if (status == FLAME_OK)
        status = call_table(&compared);
    if (status == FLAME_OK)
        status = call_canvas(&compared);
    flame_tree_free(compared.tree);
    for (size_t i = 0; i < COUNT(paths); i++)
        unlink(paths[i]);
    ck_assert_int_eq(rmdir(folder), 0);
    return status;
}

/* The runs differ in a pid and a checkout, and the selection leaves the first one empty. */
static flame_status call_compare_checkouts(attempt *self)
{
    static const char *const runs[] = {
        "app 1 1.0: 1 cycles:\n\t1 f /a/app.js:1 (app)\n\n",
        "app 2 1.0: 1 cycles:\n\t1 [unknown] (/tmp/perf-2.map)\n\t1 f /b/app.js:1 (app)\n\n",
        "app 3 1.0: 1 cycles:\n\t1 [unknown] (/tmp/perf-3.map)\n\t1 f /c/app.js:1 (app)\n\n",
    };
    flame_source sources[COUNT(runs)];
    for (size_t i = 0; i < COUNT(runs); i++)
        sources[i] =
            (flame_source){.size = sizeof *sources, .data = runs[i], .len = strlen(runs[i])};
    flame_opts opts = FLAME_OPTS("as-runs", "true", "label", "tid!=1", "keep", "all");
    flame_tree *sides[2] = {0};
    flame_status status = FLAME_OK;
    for (size_t side = 0; status == FLAME_OK && side < COUNT(sides); side++)
        status =
            flame_read_many(self->ctx, sources, 2 + side, "perf", opts, &sides[side], &self->err);
    if (status == FLAME_OK) {
        flame_tree *result;
        status = flame_tree_diff(sides[0], sides[1], NULL, &result, &self->err);
        status = drop_tree(status, result);
    }
    flame_tree_free(sides[0]);
    flame_tree_free(sides[1]);
    return status;
}

static flame_status call_register(attempt *self)
{
    return flame_context_register(self->ctx, test_plugin(FLAME_EMITTER, 0), &self->err);
}

static const call_fn other_calls[] = {
    call_new,           call_add_names,      call_add_stack,  call_add_batch,
    call_intern,        call_add_metric,     call_set_meta,   call_merge,
    call_diff,          call_view,           call_table,      call_compare_folders,
    call_register,      call_copy,           call_add_sample, call_add_samples,
    call_intern_labels, call_diff_selection, call_warn,       call_compare_checkouts,
    call_canvas,
#if FLAME_WITH_PCRE2
    call_prepare,
#endif
};

START_TEST(making_each_other_call)
{
    starve(other_calls[_i / 2], NULL, ALL_KINDS | (_i % 2 ? RANDOM_TIME_ORDER : 0));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, reading_each_fixture, 0, test_profile_count());
    tcase_add_loop_test(tests, running_each_emitter, 0, 3 * test_plugin_count(FLAME_EMITTER));
    tcase_add_loop_test(tests, running_each_transform, 0, 3 * test_plugin_count(FLAME_TRANSFORM));
#if FLAME_WITH_NATIVE
    tcase_add_loop_test(tests, running_each_native_transform, 0, 3);
#endif
    tcase_add_loop_test(tests, making_each_other_call, 0, 2 * COUNT(other_calls));
}
