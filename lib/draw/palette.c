#include "draw/palette.h"

#include "draw/title.h"
#include "primitives/hash.h"

typedef enum { HOT, MEM, IO, RED, GREEN, BLUE, AQUA, YELLOW, PURPLE, ORANGE, GREY } hue;

/* A name picks a point between the two ends, and a little white to add. */
static const struct {
    rgb from, to;
} RANGES[] = {
    [HOT] = {0xe6401e, 0xfadc28},    [MEM] = {0x14c832, 0x14e1c8},
    [IO] = {0x6e78dc, 0xa0b4fa},     [RED] = {0xe64646, 0xff8282},
    [GREEN] = {0x32c832, 0x6ef56e},  [BLUE] = {0x6e73eb, 0x9ba5ff},
    [AQUA] = {0x32aaaa, 0x6edcdc},   [YELLOW] = {0xb9b932, 0xe6e646},
    [PURPLE] = {0xc855c8, 0xf58cf5}, [ORANGE] = {0xd76e00, 0xffa01e},
    [GREY] = {0xaaaaaa, 0xc8c8c8},
};

enum { KERNEL_DIVIDER = 0xc8c8c8, WAKER_DIVIDER = 0xa0a0a0, WHITE = 0xffffff };

/* Frames are classed by what the reader knew, so marks need not be spelt out to count. */
typedef hue (*classify_fn)(const flame_frame *frame);

struct color_scheme {
    classify_fn classify; /* or NULL for a single hue */
    hue hue;
    backdrop backdrop;
};

