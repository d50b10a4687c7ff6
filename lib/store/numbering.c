#include "numbering.h"

/* Beside the catalog in use. That is enough for some dozens of services. */
enum { CACHE_BYTES = 128 << 20, CACHED_CATALOGS = 256 };

/* One that so many adds have not used is of a past day, or of a source that has ended. */
enum { IDLE_USES = 1024 };

static void free_from(const flame_context *ctx, numbering **link)
{
    while (*link) {
        numbering *self = *link;
        *link = self->older;
        flm_catalog_free(ctx, &self->catalog);
        flame_tree_free(self->strings);
        flame_tree_free(self->stacks);
        flm_free(ctx, self, 1, sizeof *self);
    }
}

void flm_numbering_forget(const flame_context *ctx, numbering_cache *cache)
{
    free_from(ctx, &cache->newest);
}

void flm_numbering_close(const flame_context *ctx, numbering_cache *cache)
{
    numbering *closed = cache->newest;
    cache->newest = closed->older;
    closed->older = NULL;
    free_from(ctx, &closed);
}

static void trim(const flame_context *ctx, numbering_cache *cache)
{
    uint64_t bytes = 0;
    numbering **link = &cache->newest->older;
    for (size_t count = 0; *link && count < CACHED_CATALOGS; count++, link = &(*link)->older) {
        /* The catalog holds the same again. */
        bytes += 2 * (flame_tree_stat((*link)->strings, FLAME_STAT_BYTES) +
                      flame_tree_stat((*link)->stacks, FLAME_STAT_BYTES));
        if (bytes > CACHE_BYTES || cache->uses - (*link)->last_use > IDLE_USES)
            break;
    }
    free_from(ctx, link);
}

static flame_status move_to_front(const flame_context *ctx, numbering_cache *cache, int64_t id)
{
    numbering **link = &cache->newest;
    while (*link && (*link)->catalog.id != id)
        link = &(*link)->older;
    numbering *self = *link;
    if (self)
        *link = self->older;
    else
        self = flm_alloc_zeroed(ctx, 1, sizeof *self);
    if (!self)
        return FLAME_ERR_MEMORY;
    self->older = cache->newest;
    self->last_use = ++cache->uses;
    cache->newest = self;
    if (self->stacks)
        return FLAME_OK;
    self->catalog.id = id;
    TRY(flame_tree_new(ctx, NULL, &self->strings, NULL));
    return flame_tree_new(ctx, NULL, &self->stacks, NULL);
}

static flame_status find_string(numbering *self, flame_str text, uint32_t *out)
{
    return flame_tree_intern(self->strings,
                             &(flame_frame){.size = sizeof(flame_frame), .name = text}, out);
}

static flame_status expect_id(uint32_t got, size_t expected)
{
    return got == expected ? FLAME_OK : FLAME_ERR_ARGUMENT;
}

/* FLAME_ERR_ARGUMENT if the catalog has something twice, or a frame that no tree can have. */
static flame_status catch_up(numbering *self)
{
    const catalog *known = &self->catalog;
    uint32_t got;
    for (size_t id = (size_t)flame_tree_stat(self->strings, FLAME_STAT_FRAMES);
         id < known->strings.count; id++) {
        TRY(find_string(self, known->strings.items[id], &got));
        TRY(expect_id(got, id));
    }
    for (size_t id = (size_t)flame_tree_stat(self->stacks, FLAME_STAT_FRAMES);
         id < known->frames.count; id++) {
        flame_frame frame = flm_catalog_frame(known, (uint32_t)id);
        TRY(flame_tree_intern(self->stacks, &frame, &got));
        TRY(expect_id(got, id));
    }
    for (size_t id = (size_t)flame_tree_stat(self->stacks, FLAME_STAT_NODES);
         id < known->nodes.count; id++) {
        catalog_node node = known->nodes.items[id];
        TRY(flame_tree_descend(self->stacks, node.parent, node.frame, &got));
        TRY(expect_id(got, id));
    }
    return FLAME_OK;
}

flame_status flm_numbering_open(database *db, numbering_cache *cache, int64_t id, numbering **out)
{
    TRY(move_to_front(db->ctx, cache, id));
    trim(db->ctx, cache);
    *out = cache->newest;
    TRY(flm_catalog_load(db, &(*out)->catalog));
    flame_status status = catch_up(*out);
    return status == FLAME_ERR_ARGUMENT ? flm_database_damaged(db, "it has an impossible stack")
                                        : status;
}

flame_status flm_number_frame(const flame_context *ctx, numbering *self, const flame_frame *frame,
                              uint32_t *out)
{
    TRY(flame_tree_intern(self->stacks, frame, out));
    if (*out < self->catalog.frames.count)
        return FLAME_OK;
    const flame_str strings[FRAME_STRINGS] = {frame->name, frame->module, frame->file,
                                              frame->build_id};
    catalog_frame stored = {
        .address = frame->address,
        .fields = {frame->line, frame->column, frame->kind, frame->flags, frame->start_line}};
    for (size_t i = 0; i < FRAME_STRINGS; i++) {
        TRY(find_string(self, strings[i], &stored.strings[i]));
        if (stored.strings[i] == self->catalog.strings.count)
            TRY(flm_catalog_add_string(ctx, &self->catalog, strings[i]));
    }
    return VECTOR_PUSH(ctx, &self->catalog.frames, stored);
}

flame_status flm_number_node(const flame_context *ctx, numbering *self, catalog_node node,
                             uint32_t *out)
{
    TRY(flame_tree_descend(self->stacks, node.parent, node.frame, out));
    return *out < self->catalog.nodes.count ? FLAME_OK
                                            : VECTOR_PUSH(ctx, &self->catalog.nodes, node);
}
