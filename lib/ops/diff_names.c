/*
 * Names that differ between the runs or sides of a diff, though they are of one function. Some hold
 * a pid, as "[perf-3619.map]" does. Others hold the folder of a checkout, as Node's and py-spy's
 * do.
 *
 * Two files of one name are different files if one run has both. So a path keeps the fewest folders
 * that tell it from the other paths of any one run.
 */
#include "names/functions.h"
#include "ops/merge.h"
#include "ops/reshape.h"
#include "primitives/hash.h"
#include "primitives/words.h"

enum { MOST_FOLDERS = 16 };
/* Another checkout shows in the first frames of the sides, and the rest would only cost time. */
enum { TELLING_FRAMES = 2048 };

/* A path, and a run that has it in a name. */
typedef struct sighting {
    flame_str path;
    uint32_t column;
} sighting;

typedef struct name_survey {
    const flame_tree *tree;
    const flame_context *ctx;
    flame_frame_id first_of_before;
    bool pids_differ;
    bool folders_differ;
    uint32_t *name_marks;       /* per string: 1 + the latest column that had it */
    uint32_t *node_marks;       /* the same per node */
    VECTOR(sighting) sightings; /* by column */
    id_map kept_folders;        /* by the hash of a path that is to be shortened */
} name_survey;

static uint64_t hash_of(flame_str text)
{
    return flm_hash(text.data, text.len, 0);
}

/* Sets `*has_twin` if another text was seen that has the same key. */
static flame_status look_for_twin(const name_survey *job, id_map *seen, uint64_t key,
                                  flame_str text, bool *has_twin)
{
    uint32_t digest = (uint32_t)hash_of(text) >> 1;
    uint32_t other = flm_map_get(seen, key);
    if (other == FLAME_NONE)
        return flm_map_put(job->ctx, seen, key, digest);
    *has_twin |= other != digest;
    return FLAME_OK;
}

/* Views tell such frames apart by their modules. */
static bool is_named_by_module(const flame_frame *frame)
{
    return frame->file.len == 0 && flm_is_anonymous(frame->name);
}

static flame_status look_at_text(name_survey *job, id_map *seen, flame_str text, bool with_path)
{
    flame_str pid = flm_pid_in(text);
    if (pid.len) {
        flame_str rest = flm_after(text, pid);
        uint64_t key = flm_hash(rest.data, rest.len, hash_of(flm_before(text, pid)));
        return look_for_twin(job, seen, key, pid, &job->pids_differ);
    }
    flame_str path = with_path ? flm_path_in(text) : STR("");
    if (path.len == 0)
        return FLAME_OK;
    return look_for_twin(job, seen, hash_of(flm_path_tail(path, 1)), path, &job->folders_differ);
}

static flame_status look_for_twins(name_survey *job)
{
    const flame_tree *tree = job->tree;
    id_map seen = {0};
    flame_status status = FLAME_OK;
    for (flame_frame_id id = 0; status == FLAME_OK && id < tree->frame_count; id++) {
        flame_str text = flm_frame_name(tree, id);
        if (flm_is_anonymous(text)) {
            flame_frame frame = flm_frame(tree, id);
            text = is_named_by_module(&frame) ? frame.module : text;
        }
        uint32_t rank = id < job->first_of_before ? id : id - job->first_of_before;
        status = look_at_text(job, &seen, text, rank < TELLING_FRAMES);
    }
    flm_map_free(job->ctx, &seen);
    return status;
}

static flame_status sight_stack(name_survey *job, flame_node_id node, uint32_t column)
{
    const flame_tree *tree = job->tree;
    uint32_t mark = column + 1;
    for (; node != FLAME_ROOT && job->node_marks[node] != mark; node = tree->nodes[node].parent) {
        const tree_frame *frame = &tree->frames[tree->nodes[node].frame];
        job->node_marks[node] = mark;
        if (job->name_marks[frame->name] == mark || flm_kind_is_group(frame->kind))
            continue;
        job->name_marks[frame->name] = mark;
        flame_str path = flm_path_in(flm_tree_string(tree, frame->name));
        if (path.len)
            TRY(VECTOR_PUSH(job->ctx, &job->sightings, (sighting){path, column}));
    }
    return FLAME_OK;
}

static flame_status sight_paths(name_survey *job)
{
    const flame_tree *tree = job->tree;
    for (uint32_t column = 0; column < tree->metric_count; column++) {
        const tree_metric *metric = &tree->metrics[column];
        if (metric->run == 0 && flm_tree_run_count(tree, column, metric->flags) > 0)
            continue; /* the sum of a side's runs */
        FOR_EACH_WEIGHED (node, tree, column) {
            if (flm_tree_self(tree, node, column) != 0)
                TRY(sight_stack(job, node, column));
        }
    }
    return FLAME_OK;
}

/* What the paths that look alike with some number of folders turn out to be. */
typedef enum { ONE_PATH, ONE_FILE, SEVERAL_FILES } likeness;

