/*
 * Making a tree of some of another's samples.
 *
 * Each set of labels is judged once, so a sample costs a look at its set's fate and at its time.
 * Nodes are made only as samples reach them. The weight that is in no sample goes the way of a
 * sample that has neither labels nor time.
 */
#include "select/select.h"

#include "tree/rebuild.h"
#include "tree/storage.h"

typedef struct set_fate {
    bool is_judged, is_answered, is_unwanted; /* each implies those before it */
    label_verdict verdict;
    flame_labels_id labels; /* in the result; FLAME_NONE until a sample needs it */
    flame_node_id group;    /* where its stacks start */
} set_fate;

/* Where a node went below one group. */
typedef struct grouped_place {
    flame_node_id group, node, place;
} grouped_place;

typedef struct selector {
    const flame_tree *tree;
    flame_tree *into;
    selection *rules;
    flame_error *err;
    time_range wanted;
    selection_tally tally;

    set_fate *fates;
    frame_map frames;
    flame_node_id *places; /* per node, if there are no groups; FLAME_NONE until known */
    bool is_copied;        /* every node has its place and its weight already */
    VECTOR(grouped_place) grouped;
    id_index grouped_index;
    heap index_heap;

    VECTOR(flame_node_id) path;
    label_list labels;
    byte_buffer name;
    int64_t *values, *clipped; /* per metric */
    int64_t *remainders;       /* per node */
} selector;

/* ---- Labels ---- */

static flame_status judge(selector *job, flame_labels_id set, label_verdict *out)
{
    TRY(flm_labels_of(job->tree, set, &job->labels));
    return flm_selection_judge(job->rules, job->labels.items, job->labels.count, out, job->err);
}

static inline flame_status fate_of(selector *job, flame_labels_id set, set_fate **out)
{
    set_fate *fate = *out = &job->fates[set];
    if (LIKELY(fate->is_judged))
        return FLAME_OK;
    *fate = (set_fate){.is_judged = true, .labels = FLAME_NONE};
    if (!job->tree->gate || set != flm_intake_of(job->tree)->refused)
        TRY(judge(job, set, &fate->verdict));
    fate->is_answered = !fate->verdict.unanswered;
    fate->is_unwanted = fate->is_answered && !fate->verdict.passes;
    return FLAME_OK;
}

static flame_status append(selector *job, const char *before, flame_str text)
{
    TRY(flm_buffer_append(job->rules->ctx, &job->name, before, strlen(before)));
    return flm_buffer_append(job->rules->ctx, &job->name, text.data, text.len);
}

/* Names the frame by the key's values among the labels last judged. */
static flame_status enter_group(selector *job, flame_str key, flame_node_id *node)
{
    const label_list *labels = &job->rules->labels;
    job->name.count = 0;
    for (size_t i = 0; i < labels->count; i++) {
        if (!flm_str_equal(labels->items[i].key, key))
            continue;
        TRY(append(job, job->name.count ? "," : "", labels->items[i].value));
        TRY(append(job, labels->items[i].unit.len ? " " : "", labels->items[i].unit));
    }
    if (job->name.count == 0) {
        TRY(append(job, "[no ", key));
        TRY(append(job, "]", STR("")));
    }
    flame_frame frame = {
        .name = flm_buffer_str(&job->name), .module = key, .kind = FLAME_KIND_LABEL};
    flame_frame_id id;
    TRY(flm_tree_intern(job->into, &frame, &id));
    return flm_tree_descend(job->into, *node, id, node);
}

static bool is_dropped(const selection *rules, flame_str key)
{
    for (size_t i = 0; i < rules->drops.count; i++) {
        if (flm_str_equal(rules->drops.items[i], key))
            return true;
    }
    return false;
}

static flame_status carry_set(selector *job, flame_labels_id set, set_fate *fate)
{
    label_list *labels = &job->rules->labels;
    TRY(judge(job, set, &fate->verdict));
    fate->group = FLAME_ROOT;
    for (size_t i = 0; i < job->rules->groups.count; i++)
        TRY(enter_group(job, job->rules->groups.items[i], &fate->group));
    size_t kept = 0;
    for (size_t i = 0; i < labels->count; i++) {
        if (!is_dropped(job->rules, labels->items[i].key))
            labels->items[kept++] = labels->items[i];
    }
    return flm_labels_intern(job->into, labels->items, kept, &fate->labels);
}

/* ---- Places ---- */