static bool starts_with_any(flame_str name, const char *const *prefixes)
{
    while (*prefixes && !flm_str_starts(name, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

static hue kernel_or_red(const flame_frame *frame)
{
    return frame->kind == FLAME_KIND_KERNEL ? ORANGE : RED;
}

static hue classify_chain(const flame_frame *frame)
{
    return frame->flags & FLAME_FRAME_WAKER ? AQUA : BLUE;
}

static hue classify_java(const flame_frame *frame)
{
    static const char *const packages[] = {"java/", "javax/", "jdk/", "net/", "org/",
                                           "com/",  "io/",    "sun/", NULL};
    flame_str name = frame->name;
    if (frame->flags & FLAME_FRAME_INLINED)
        return AQUA;
    if (frame->kind == FLAME_KIND_JIT || flm_str_contains(name, ":::") ||
        starts_with_any(flm_str_from(name, flm_str_starts(name, "L")), packages))
        return GREEN;
    return flm_str_contains(name, "::") ? YELLOW : kernel_or_red(frame);
}

static hue classify_js(const flame_frame *frame)
{
    flame_str name = frame->name;
    size_t slash = flm_str_find(name, "/");
    if (flm_str_ends(frame->file, ".js"))
        return GREEN;
    if (frame->kind == FLAME_KIND_JIT)
        return slash != NOT_FOUND ? GREEN : AQUA;
    if (flm_str_contains(name, "::"))
        return YELLOW;
    if (slash != NOT_FOUND && flm_str_contains(flm_str_from(name, slash), ".js"))
        return GREEN;
    if (flm_str_contains(name, ":"))
        return AQUA;
    return flm_str_trim(name).len == 0 ? GREEN : kernel_or_red(frame);
}

static hue classify_perl(const flame_frame *frame)
{
    if (flm_str_contains(frame->name, "::"))
        return YELLOW;
    if (flm_str_contains(frame->name, "Perl") || flm_str_contains(frame->name, ".pl"))
        return GREEN;
    return kernel_or_red(frame);
}

static hue classify_python(const flame_frame *frame)
{
    static const char *const standard[] = {"/python", "\\python", "\\Python", "<built-in",
                                           "<method", "<frozen",  NULL};
    flame_str place = frame->file.len ? frame->file : frame->name;
    if (flm_str_contains(place, "site-packages") || flm_str_contains(place, "dist-packages"))
        return AQUA;
    for (const char *const *sign = standard; *sign; sign++) {
        if (flm_str_contains(place, *sign))
            return YELLOW;
    }
    return kernel_or_red(frame);
}

static hue classify_rust(const flame_frame *frame)
{
    static const char *const crates[] = {"core::", "std::", "alloc::", NULL};
    flame_str name = frame->name;
    name = flm_str_from(name, flm_str_find(name, "`") + 1); /* NOT_FOUND wraps round to 0 */
    if (starts_with_any(flm_str_from(name, flm_str_starts(name, "<")), crates))
        return ORANGE;
    return flm_str_contains(name, "::") ? AQUA : YELLOW;
}

static hue classify_kind(const flame_frame *frame)
{
    if (frame->flags & FLAME_FRAME_WAKER)
        return BLUE;
    if (frame->flags & FLAME_FRAME_INLINED)
        return AQUA;
    switch (frame->kind) {
    case FLAME_KIND_UNKNOWN:
    case FLAME_KIND_NATIVE:
    case FLAME_KIND_KERNEL:
        return kernel_or_red(frame);
    case FLAME_KIND_JIT:
        return GREEN;
    case FLAME_KIND_INTERPRETED:
        return YELLOW;
    default:
        return GREY;
    }
}

static const hue ORIGIN_HUES[ORIGIN_COUNT] = {
    [ORIGIN_PROGRAM] = ORANGE, [ORIGIN_LIBRARY] = YELLOW, [ORIGIN_KERNEL] = BLUE,
    [ORIGIN_PYTHON] = GREEN,   [ORIGIN_JAVA] = AQUA,      [ORIGIN_JAVASCRIPT] = PURPLE,
    [ORIGIN_RUNTIME] = RED,    [ORIGIN_NONE] = GREY,
};

/* In the order of the choices of "colors". */
static const struct color_scheme SCHEMES[] = {
    {.hue = HOT},
    {.hue = MEM, .backdrop = BACKDROP_GREEN},
    {.hue = IO, .backdrop = BACKDROP_BLUE},
    {.hue = AQUA, .backdrop = BACKDROP_BLUE},
    {.classify = classify_chain, .backdrop = BACKDROP_BLUE},
    {.classify = classify_java},
    {.classify = classify_js},
    {.classify = classify_perl},
    {.classify = classify_python},
    {.classify = classify_rust},
    {.hue = RED, .backdrop = BACKDROP_GREY},
    {.hue = GREEN, .backdrop = BACKDROP_GREY},
    {.hue = BLUE, .backdrop = BACKDROP_GREY},
    {.hue = AQUA, .backdrop = BACKDROP_GREY},
    {.hue = YELLOW, .backdrop = BACKDROP_GREY},
    {.hue = PURPLE, .backdrop = BACKDROP_GREY},
    {.hue = ORANGE, .backdrop = BACKDROP_GREY},
};

static color_by choose_color_by(const flame_args *args, const flame_tree *tree)
{
    bool is_chosen = flm_args_given(args, "color-by") || flm_args_given(args, "colors");
    if (!is_chosen && flm_is_of_one_program(tree))
        return COLOR_BY_ORIGIN;
    return (color_by)flame_args_int(args, "color-by");
}

palette flm_palette(const flame_args *args, const flame_tree *tree)
{
    const struct color_scheme *scheme = &SCHEMES[flame_args_int(args, "colors")];
    /* Even "random" must give equal bytes for equal input, so the profile is the seed. */
    bool shuffle = flm_args_bool(args, "random");
    color_by by = choose_color_by(args, tree);
    return (palette){
        .tree = tree,
        .scheme = scheme,
        .backdrop = by == COLOR_BY_ORIGIN ? BACKDROP_GREY : scheme->backdrop,
        .by = by,
        .by_prefix = flm_args_bool(args, "hash"),
        .seed = shuffle ? (uint64_t)flame_tree_total(tree, 0) * 2 + 1 : 0,
    };
}

/* Sixteen bits of a hash, as a number from 0 to 1. */
static double fraction(uint64_t bits)
{
    return (double)(bits & 0xffff) / 0xffff;
}

/* From 0 to 1. Each byte after any "module`" counts a third as much as the one before. */
static double prefix_position(flame_str name)
{
    name = flm_str_from(name, flm_str_find(name, "`") + 1);
    double position = 0, weight = 2.0 / 3;
    for (size_t i = 0; i < flm_min_size(name.len, 4); i++) {
        position += weight * fraction(flm_hash(&name.data[i], 1, 0));
        weight /= 3;
    }
    return position;
}

static rgb shade(const palette *colors, hue range, flame_str name)
{
    if (colors->by_prefix)
        return flm_color_mix(RANGES[range].from, RANGES[range].to, prefix_position(name));
    uint64_t hash = flm_hash(name.data, name.len, colors->seed);
    rgb pure = flm_color_mix(RANGES[range].from, RANGES[range].to, fraction(hash));
    return flm_color_mix(pure, WHITE, 0.12 * fraction(hash >> 16));
}

/* Each module has a place on a wheel of hues, and its functions differ only in lightness. */
static rgb module_color(const palette *colors, const flame_frame *frame)
{
    static const rgb wheel[] = {0xf06e64, 0xf5a03c, 0xe1d241, 0x78cd5a, 0x46c8b4,
                                0x5aaaf0, 0x968cf5, 0xdc7ddc, 0xf06e64};
    flame_str module = frame->module.len ? frame->module : frame->file;
    size_t tick = flm_str_find(frame->name, "`");
    if (module.len == 0 && tick != NOT_FOUND)
        module = flm_str_prefix(frame->name, tick);
    if (module.len == 0)
        return shade(colors, frame->kind == FLAME_KIND_KERNEL ? ORANGE : GREY, frame->name);

    uint64_t hash = flm_hash(module.data, module.len, colors->seed);
    size_t spoke = (size_t)(hash >> 16) % (COUNT_OF(wheel) - 1);
    rgb pure = flm_color_mix(wheel[spoke], wheel[spoke + 1], fraction(hash));
    return flm_color_mix(pure, WHITE,
                         0.2 * fraction(flm_hash(frame->name.data, frame->name.len, 0)));
}

rgb flm_palette_color(const palette *colors, flame_frame_id frame)
{
    flame_frame parts = {.name = STR("all"), .module = STR(""), .file = STR("")};
    if (frame != FLAME_NONE)
        parts = flm_frame(colors->tree, frame);
    parts.name = flm_cut_if_long(parts.name);
    parts.module = flm_cut_if_long(parts.module);
    parts.file = flm_cut_if_long(parts.file);

    if (flm_str_is(parts.name, "-"))
        return KERNEL_DIVIDER;
    if (flm_str_is(parts.name, "--"))
        return WAKER_DIVIDER;
    if (parts.kind == FLAME_KIND_OTHER || parts.kind == FLAME_KIND_LOST)
        return shade(colors, GREY, parts.name);
    if (colors->by == COLOR_BY_MODULE)
        return module_color(colors, &parts);
    if (colors->by == COLOR_BY_ORIGIN)
        return shade(colors, ORIGIN_HUES[flm_origin_of(&parts)], parts.name);

    classify_fn classify = colors->by == COLOR_BY_KIND ? classify_kind : colors->scheme->classify;
    return shade(colors, classify ? classify(&parts) : colors->scheme->hue, parts.name);
}

color_key flm_palette_key(const palette *colors)
{
    color_key key = {0};
    if (colors->by != COLOR_BY_ORIGIN)
        return key;
    bool is_used[ORIGIN_COUNT] = {false};
    for (flame_frame_id id = 0; id < colors->tree->frame_count; id++) {
        flame_frame frame = flm_frame(colors->tree, id);
        is_used[flm_origin_of(&frame)] = true;
    }
    for (code_origin origin = 0; origin < ORIGIN_COUNT; origin++) {
        if (!is_used[origin])
            continue;
        hue range = ORIGIN_HUES[origin];
        key.entries[key.count].title = flm_origin_title(origin);
        key.entries[key.count].color = flm_color_mix(RANGES[range].from, RANGES[range].to, 0.5);
        key.count++;
    }
    return key;
}
