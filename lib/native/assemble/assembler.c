/* Adding a raw sample to the tree, with its metrics, labels and time. */
#include "assemble/history.h"

static void free_history(const flame_context *ctx, thread_history *history)
{
    VECTOR_FREE(ctx, &history->last_stack);
    VECTOR_FREE(ctx, &history->held);
    VECTOR_FREE(ctx, &history->held_sites);
    flm_free(ctx, history, 1, sizeof *history);
}

flame_status flm_assembler_init(assembler *self, const flame_context *ctx, const flame_args *args)
{
    *self = (assembler){.ctx = ctx,
                        .threads = {.ctx = ctx,
                                    .free_history = free_history,
                                    .forget_runtime = flm_forget_runtime}};
    TRY(flm_modules_init(&self->modules, ctx, args));
    flm_space_changed(&self->threads, &self->threads.kernel);
    self->unwinder.user = self;
    self->unwinder.kernel = &self->threads.kernel;
    self->names = (stack_namer){.namer = flm_namer(&self->modules, args),
                                .sites = &self->unwinder.sites,
                                .captures.kind = MODULE_NO_CODE};
    const perf_naming *naming = &self->names.namer.naming;
    return flm_sites_init(&self->unwinder.sites, &self->modules,
                          naming->names_addresses || naming->keeps_addresses);
}

void flm_assembler_free(assembler *self)
{
    flm_threads_free(&self->threads);
    flm_stack_namer_free(&self->names);
    flm_late_samples_free(self->ctx, &self->late);
    flm_sites_free(&self->unwinder.sites);
    VECTOR_FREE(self->ctx, &self->unwinder.stack);
    VECTOR_FREE(self->ctx, &self->values);
    VECTOR_FREE(self->ctx, &self->frames);
    VECTOR_FREE(self->ctx, &self->other_frames);
    VECTOR_FREE(self->ctx, &self->labels);
    flm_modules_free(&self->modules);
}

void flm_assembler_use(assembler *self, flame_tree *tree)
{
    self->tree = tree;
    self->keeps_labels = tree && (flame_tree_stat(tree, FLAME_STAT_KEEPS) & FLAME_KEEP_LABELS);
    self->values.count = 0;
    self->metrics = (known_metrics){FLAME_NONE, FLAME_NONE, FLAME_NONE, FLAME_NONE};
    flm_stack_namer_use(&self->names, tree);
    flm_plan_drain(self);
}

flame_status flm_keep_history(assembler *self, thread_state *thread)
{
    if (UNLIKELY(!thread->history))
        thread->history = flm_alloc_zeroed(self->ctx, 1, sizeof *thread->history);
    return thread->history ? FLAME_OK : FLAME_ERR_MEMORY;
}

/* ---- Metrics ---- */

flame_status flm_add_metric(assembler *self, flame_metric metric, uint32_t *index)
{
    metric.size = sizeof metric;
    TRY(flame_tree_add_metric(self->tree, &metric, index));
    while (self->values.count <= *index)
        TRY(VECTOR_PUSH(self->ctx, &self->values, 0));
    return FLAME_OK;
}

static flame_status add_time_metric(assembler *self, const char *name, uint32_t *index)
{
    return flm_add_metric(self, (flame_metric){.name = name, .unit = "nanoseconds"}, index);
}

flame_status flm_add_wait_metrics(assembler *self)
{
    if (!self->weighs_waits)
        return FLAME_OK;
    TRY(add_time_metric(self, "off-cpu", &self->metrics.off_cpu));
    return add_time_metric(self, "wall", &self->metrics.wall);
}

flame_status flm_add_clock_metrics(assembler *self)
{
    if (self->weighs_waits) /* it comes first, so that it is the default */
        TRY(add_time_metric(self, "wall", &self->metrics.wall));
    TRY(add_time_metric(self, "cpu-clock", &self->metrics.cpu));
    TRY(flm_add_metric(self, (flame_metric){.name = "samples"}, &self->metrics.samples));
    return flm_add_wait_metrics(self);
}

/* ---- Stacks ---- */

static flame_status step_by_runtime(void *user, machine_state *machine, bool *is_known,
                                    step_result *outcome)
{
    assembler *self = user;
    const process_state *process = self->sampled->process;
    return process->runtime->step(process->runtime_state, self, machine, is_known, outcome);
}