static flame_node_id known_place(const selector *job, flame_node_id group, flame_node_id node)
{
    if (node == FLAME_ROOT)
        return group;
    if (group == FLAME_ROOT)
        return job->places[node];
    uint32_t hash = flm_edge_hash(job->into, group, node);
    FOR_EACH_SLOT (slot, &job->grouped_index, hash) {
        const grouped_place *known = &job->grouped.items[slot->id];
        if (slot->hash == hash && known->group == group && known->node == node)
            return known->place;
    }
    return FLAME_NONE;
}

static flame_status note_place(selector *job, grouped_place found)
{
    if (job->into->time_ordered) /* there a stack has a new place each time that it comes up */
        return FLAME_OK;
    if (found.group == FLAME_ROOT) {
        job->places[found.node] = found.place;
        return FLAME_OK;
    }
    TRY(flm_index_reserve(&job->grouped_index, &job->index_heap));
    TRY(VECTOR_PUSH(job->rules->ctx, &job->grouped, found));
    flm_index_insert(&job->grouped_index, flm_edge_hash(job->into, found.group, found.node),
                     (uint32_t)job->grouped.count - 1);
    return FLAME_OK;
}

static flame_status find_place(selector *job, flame_node_id group, flame_node_id node,
                               flame_node_id *place)
{
    for (; (*place = known_place(job, group, node)) == FLAME_NONE;
         node = job->tree->nodes[node].parent)
        TRY(VECTOR_PUSH(job->rules->ctx, &job->path, node));
    while (job->path.count) {
        flame_frame_id frame;
        node = job->path.items[--job->path.count];
        TRY(flm_frame_map_get(&job->frames, job->tree->nodes[node].frame, &frame));
        TRY(flm_tree_descend(job->into, *place, frame, place));
        TRY(note_place(job, (grouped_place){group, node, *place}));
    }
    return FLAME_OK;
}

/* ---- Samples ---- */

static flame_status put(selector *job, flame_node_id node, sample_context context,
                        sample_values values)
{
    set_fate *fate = &job->fates[context.labels];
    if (UNLIKELY(fate->labels == FLAME_NONE ||
                 (job->into->time_ordered && job->rules->groups.count)))
        TRY(carry_set(job, context.labels, fate));
    context.labels = fate->labels;
    if (UNLIKELY(job->rules->new_time))
        context = (sample_context){.time = job->rules->new_time, .labels = context.labels};
    job->tally.took_any = true;
    TRY(find_place(job, fate->group, node, &node));
    return (job->is_copied ? flm_tree_attach_sample : flm_tree_add_sample)(
        job->into, node, context, values.first, values.items, values.count);
}

static flame_status put_within(selector *job, flame_node_id node, sample_context context,
                               time_range range)
{
    size_t count = job->tree->metric_count;
    if (!flm_clip_sample(&context, range, job->values, count, job->clipped))
        return FLAME_OK;
    return put(job, node, context, (sample_values){job->clipped, 0, count});
}

typedef enum { TAKES_NONE, TAKES_ALL, TAKES_PART } portion;

static inline portion portion_of(const selector *job, const set_fate *fate, sample_context context)
{
    time_range own = flm_context_range(context);
    bool is_timed = context.time != FLAME_NO_TIME;
    bool is_inside = !job->rules->time_text ||
                     (is_timed && own.start >= job->wanted.start && own.end <= job->wanted.end);
    if (fate->verdict.passes && !is_inside && own.start < job->wanted.end &&
        own.end > job->wanted.start && job->wanted.start < job->wanted.end)
        return TAKES_PART;
    return (fate->verdict.passes && is_inside) != job->rules->is_inverted ? TAKES_ALL : TAKES_NONE;
}

static void count_what_lacks(selector *job, const set_fate *fate, sample_context context,
                             int64_t weight)
{
    selection_tally *tally = &job->tally;
    if (job->rules->time_text && context.time == FLAME_NO_TIME) {
        tally->without_time += (double)weight;
    } else if (fate->verdict.unanswered) {
        tally->without_label += (double)weight;
        tally->lacked = tally->lacked ? tally->lacked : fate->verdict.unanswered;
    }
}

