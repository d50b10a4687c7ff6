#include "support.h"

#define BYTES(literal)                                                                             \
    {                                                                                              \
        literal, sizeof(literal) - 1                                                               \
    }

enum { FRAMES = 40, MAX_DEPTH = 8, MAX_METRICS = 6 };

static const flame_str plain_names[] = {
    BYTES("main"),
    BYTES("run"),
    BYTES("run.cold"),
    BYTES("run2"),
    BYTES("parse"),
    BYTES("lex"),
    BYTES("alloc"),
    BYTES("write"),
    BYTES("std::vector<int>::push_back"),
    BYTES("two words"),
    BYTES("pr\xC3\xBC"
          "fen"),
    BYTES("wait"),
};

static const flame_str odd_names[] = {
    BYTES(""),
    BYTES(" "),
    BYTES("a;b"),
    BYTES("</script><!--]]>&amp;\"'"),
    BYTES("nul\0inside"),
    BYTES("line\r\nbreak\t\x1B[31m"),
    BYTES("bad\xAD\xFF"),
    BYTES("bad\xAE\xFF"),
    BYTES("back\\slash"),
    BYTES("f (1 samples, 5%)"),
    BYTES("\xE6\x8F\x8F\xE7\x94\xBB\xF0\x9F\x94\xA5"),
    BYTES("all"),
};

uint32_t test_random(uint64_t *state, uint32_t limit)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*state >> 32) * limit >> 32);
}

static flame_frame random_frame(uint64_t *seed, unsigned features)
{
    static const flame_str modules[] = {BYTES(""), BYTES("/usr/lib/libc.so.6"), BYTES("app")};
    static const flame_str files[] = {BYTES(""), BYTES("src/main.c"), BYTES("util.h")};
    static const flame_str build_ids[] = {BYTES(""), BYTES("9f86d081")};
    flame_frame frame = {.size = sizeof frame};
    bool is_odd = (features & RANDOM_ODD_NAMES) && test_random(seed, 2);
    frame.name = is_odd ? odd_names[test_random(seed, COUNT(odd_names))]
                        : plain_names[test_random(seed, COUNT(plain_names))];
    if ((features & RANDOM_RICH_FRAMES) && test_random(seed, 4)) {
        frame.module = modules[test_random(seed, COUNT(modules))];
        frame.file = files[test_random(seed, COUNT(files))];
        frame.build_id = build_ids[test_random(seed, COUNT(build_ids))];
        frame.address = test_random(seed, 3) * UINT64_C(0x7FFFFFFFC0000123);
        frame.line = test_random(seed, 3) * 41;
        frame.start_line = features & RANDOM_SAMPLES ? frame.line / 2 : 0;
        frame.column = test_random(seed, 2) * 7;
        frame.kind = test_random(seed, FLAME_KIND_LOST + 1);
        frame.flags = test_random(seed, 2) * test_random(seed, 2 * FLAME_FRAME_MARKED);
    }
    return frame;
}

static size_t add_metrics(flame_tree *tree, unsigned features)
{
    static const flame_metric metrics[] = {
        {.name = "samples"},
        {.name = "cpu", .unit = "seconds", .decimals = 3},
        {.name = "alloc_space", .unit = "bytes"},
    };
    size_t count = features & RANDOM_METRICS ? COUNT(metrics) : 1;
    size_t columns = features & RANDOM_DIFF ? 2 * count : count;
    for (size_t i = 0; i < columns; i++) {
        flame_metric metric = metrics[i % count];
        metric.size = sizeof metric;
        metric.flags = i < count ? 0 : FLAME_METRIC_BASELINE;
        assert_ok(flame_tree_add_metric(tree, &metric, NULL));
    }
    if (features & RANDOM_METRICS) {
        assert_ok(flame_tree_set_meta(tree, "title", "A <random> \"tree\""));
        assert_ok(flame_tree_set_meta(tree, "duration-ns", "30000000000"));
    }
    return columns;
}

static void add_context(flame_tree *tree, uint64_t *seed, unsigned features, size_t index,
                        flame_sample *sample)
{
    static const flame_str numbers[] = {BYTES("1"), BYTES("2"), BYTES("-4096")};
    const flame_str *texts = features & RANDOM_ODD_NAMES ? odd_names : plain_names;
    flame_label labels[] = {
        {sizeof *labels, BYTES("tid"), numbers[test_random(seed, 2)], {0}, FLAME_LABEL_NUMBER},
        {sizeof *labels, BYTES("tag"), texts[1 + test_random(seed, 8)], {0}, 0},
        {sizeof *labels, BYTES("size"), numbers[test_random(seed, 3)], BYTES("bytes"),
         FLAME_LABEL_NUMBER},
        {sizeof *labels, BYTES("tag"), texts[1 + test_random(seed, 8)], {0}, 0},
    };
    size_t count = index == 0 ? 1 : test_random(seed, COUNT(labels) + 1);
    assert_ok(flame_tree_intern_labels(tree, labels, count, &sample->labels));
    if (index == 0 || test_random(seed, 8)) {
        sample->time = 1790000000000000000 + 1000 * (int64_t)(index + test_random(seed, 3));
        sample->duration = test_random(seed, 4) ? 0 : 1 + test_random(seed, 5000);
    }
}

flame_tree *test_random_tree(const flame_context *ctx, uint64_t seed, size_t stacks,
                             unsigned features)
{
    flame_tree *tree;
    const char *order = features & RANDOM_TIME_ORDER ? "time" : "merged";
    assert_ok(flame_tree_new(
        ctx, FLAME_OPTS("order", order, "keep", features & RANDOM_SAMPLES ? "all" : "none"), &tree,
        NULL));
    size_t columns = add_metrics(tree, features);

    flame_frame_id frames[FRAMES];
    for (size_t i = 0; i < FRAMES; i++) {
        flame_frame frame = random_frame(&seed, features);
        assert_ok(flame_tree_intern(tree, &frame, &frames[i]));
    }
    flame_frame_id stack[MAX_DEPTH] = {0};
    for (size_t i = 0; i < stacks; i++) {
        size_t depth = test_random(&seed, 20) || i == 0 ? 1 + test_random(&seed, MAX_DEPTH) : 0;
        for (size_t level = test_random(&seed, MAX_DEPTH); level < depth; level++)
            stack[level] = frames[test_random(&seed, level < 2 ? 4 : FRAMES)];
        int64_t values[MAX_METRICS];
        for (size_t m = 0; m < columns; m++) {
            values[m] = columns > 1 && m != i % columns && !test_random(&seed, 4)
                            ? 0
                            : 1 + test_random(&seed, 1000);
            if ((features & RANDOM_NEGATIVE) && !test_random(&seed, 4))
                values[m] = -values[m];
        }
        flame_sample sample = {.size = sizeof sample, .frames = stack, .depth = depth};
        if (features & RANDOM_SAMPLES)
            add_context(tree, &seed, features, i, &sample);
        if (flame_tree_add_samples(tree, &sample, 1, values, columns) != FLAME_OK)
            ck_abort_msg("cannot add stack %zu", i);
    }
    return tree;
}