flame_status flm_find_sites(assembler *self, const thread_state *thread, const raw_stack *stack)
{
    process_state *process = thread->process;
    if (UNLIKELY(process->searched_version != process->space.version))
        TRY(flm_detect_runtime(self, process));
    self->sampled = thread;
    self->unwinder.step_elsewhere =
        process->runtime && process->runtime->step ? step_by_runtime : NULL;
    self->unwinder.steps_in_binaries = process->runtime && process->runtime->steps_in_binaries;
    site_list *sites = &self->unwinder.stack;
    sites->count = 0;
    for (size_t i = 0; i < stack->captured_count && !stack->captured_by; i++) {
        site_id site;
        TRY(flm_captured_site(&self->names, &stack->captured[i], &site));
        TRY(VECTOR_PUSH(self->ctx, sites, site));
    }
    TRY(flm_unwind(&self->unwinder, &process->space, stack));
    self->advice.stacks++;
    if (process->runtime && process->runtime->observe)
        process->runtime->observe(process->runtime_state, self);
    return stack->captured_by ? stack->captured_by->weave(self, stack) : FLAME_OK;
}

flame_status flm_keep_stack(assembler *self, thread_history *history)
{
    const site_list *stack = &self->unwinder.stack;
    TRY(VECTOR_RESERVE(self->ctx, &history->last_stack, stack->count));
    history->last_stack.count = stack->count;
    if (stack->count)
        memcpy(history->last_stack.items, stack->items, stack->count * sizeof *stack->items);
    return FLAME_OK;
}

static flame_status renew_face(assembler *self, thread_state *thread, uint32_t cpu)
{
    thread_face *face = &thread->history->face;
    TRY(flm_describe_thread(&self->names, thread, cpu, face));
    face->tree_epoch = self->names.tree_epoch;
    face->naming_epoch = self->threads.naming_epoch;
    face->cpu = cpu;
    for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
        thread->history->labels_by_activity[activity] = FLAME_NONE;
    return FLAME_OK;
}

flame_status flm_name_thread_stack(assembler *self, thread_state *thread, uint32_t cpu,
                                   const site_list *stack, frame_list *out)
{
    const thread_face *face = &thread->history->face;
    if (UNLIKELY(face->tree_epoch != self->names.tree_epoch ||
                 face->naming_epoch != self->threads.naming_epoch || face->cpu != cpu))
        TRY(renew_face(self, thread, cpu));
    self->names.time = self->sampled_at + (uint64_t)self->namespace_offset;
    return flm_name_stack(&self->names, face, stack, out);
}

static bool have_same_name(const flame_tree *tree, flame_frame_id a, flame_frame_id b)
{
    if ((a | b) & LATE_FRAME)
        return a == b;
    flame_frame first = {.size = sizeof first};
    flame_frame second = {.size = sizeof second};
    flame_tree_frame(tree, a, &first);
    flame_tree_frame(tree, b, &second);
    return flm_str_equal(first.name, second.name);
}

flame_status flm_name_shared_stack(assembler *self, thread_state *thread, const site_list *next,
                                   bool may_share_leaf)
{
    frame_list *before = &self->other_frames;
    frame_list *after = &self->frames;
    TRY(flm_name_thread_stack(self, thread, FLAME_NONE, next, after));
    if (!next->count)
        return FLAME_OK;
    TRY(flm_name_thread_stack(self, thread, FLAME_NONE, &thread->history->last_stack, before));
    size_t shared = after->count && after->items[after->count - 1] == thread->history->face.root;
    size_t depth = flm_min_size(before->count, after->count);
    while (shared + !may_share_leaf < depth &&
           have_same_name(self->tree, before->items[before->count - 1 - shared],
                          after->items[after->count - 1 - shared]))
        shared++;
    memmove(after->items, after->items + after->count - shared, shared * sizeof *after->items);
    after->count = shared;
    return FLAME_OK;
}

flame_status flm_add_leaf(assembler *self, const char *name, uint32_t kind)
{
    frame_list *frames = &self->frames;
    flame_frame leaf = {.size = sizeof leaf, .name = flm_str(name), .kind = kind};
    TRY(VECTOR_RESERVE(self->ctx, frames, frames->count + 1));
    memmove(frames->items + 1, frames->items, frames->count * sizeof *frames->items);
    frames->count++;
    return flame_tree_intern(self->tree, &leaf, frames->items);
}

/* ---- Labels ---- */