static inline flame_status take_sample(selector *job, uint32_t sample)
{
    const flame_tree *tree = job->tree;
    sample_context context = flm_sample_context(tree, sample);
    set_fate *fate;
    TRY(fate_of(job, context.labels, &fate));
    if (UNLIKELY(fate->verdict.unanswered || context.time == FLAME_NO_TIME))
        count_what_lacks(job, fate, context, flm_sample_value(tree, sample, 0));
    portion taken = portion_of(job, fate, context);
    if (taken == TAKES_NONE)
        return FLAME_OK;

    flame_node_id node = flm_sample_node(tree, sample);
    flm_sample_values(tree, sample, job->values);
    if (taken == TAKES_ALL)
        return put(job, node, context, (sample_values){job->values, 0, tree->metric_count});
    job->tally.has_split_span = true;
    if (!job->rules->is_inverted)
        return put_within(job, node, context, job->wanted);
    TRY(put_within(job, node, context, (time_range){INT64_MIN, job->wanted.start}));
    return put_within(job, node, context, (time_range){job->wanted.end, INT64_MAX});
}

/* The first sample from `next` on that needs a closer look. Most selections are small. */
static uint32_t skip_unwanted(const selector *job, uint32_t next)
{
    const sample_store *store = job->tree->samples;
    if (!store || job->rules->is_inverted)
        return next;
    const sample_column times = store->columns[COLUMN_OF_TIMES];
    const sample_column durations = store->columns[COLUMN_OF_DURATIONS];
    const flame_labels_id *labels = store->labels;
    const set_fate *fates = job->fates;
    const time_range wanted = job->wanted;
    uint32_t count = store->count;
    if (!job->rules->time_text) {
        while (next < count && fates[labels[next]].is_unwanted)
            next++;
        return next;
    }
    for (; next < count && fates[labels[next]].is_answered; next++) {
        int64_t time = flm_cell(&times, next);
        bool is_earlier = time < wanted.start && (uint64_t)wanted.start - (uint64_t)time >=
                                                     (uint64_t)flm_cell(&durations, next);
        if (time == FLAME_NO_TIME ||
            !(time >= wanted.end || is_earlier || fates[labels[next]].is_unwanted))
            break;
    }
    return next;
}

/* Whether some weight of this metric is in no sample. It leaves that in `remainders`. */
static flame_status find_remainders(selector *job, uint32_t metric, bool *has_any)
{
    TRY(flm_tree_remainders(job->tree, metric, job->remainders));
    for (flame_node_id node = 0; !*has_any && node < job->tree->node_count; node++)
        *has_any = job->remainders[node] != 0;
    return FLAME_OK;
}

static flame_status take_remainders(selector *job)
{
    set_fate *fate;
    TRY(fate_of(job, FLAME_NO_LABELS, &fate));
    bool is_taken = portion_of(job, fate, NO_CONTEXT) == TAKES_ALL;
    for (uint32_t metric = 0; metric < job->tree->metric_count && (is_taken || metric == 0);
         metric++) {
        TRY(flm_tree_remainders(job->tree, metric, job->remainders));
        for (flame_node_id node = 0; node < job->tree->node_count; node++) {
            const int64_t *rest = &job->remainders[node];
            if (*rest && metric == 0)
                count_what_lacks(job, fate, NO_CONTEXT, *rest);
            if (*rest && is_taken)
                TRY(put(job, node, NO_CONTEXT, (sample_values){rest, metric, 1}));
        }
    }
    return FLAME_OK;
}

static flame_status takes_everything(selector *job, bool *does)
{
    set_fate *fate;
    bool has_remainders = false;
    TRY(fate_of(job, FLAME_NO_LABELS, &fate));
    for (uint32_t metric = 0; metric < job->tree->metric_count; metric++)
        TRY(find_remainders(job, metric, &has_remainders));
    *does = !has_remainders || portion_of(job, fate, NO_CONTEXT) == TAKES_ALL;
    for (uint32_t sample = 0; *does && sample < flm_sample_count(job->tree); sample++) {
        sample_context context = flm_sample_context(job->tree, sample);
        TRY(fate_of(job, context.labels, &fate));
        *does = portion_of(job, fate, context) == TAKES_ALL;
    }
    return FLAME_OK;
}

/* Calls stay as they are if all of their weight does. Otherwise they form anew, sample by sample.
 */
static flame_status take_in_time_order(selector *job)
{
    const flame_tree *tree = job->tree;
    if (!job->rules->groups.count)
        TRY(takes_everything(job, &job->is_copied));
    if (job->is_copied)
        TRY(flm_tree_rebuild_stacks(tree, job->into, NULL, flm_place_same, &job->frames,
                                    job->places));
    TRY(take_remainders(job));
    uint32_t *order = flm_samples_by_time(tree);
    flame_status status = order ? FLAME_OK : FLAME_ERR_MEMORY;
    for (uint32_t i = 0; status == FLAME_OK && i < flm_sample_count(tree); i++)
        status = take_sample(job, order[i]);
    flm_free(flm_tree_ctx(tree), order, flm_sample_count(tree), sizeof *order);
    return status;
}

