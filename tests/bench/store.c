/*
 * Fills a store as a fleet would: every ten seconds each service sends 1,000 samples, which are
 * drawn anew from a real profile.
 *
 *     bench_store PROFILE STORE SERVICES FIRST_TICK END_TICK FOLDER
 *
 * The first service's second hour also goes to FOLDER as pprof files. It prints the number of adds,
 * their CPU seconds in all, and those of the slowest.
 */
#include <libflame/flame.h>
#include <libflame/store.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SAMPLES = 1000, TICKS_AN_HOUR = 360, PERIOD_NS = 10000000 };
#define TICK_NS INT64_C(10000000000)
#define MIDNIGHT_NS INT64_C(1772323200000000000) /* 2026-03-01 */

static flame_error err;

static void must(flame_status status)
{
    if (status == FLAME_OK)
        return;
    fprintf(stderr, "bench_store: %s\n", err.status ? err.message : flame_status_text(status));
    exit(1); /* NOLINT(concurrency-mt-unsafe) */
}

typedef struct population {
    flame_tree *tree;
    size_t nodes, frames;
    int64_t *parents, *frame_of, *weight_up_to;
    flame_frame_id *interned; /* in the profile that is being drawn */
    flame_node_id *places;    /* the same for nodes */
} population;

static int64_t *column_of(const population *from, int32_t column)
{
    int64_t *cells = calloc(from->nodes, sizeof *cells);
    must(cells ? flame_tree_column(from->tree, column, 0, 0, from->nodes, cells)
               : FLAME_ERR_MEMORY);
    return cells;
}

static population load(const char *path)
{
    population self = {0};
    must(flame_read(NULL, &(flame_source){.size = sizeof(flame_source), .path = path}, NULL, NULL,
                    &self.tree, &err));
    self.nodes = flame_tree_stat(self.tree, FLAME_STAT_NODES);
    self.frames = flame_tree_stat(self.tree, FLAME_STAT_FRAMES);
    self.parents = column_of(&self, FLAME_COLUMN_PARENT);
    self.frame_of = column_of(&self, FLAME_COLUMN_FRAME);
    self.weight_up_to = column_of(&self, FLAME_COLUMN_SELF);
    for (size_t node = 1; node < self.nodes; node++)
        self.weight_up_to[node] += self.weight_up_to[node - 1];
    self.interned = calloc(self.frames, sizeof *self.interned);
    self.places = calloc(self.nodes, sizeof *self.places);
    must(self.interned && self.places ? FLAME_OK : FLAME_ERR_MEMORY);
    return self;
}

static size_t draw_node(const population *from)
{
    double total = (double)from->weight_up_to[from->nodes - 1];
    int64_t point = (int64_t)(drand48() * total); /* NOLINT(concurrency-mt-unsafe) */
    size_t low = 0;
    for (size_t high = from->nodes - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (from->weight_up_to[middle] > point)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as a stack of our own choice */
static flame_node_id place_of(population *from, size_t node, flame_tree *into)
{
    if (from->places[node] != FLAME_NONE)
        return from->places[node];
    flame_frame_id *id = &from->interned[from->frame_of[node]];
    if (*id == FLAME_NONE) {
        flame_frame frame = {.size = sizeof frame};
        must(flame_tree_frame(from->tree, (flame_frame_id)from->frame_of[node], &frame));
        must(flame_tree_intern(into, &frame, id));
    }
    flame_node_id parent = place_of(from, (size_t)from->parents[node], into);
    must(flame_tree_descend(into, parent, *id, &from->places[node]));
    return from->places[node];
}

static void draw_profile(population *from, long service, long tick, flame_tree *into)
{
    char name[32];
    flame_label label = {.size = sizeof label, .key = {"service", strlen("service")}};
    label.value = (flame_str){name, (size_t)snprintf(name, sizeof name, "service%ld", service)};
    flame_sample sample = {
        .size = sizeof sample, .time = MIDNIGHT_NS + tick * TICK_NS, .duration = TICK_NS};
    flame_tree_clear(into);
    memset(from->interned, 0xFF, from->frames * sizeof *from->interned);
    memset(from->places, 0xFF, from->nodes * sizeof *from->places);
    from->places[FLAME_ROOT] = FLAME_ROOT;
    must(flame_tree_intern_labels(into, &label, 1, &sample.labels));
    for (int i = 0; i < SAMPLES; i++) {
        sample.node = place_of(from, draw_node(from), into);
        must(flame_tree_add_samples(into, &sample, 1, (int64_t[]){1, PERIOD_NS}, 2));
    }
}

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    if (argc != 7)
        return 2;
    population from = load(argv[1]);
    long services = strtol(argv[3], NULL, 10);
    long first = strtol(argv[4], NULL, 10);
    long end = strtol(argv[5], NULL, 10);
    flame_store *store;
    flame_tree *profile;
    must(flame_store_open(NULL, argv[2], NULL, &store, &err));
    must(flame_tree_new(NULL, FLAME_OPTS("keep", "all"), &profile, &err));
    must(flame_tree_add_metric(
        profile, &(flame_metric){.size = sizeof(flame_metric), .name = "samples"}, NULL));
    must(flame_tree_add_metric(
        profile,
        &(flame_metric){.size = sizeof(flame_metric), .name = "cpu", .unit = "nanoseconds"}, NULL));
    srand48(first); /* NOLINT(concurrency-mt-unsafe) */
    double spent = 0;
    double slowest = 0;
    for (long add = first * services; add < end * services; add++) {
        long tick = add / services;
        draw_profile(&from, add % services, tick, profile);
        double before = cpu_seconds();
        must(flame_store_add(store, profile, &err));
        double taken = cpu_seconds() - before;
        spent += taken;
        slowest = taken > slowest ? taken : slowest;
        char path[FILENAME_MAX];
        snprintf(path, sizeof path, "%s/%ld.pb.gz", argv[6], tick);
        if (add % services == 0 && tick / TICKS_AN_HOUR == 1)
            must(flame_emit_file(profile, "pprof", NULL, path, &err));
    }
    flame_store_free(store);
    flame_tree_free(profile);
    flame_tree_free(from.tree);
    void *arrays[] = {from.parents, from.frame_of, from.weight_up_to, from.interned, from.places};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    printf("%ld %f %f\n", (end - first) * services, spent, slowest);
    return 0;
}