static flame_status join_labels(assembler *self, const flame_label *more, size_t more_count,
                                flame_labels_id *set)
{
    enum { MOST_OF_A_THREAD = 8 };
    size_t count = 0;
    if (!more_count)
        return FLAME_OK;
    TRY(VECTOR_RESERVE(self->ctx, &self->labels, MOST_OF_A_THREAD + more_count));
    flame_label *labels = self->labels.items;
    labels[0].size = sizeof *labels;
    TRY(flame_tree_labels(self->tree, *set, labels, MOST_OF_A_THREAD, &count));
    count = flm_min_size(count, MOST_OF_A_THREAD);
    memcpy(labels + count, more, more_count * sizeof *labels);
    return flame_tree_intern_labels(self->tree, labels, count + more_count, set);
}

static flame_status thread_labels(assembler *self, thread_state *thread, thread_activity activity,
                                  flame_labels_id *out)
{
    static const char *const states[ACTIVITY_COUNT] = {"running", "runnable", "sleeping", "disk",
                                                       "idle"};
    flame_labels_id *known = &thread->history->labels_by_activity[activity];
    if (*known == FLAME_NONE) {
        flame_label more[2];
        size_t count = 0;
        const char *source_file = thread->process->source_file;
        if (self->weighs_waits)
            more[count++] =
                (flame_label){sizeof *more, STR("state"), .value = flm_str(states[activity])};
        if (*source_file)
            more[count++] =
                (flame_label){sizeof *more, STR("source"), .value = flm_str(source_file)};
        flame_labels_id set = thread->history->face.labels;
        TRY(join_labels(self, more, count, &set));
        *known = set;
    }
    *out = *known;
    return FLAME_OK;
}

/* ---- Samples ---- */

static flame_status add_stack(assembler *self, const flame_frame_id *frames, size_t depth,
                              flame_labels_id labels, uint64_t time, uint64_t duration)
{
    const uint64_t latest_time = INT64_MAX / 4; /* so that sums of these cannot overflow */
    flame_sample sample = {.size = sizeof sample,
                           .frames = frames,
                           .depth = depth,
                           .labels = labels,
                           .flags = FLAME_LEAF_FIRST};
    if (time && time < latest_time && duration < latest_time) {
        sample.time = (int64_t)time + self->clock_offset;
        sample.duration = (int64_t)duration;
    }
    flame_status status = UNLIKELY(self->names.has_late_frames)
                              ? flm_add_when_named(&self->late, &self->names, &sample,
                                                   self->values.items, self->values.count)
                              : flame_tree_add_samples(self->tree, &sample, 1, self->values.items,
                                                       self->values.count);
    memset(self->values.items, 0, self->values.count * sizeof *self->values.items);
    return status;
}

static flame_status add_labelled(assembler *self, flame_labels_id labels, uint64_t time,
                                 uint64_t duration)
{
    flm_weigh_unnamed(&self->modules, self->values.items[0]);
    return add_stack(self, self->frames.items, self->frames.count, labels, time, duration);
}

flame_status flm_add_placed(assembler *self, const flame_frame_id *frames, size_t depth,
                            flame_labels_id labels, uint64_t time)
{
    return add_stack(self, frames, depth, labels, time, 0);
}

static inline flame_status sample_labels(assembler *self, thread_state *thread,
                                         thread_activity activity, const raw_sample *sample,
                                         flame_labels_id *out)
{
    *out = FLAME_NO_LABELS;
    if (!self->keeps_labels)
        return FLAME_OK;
    TRY(thread_labels(self, thread, activity, out));
    return join_labels(self, sample->labels, sample->label_count, out);
}

flame_status flm_add_sample_values(assembler *self, thread_state *thread, thread_activity activity,
                                   const raw_sample *sample, uint64_t duration)
{
    flame_labels_id labels;
    TRY(sample_labels(self, thread, activity, sample, &labels));
    return add_labelled(self, labels, sample->time, duration);
}

flame_status flm_add_unplaced(assembler *self, const char *name)
{
    self->frames.count = 0;
    TRY(flm_add_leaf(self, name, FLAME_KIND_LOST));
    return add_labelled(self, FLAME_NO_LABELS, 0, 0);
}

flame_status flm_add_values(assembler *self, thread_state *thread, thread_activity activity,
                            uint64_t time, uint64_t duration)
{
    return flm_add_sample_values(self, thread, activity, &(raw_sample){.time = time}, duration);
}