static flame_status take_all(selector *job)
{
    const flame_tree *tree = job->tree;
    memset(job->places, 0xFF, tree->node_count * sizeof *job->places);
    TRY(flm_frame_map_init(&job->frames, tree, job->into));
    TRY(flm_index_init(&job->grouped_index, &job->index_heap));
    if (!job->rules->new_time)
        flm_samples_inherit_step(job->into, tree);
    if (job->into->time_ordered)
        return take_in_time_order(job);
    for (uint32_t sample = 0; (sample = skip_unwanted(job, sample)) < flm_sample_count(tree);
         sample++)
        TRY(take_sample(job, sample));
    return take_remainders(job);
}

time_range flm_whole_time(const flame_tree *tree)
{
    time_range whole = flm_tree_time_range(tree);
    bool is_rounded = tree->gate && tree->samples->step > 1;
    return !tree->gate  ? whole
           : is_rounded ? tree->gate->seen
                        : flm_range_around(whole, tree->gate->seen);
}

time_range flm_asked_time(const flame_tree *tree, const selection *rules)
{
    return flm_time_resolve(rules->time, flm_whole_time(tree));
}

/* An intake has cut samples at their true times, which a budget may have rounded since. */
static time_range wanted_time(const flame_tree *tree, const selection *rules)
{
    return flm_was_cut_on_reading(tree) ? ALL_TIMES : flm_asked_time(tree, rules);
}

static flame_status describe_result(const flame_tree *tree, const selection *rules,
                                    flame_tree *into)
{
    bool is_cut = rules->time_text && !rules->is_inverted;
    if (!is_cut && !rules->new_time)
        return flm_tree_hold_time_range(into, flm_whole_time(tree));
    if (is_cut)
        TRY(flm_tree_note_time_cut(into, flm_whole_time(tree), flm_asked_time(tree, rules)));
    if (rules->new_time)
        TRY(flm_tree_note_time_set(into, rules->new_time));
    return flm_tree_reset_time_range(into);
}

flame_status flm_select(const flame_tree *tree, selection *rules, flame_tree *into,
                        selection_outcome *outcome, flame_error *err)
{
    const flame_context *ctx = flm_tree_ctx(tree);
    selector job = {
        .tree = tree,
        .into = into,
        .rules = rules,
        .err = err,
        .wanted = wanted_time(tree, rules),
        .fates = flm_alloc_zeroed(ctx, flm_label_set_count(tree), sizeof *job.fates),
        .places = flm_alloc(ctx, tree->node_count, sizeof *job.places),
        .index_heap = {.ctx = ctx, .limit = PTRDIFF_MAX},
        .values = flm_alloc(ctx, tree->metric_count, sizeof *job.values),
        .clipped = flm_alloc(ctx, tree->metric_count, sizeof *job.clipped),
        .remainders = flm_alloc(ctx, tree->node_count, sizeof *job.remainders),
    };
    bool has_memory = job.fates && job.places && job.values && job.clipped && job.remainders;
    flame_status status = has_memory ? take_all(&job) : FLAME_ERR_MEMORY;
    if (status == FLAME_OK)
        status = describe_result(tree, rules, into);
    job.tally.has_split_span |= tree->gate && flm_intake_of(tree)->has_split_span;
    flm_describe_selection(tree, rules, &job.tally, outcome);

    flm_frame_map_free(&job.frames);
    flm_index_free(&job.grouped_index, &job.index_heap);
    VECTOR_FREE(ctx, &job.grouped);
    VECTOR_FREE(ctx, &job.path);
    VECTOR_FREE(ctx, &job.labels);
    VECTOR_FREE(ctx, &job.name);
    flm_free(ctx, job.fates, flm_label_set_count(tree), sizeof *job.fates);
    flm_free(ctx, job.places, tree->node_count, sizeof *job.places);
    flm_free(ctx, job.values, tree->metric_count, sizeof *job.values);
    flm_free(ctx, job.clipped, tree->metric_count, sizeof *job.clipped);
    flm_free(ctx, job.remainders, tree->node_count, sizeof *job.remainders);
    return status;
}
