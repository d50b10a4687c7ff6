/* Usage: bench_samples PERF_TEXT. What kept samples cost, as lines of a label, a tab and a value.
 */
#include <libflame/flame.h>

#include <stdlib.h>
#include <time.h>

enum { SAMPLES = 10000000, THREADS = 64, ROUNDS = 5 };

static void require(flame_status status)
{
    if (status != FLAME_OK) {
        fprintf(stderr, "bench_samples: %s\n", flame_status_text(status));
        _Exit(1);
    }
}

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static flame_tree *read_keeping(const char *path, const char *keep)
{
    flame_tree *tree;
    flame_source source = {.size = sizeof source, .path = path};
    require(flame_read(NULL, &source, NULL, FLAME_OPTS("keep", keep), &tree, NULL));
    return tree;
}

/* Ten million more, on the tree's own nodes, 10 microseconds apart. */
static void add_samples(flame_tree *tree)
{
    flame_labels_id threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        char tid[8];
        size_t len = (size_t)snprintf(tid, sizeof tid, "%zu", i);
        require(flame_tree_intern_labels(
            tree, &(flame_label){sizeof(flame_label), {"tid", 3}, {tid, len}, {0}, 0}, 1,
            &threads[i]));
    }
    uint64_t nodes = flame_tree_stat(tree, FLAME_STAT_NODES), random = 1;
    for (int64_t i = 1; i <= SAMPLES; i++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        flame_sample sample = {sizeof sample, .node = (flame_node_id)((random >> 33) % nodes),
                               .labels = threads[(random >> 20) % THREADS], .time = i * 10000};
        require(flame_tree_add_samples(tree, &sample, 1, (int64_t[]){1000, 1}, 2));
    }
}

static void measure_selecting(const flame_tree *tree, const char *key, const char *value)
{
    double least = 1e9;
    for (int round = 0; round < ROUNDS; round++) {
        flame_tree *selected;
        double start = cpu_ms();
        require(flame_tree_transform(tree, key, FLAME_OPTS(key, value), &selected, NULL));
        double taken = cpu_ms() - start;
        least = taken < least ? taken : least;
        flame_tree_free(selected);
    }
    printf("Selecting %s %s from ten million, in ms\t%.0f\n", key, value, least);
}

int main(int argc, char **argv)
{
    require(argc == 2 ? FLAME_OK : FLAME_ERR_ARGUMENT);
    flame_tree *plain = read_keeping(argv[1], "none"), *kept = read_keeping(argv[1], "all"), *many;
    double more = (double)(flame_tree_stat(kept, FLAME_STAT_BYTES) -
                           flame_tree_stat(plain, FLAME_STAT_BYTES));
    printf("Bytes a sample\t%.1f\n", more / (double)flame_tree_stat(kept, FLAME_STAT_SAMPLES));

    require(flame_tree_new(NULL, FLAME_OPTS("keep", "all"), &many, NULL));
    require(flame_tree_merge(many, plain, NULL, NULL));
    add_samples(many);
    measure_selecting(many, "label", "tid=7");
    measure_selecting(many, "time", "40s..42s");
    measure_selecting(many, "time", "90%..");
    flame_tree_free(many);
    flame_tree_free(kept);
    flame_tree_free(plain);
    return 0;
}