static flame_status set_value(assembler *self, thread_history *history, const raw_value *value)
{
    int64_t *values = self->values.items;
    if (value->amount > INT64_MAX ||
        __builtin_add_overflow(values[value->metric], (int64_t)value->amount,
                               &values[value->metric]))
        return FLAME_ERR_FORMAT;
    if (value->is_counted && value->metric != self->metrics.samples)
        values[self->metrics.samples]++;
    if (self->weighs_waits && value->metric == self->metrics.cpu) {
        uint64_t ran = value->is_time ? value->amount : history->ran_since_sample % INT64_MAX;
        values[self->metrics.wall] = (int64_t)ran;
        history->ran_since_sample = 0;
    }
    return FLAME_OK;
}

/* Adds the gaps and waits that lie between a thread's last sample and this one. */
static flame_status bridge(assembler *self, thread_state *thread, const raw_sample *sample)
{
    flm_count_running(self, thread, sample->time);
    for (size_t i = 0; self->account.period && i < sample->value_count; i++) {
        if (sample->values[i].metric == self->metrics.cpu)
            TRY(flm_account_sample(self, thread, sample, sample->values[i].amount));
    }
    if (self->follows_switches && !thread->has_ended)
        thread->history->running_since = sample->time;
    if (self->weighs_waits)
        TRY(flm_wait_sees_sample(self, thread, sample));
    return flm_keep_stack(self, thread->history);
}

static inline flame_status unwind_sample(assembler *self, const raw_sample *sample,
                                         thread_state **thread)
{
    TRY(flm_thread(&self->threads, sample->pid, sample->tid, thread));
    TRY(flm_keep_history(self, *thread));
    self->sampled_at = sample->time;
    return flm_find_sites(self, *thread, &sample->stack);
}

static inline flame_status name_sample(assembler *self, thread_state *thread,
                                       const raw_sample *sample, flame_labels_id *labels)
{
    /* Without labels, the processor is of no interest, and would only spoil the cache. */
    TRY(flm_name_thread_stack(self, thread, self->keeps_labels ? sample->cpu : FLAME_NONE,
                              &self->unwinder.stack, &self->frames));
    if (UNLIKELY(sample->stack.is_in_kernel))
        TRY(flm_add_leaf(self, KERNEL_FRAME_NAME, FLAME_KIND_KERNEL));
    return sample_labels(self, thread, ACTIVITY_RUNNING, sample, labels);
}

flame_status flm_place_sample(assembler *self, const raw_sample *sample, flame_labels_id *labels)
{
    thread_state *thread;
    TRY(unwind_sample(self, sample, &thread));
    return name_sample(self, thread, sample, labels);
}

flame_status flm_assemble(assembler *self, const raw_sample *sample)
{
    if (!flm_is_recording(self, sample->time))
        return FLAME_OK;
    thread_state *thread;
    TRY(unwind_sample(self, sample, &thread));
    if (self->weighs_waits || self->account.period)
        TRY(bridge(self, thread, sample));
    if (!sample->value_count)
        return FLAME_OK;
    flame_labels_id labels;
    TRY(name_sample(self, thread, sample, &labels));
    for (size_t i = 0; i < sample->value_count; i++)
        TRY(set_value(self, thread->history, &sample->values[i]));
    return add_labelled(self, labels, sample->time, 0);
}

/* ---- Remarks ---- */

void flm_note_once(assembler *self, const char *message)
{
    flame_error note;
    flame_error_set(&note, FLAME_OK, message);
    for (size_t i = 0; i < self->notes.count; i++) {
        if (strcmp(self->notes.items[i].message, note.message) == 0)
            return;
    }
    flame_error_set(flm_next_remark(&self->notes), FLAME_OK, message);
}

void flm_assembler_remarks(assembler *self, remark_list *out)
{
    const char *usual = self->weighs_time ? "the time" : "samples";
    const char *unnamed = flm_unnamed_remark(&self->modules, self->weighed ? self->weighed : usual);
    if (unnamed)
        flame_error_set(flm_next_remark(out), FLAME_OK, unnamed);
    if (*self->modules.jit_remark.message)
        flame_error_set(flm_next_remark(out), FLAME_OK, self->modules.jit_remark.message);
    flm_remark_on_advice(&self->advice, out);
    flm_remark_on_unwinding(&self->unwinder, out);
    for (size_t i = 0; i < self->notes.count; i++)
        flame_error_set(flm_next_remark(out), FLAME_OK, self->notes.items[i].message);
    flm_remark_on_account(self, out);
    flm_remark_on_waits(self, out);
}