typedef struct path_groups {
    id_map latest;   /* the index of a sighting */
    id_map likeness; /* absent for ONE_PATH */
} path_groups;

static uint64_t group_of(sighting seen, uint32_t folders)
{
    return hash_of(flm_path_tail(seen.path, folders + 1));
}

static flame_status group_paths(const name_survey *job, uint32_t folders, path_groups *groups)
{
    const sighting *all = job->sightings.items;
    for (uint32_t i = 0; i < job->sightings.count; i++) {
        uint64_t key = group_of(all[i], folders);
        uint32_t latest = flm_map_get(&groups->latest, key);
        TRY(flm_map_put(job->ctx, &groups->latest, key, i));
        if (latest == FLAME_NONE || flm_str_equal(all[latest].path, all[i].path) ||
            flm_map_get(&groups->likeness, key) == SEVERAL_FILES)
            continue;
        likeness found = all[latest].column == all[i].column ? SEVERAL_FILES : ONE_FILE;
        TRY(flm_map_put(job->ctx, &groups->likeness, key, found));
    }
    return FLAME_OK;
}

/* Leaves the sightings of those paths that take more folders to tell apart. */
static flame_status settle_paths(name_survey *job, uint32_t folders)
{
    path_groups groups = {0};
    flame_status status = group_paths(job, folders, &groups);
    size_t left = 0;
    for (size_t i = 0; status == FLAME_OK && i < job->sightings.count; i++) {
        sighting seen = job->sightings.items[i];
        uint32_t found = flm_map_get(&groups.likeness, group_of(seen, folders));
        if (found == SEVERAL_FILES)
            job->sightings.items[left++] = seen;
        else if (found == ONE_FILE)
            status = flm_map_put(job->ctx, &job->kept_folders, hash_of(seen.path), folders);
    }
    job->sightings.count = left;
    flm_map_free(job->ctx, &groups.latest);
    flm_map_free(job->ctx, &groups.likeness);
    return status;
}

static flame_status choose_folders(name_survey *job)
{
    size_t strings = job->tree->strings.count;
    size_t count = strings + job->tree->node_count;
    job->name_marks = flm_alloc_zeroed(job->ctx, count, sizeof *job->name_marks);
    if (!job->name_marks)
        return FLAME_ERR_MEMORY;
    job->node_marks = job->name_marks + strings;
    flame_status status = sight_paths(job);
    for (uint32_t folders = 0; status == FLAME_OK && folders <= MOST_FOLDERS; folders++)
        status = settle_paths(job, folders);
    flm_free(job->ctx, job->name_marks, count, sizeof *job->name_marks);
    VECTOR_FREE(job->ctx, &job->sightings);
    return status;
}

static flame_status replace(const name_survey *job, flame_str *text, flame_str part,
                            const char *with, byte_buffer *scratch)
{
    flame_str whole = *text;
    if (part.len == 0)
        return FLAME_OK;
    return BUFFER_JOIN(job->ctx, scratch, text, flm_before(whole, part), flm_str(with),
                       flm_after(whole, part));
}

static flame_status rewrite_frame(void *user, flame_frame *frame, byte_buffer *scratch)
{
    const name_survey *job = user;
    flame_str *text = is_named_by_module(frame) ? &frame->module : &frame->name;
    flame_str pid = job->pids_differ ? flm_pid_in(*text) : STR("");
    if (pid.len)
        return replace(job, text, pid, "PID", scratch);
    flame_str path = flm_path_in(frame->name);
    if (path.len == 0)
        return FLAME_OK;
    uint32_t folders = flm_map_get(&job->kept_folders, hash_of(path));
    if (folders == FLAME_NONE)
        return FLAME_OK;
    flame_str checkout = flm_before(path, flm_path_tail(path, folders + 1));
    return replace(job, &frame->name, checkout, ".../", scratch);
}

static flame_status unify(name_survey *job, bool of_one_checkout, flame_tree **out)
{
    TRY(look_for_twins(job));
    if (job->folders_differ && !of_one_checkout)
        TRY(choose_folders(job));
    if (!job->pids_differ && job->kept_folders.count == 0)
        return FLAME_OK;
    TRY(flm_tree_new_like(job->tree, flm_settings_of(job->tree), out));
    return flm_rewrite_frames(job->tree, *out, (rewriting){.rewrite = rewrite_frame, .user = job});
}

flame_status flm_unify_names(const flame_tree *diff, flame_frame_id first_of_before,
                             bool of_one_checkout, flame_tree **out)
{
    name_survey job = {.tree = diff, .ctx = flm_tree_ctx(diff), .first_of_before = first_of_before};
    *out = NULL;
    flame_status status = unify(&job, of_one_checkout, out);
    flm_map_free(job.ctx, &job.kept_folders);
    return flm_tree_keep_if_ok(status, out);
}
