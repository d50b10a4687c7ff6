#include "inline.h"

#include "addr2line.h"
#include "console.h"
#include "expand.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A frame of the old tree that addr2line may know about. */
typedef struct question {
    const char *module;
    uint64_t offset;
    flame_frame_id id;
} question;

typedef struct inliner {
    const flame_tree *tree;
    flame_tree *into;
    bool with_context;
    flame_frame_id frame_count;
    chain *chains;         /* by frame of `tree` */
    const question *asked; /* those of the module at hand */
} inliner;

static flame_frame frame_of(const flame_tree *tree, flame_frame_id id)
{
    flame_frame frame = {.size = sizeof frame};

    flame_tree_frame(tree, id, &frame);
    return frame;
}

static flame_status append(inliner *self, flame_frame_id old, const flame_frame *frame)
{
    chain *calls = &self->chains[old];
    flame_frame_id *grown = realloc(calls->frames, (calls->count + 1) * sizeof *grown);

    if (!grown)
        return FLAME_ERR_MEMORY;
    calls->frames = grown;
    return flame_tree_intern(self->into, frame, &grown[calls->count++]);
}

/* Under --context a name becomes "function:file:line". */
static flame_status append_placed(inliner *self, flame_frame_id old, flame_frame frame,
                                  const source_place *place)
{
    const char *slash = strrchr(place->file, '/');
    char *name = NULL;

    frame.address = 0;
    if (*place->file) {
        frame.file = (flame_str){place->file, strlen(place->file)};
        frame.line = place->line;
    }
    if (self->with_context && *place->file && place->line > 0) {
        int len = asprintf(&name, "%s:%s:%" PRIu32, frame.name.data,
                           slash ? slash + 1 : place->file, place->line);
        if (len < 0)
            return FLAME_ERR_MEMORY;
        frame.name = (flame_str){name, (size_t)len};
    }
    flame_status status = append(self, old, &frame);
    free(name);
    return status;
}

static flame_status hear_place(void *user, size_t index, const source_place *place)
{
    inliner *self = user;
    flame_frame_id old = self->asked[index].id;
    flame_frame frame = frame_of(self->tree, old);

    /* The outermost function is the frame itself, and keeps the name that its profiler gave it. */
    if (place->is_inlined) {
        if (!*place->function)
            return FLAME_OK;
        frame.name = (flame_str){place->function, strlen(place->function)};
        frame.flags |= FLAME_FRAME_INLINED;
    }
    return append_placed(self, old, frame, place);
}

static int by_module(const void *left, const void *right)
{
    const question *a = left;
    const question *b = right;
    int order = strcmp(a->module, b->module);

    return order ? order : (a->id > b->id) - (a->id < b->id);
}

/* A frame whose inlined calls the profile already shows is left alone. */
static size_t gather_questions(const inliner *self, bool *is_expanded, question *out)
{
    const flame_tree *tree = self->tree;
    size_t count = 0;

    for (flame_node_id node = 1; node < flame_tree_stat(tree, FLAME_STAT_NODES); node++) {
        flame_node_id parent = (flame_node_id)node_cell(tree, FLAME_COLUMN_PARENT, 0, node);
        flame_frame_id id = (flame_frame_id)node_cell(tree, FLAME_COLUMN_FRAME, 0, node);

        if (!(frame_of(tree, id).flags & FLAME_FRAME_INLINED))
            continue;
        is_expanded[id] = true;
        if (parent != FLAME_ROOT)
            is_expanded[node_cell(tree, FLAME_COLUMN_FRAME, 0, parent)] = true;
    }
    for (flame_frame_id id = 0; id < self->frame_count; id++) {
        flame_frame frame = frame_of(tree, id);

        if (!is_expanded[id] && frame.address != 0 && frame.module.len > 0)
            out[count++] = (question){frame.module.data, frame.address, id};
    }
    qsort(out, count, sizeof *out, by_module);
    return count;
}

static flame_status ask_by_module(inliner *self, const question *questions, size_t count,
                                  uint64_t *offsets, flame_error *err)
{
    flame_status status = FLAME_OK;

    for (size_t first = 0, end = 0; status == FLAME_OK && first < count; first = end) {
        const char *module = questions[first].module;

        for (; end < count && strcmp(questions[end].module, module) == 0; end++)
            offsets[end - first] = questions[end].offset;
        self->asked = &questions[first];
        status = addr2line(module, offsets, end - first, hear_place, self, err);
    }
    return status;
}

static flame_status fill_chains(inliner *self, flame_error *err)
{
    size_t room = (size_t)self->frame_count + 1;
    bool *is_expanded = calloc(room, sizeof *is_expanded);
    question *questions = calloc(room, sizeof *questions);
    uint64_t *offsets = calloc(room, sizeof *offsets);
    flame_status status = FLAME_ERR_MEMORY;

    if (is_expanded && questions && offsets)
        status = ask_by_module(self, questions, gather_questions(self, is_expanded, questions),
                               offsets, err);
    free(is_expanded);
    free(questions);
    free(offsets);

    for (flame_frame_id id = 0; status == FLAME_OK && id < self->frame_count; id++)
        if (self->chains[id].count == 0)
            status = append_placed(self, id, frame_of(self->tree, id),
                                   &(source_place){.function = "", .file = ""});
    return status;
}

static flame_status show_inlined(void *user, const flame_args *args, const flame_tree *tree,
                                 flame_tree *into, flame_error *err)
{
    inliner self = {
        .tree = tree,
        .into = into,
        .with_context = flame_args_int(args, "context") != 0,
        .frame_count = (flame_frame_id)flame_tree_stat(tree, FLAME_STAT_FRAMES),
    };

    (void)user;
    self.chains = calloc((size_t)self.frame_count + 1, sizeof *self.chains);
    if (!self.chains)
        return FLAME_ERR_MEMORY;

    flame_status status = fill_chains(&self, err);
    if (status == FLAME_OK)
        status = expand_stacks(tree, self.chains, into);
    for (flame_frame_id id = 0; id < self.frame_count; id++)
        free(self.chains[id].frames);
    free(self.chains);
    return status;
}

static const flame_option options[] = {{
    .size = sizeof(flame_option),
    .type = FLAME_OPTION_BOOL,
    .key = "context",
    .fallback = "false",
    .help = "With --inline, add the file and line to each name",
}};

const flame_plugin inline_transform = {
    .size = sizeof(flame_plugin),
    .role = FLAME_TRANSFORM,
    .name = "inline",
    .help = "Show inlined functions, as addr2line finds them (the command only)",
    .options = options,
    .option_count = COUNT_OF(options),
    .transform = show_inlined,
    .needs = FLAME_NEEDS_ADDRESSES,
};
