/* One HTML file that holds the whole tree, and the viewer that draws it. */
#include "check/check.h"
#include "codec/base64.h"
#include "draw/palette.h"
#include "draw/source.h"
#include "draw/title.h"
#include "formats/html/payload.h"
#include "plugin/inferred.h"
#include "view/chart.h"

extern const flame_str flm_html_viewer_page_html;
extern const flame_str flm_html_loader_main_js, flm_html_loader_main_js_sha256;
extern const flame_str flm_html_viewer_main_js, flm_html_viewer_main_js_sha256;
extern const flame_str flm_html_plain_viewer_main_js, flm_html_plain_viewer_main_js_sha256;
extern const flame_str flm_html_viewer_base_css, flm_html_viewer_base_css_sha256;
extern const flame_str flm_html_viewer_bars_css, flm_html_viewer_views_css,
    flm_html_viewer_panels_css;

/* In the template, {{name}} stands for the text and {{#name}} for the policy that allows it. */
static const struct {
    const char *name;
    const flame_str *text, *digest;
} assets[] = {
    {"loader", &flm_html_loader_main_js, &flm_html_loader_main_js_sha256},
    {"base.css", &flm_html_viewer_base_css, &flm_html_viewer_base_css_sha256},
};

/* On a large payload, higher levels take much longer to save a few percent. */
enum { VIEWER_DEFLATE_LEVEL = 5, PAYLOAD_DEFLATE_LEVEL = 1 };

static const flame_option options[] = {
    STRING_OPTION("title", NULL,
                  "The title (default: the profile's, its program, or the kind of graph)"),
    STRING_OPTION("subtitle", NULL, "A second line under the title"),
    STRING_OPTION("countname", NULL, "The word after each weight (default: the metric's unit)"),
    BOOL_OPTION("inverted", "Draw an icicle graph, with the root at the top"),
    BOOL_OPTION("flamechart", "Draw calls in the order of time, from left to right"),
    STRING_OPTION("fragment", NULL, "Open as a link with this after its # would"),
    BOOL_OPTION("source", "Embed the source code around lines that have weight"),
    SOURCE_PATH_OPTION,
    INT_OPTION("exact-times", "500000", "0..",
               "Most samples whose times stay exact; past that they are rounded. 0 is no limit"),
    THEME_OPTION("auto"),
    PALETTE_OPTIONS,
    METRIC_OPTION,
    SORT_OPTION,
    NORMALIZE_OPTION,
    WIDTH_FROM_OPTION,
    DIFF_COLOR_OPTIONS,
    RUN_TEST_OPTIONS,
};

typedef struct html_page {
    html_payload payload;
    title_text recording;
    const flame_args *args;
    flame_output *out;
    flame_error *err;
} html_page;

static const char *page_title(const html_page *page)
{
    const flame_tree *tree = page->payload.tree;
    const char *title = flm_args_text(page->args, "title");
    if (!title)
        title = flm_tree_get_meta(tree, "title");
    if (title)
        return title;
    if (*page->recording.text)
        return page->recording.text;
    if (flm_args_bool(page->args, "flamechart"))
        return "Flame Chart";
    bool is_diff = tree->metric_count && flm_tree_baseline(tree, 0) != FLAME_NONE;
    return is_diff ? "Differential Flame Graph" : "Flame Graph";
}

static flame_status write_viewer(const html_page *page, flame_output *out)
{
    bool has_samples = flm_payload_has_samples(&page->payload);
    flm_put(out, has_samples ? flm_html_viewer_main_js : flm_html_plain_viewer_main_js);
    return FLAME_OK;
}

static flame_str viewer_digest(const html_page *page)
{
    bool has_samples = flm_payload_has_samples(&page->payload);
    return has_samples ? flm_html_viewer_main_js_sha256 : flm_html_plain_viewer_main_js_sha256;
}

/* All but those that a message of failure needs. */
static flame_status write_styles(const html_page *page, flame_output *out)
{
    (void)page;
    flm_put(out, flm_html_viewer_bars_css);
    flm_put(out, flm_html_viewer_views_css);
    flm_put(out, flm_html_viewer_panels_css);
    return FLAME_OK;
}

static flame_status write_payload(const html_page *page, flame_output *out)
{
    flm_payload_put_profile(&page->payload, out);
    return flm_payload_put_display(&page->payload, page->args, out, page->err);
}

static flame_status write_samples(const html_page *page, flame_output *out)
{
    return flm_payload_put_samples(&page->payload, page->args, out);
}

/* Puts what `write` writes into the page, gzipped and in base64. */
static flame_status put_packed(const html_page *page, int level,
                               flame_status (*write)(const html_page *page, flame_output *out))
{
    base64_writer encoder = {.out = page->out};
    flame_output *binary;
    TRY(flm_output_open(page->out->ctx, flm_base64_write, &encoder, &binary));
    flame_status status =
        FLAME_WITH_ZLIB ? flm_output_compress(binary, level, page->err) : FLAME_OK;
    if (status == FLAME_OK)
        status = write(page, binary);
    TRY(flm_output_close(binary, status));
    flm_base64_finish(&encoder);
    return FLAME_OK;
}

static flame_status fill_slot(const html_page *page, flame_str slot)
{
    if (flm_str_is(slot, "viewer"))
        return put_packed(page, VIEWER_DEFLATE_LEVEL, write_viewer);
    if (flm_str_is(slot, "styles"))
        return put_packed(page, VIEWER_DEFLATE_LEVEL, write_styles);
    if (flm_str_is(slot, "payload"))
        return put_packed(page, PAYLOAD_DEFLATE_LEVEL, write_payload);
    if (flm_str_is(slot, "samples") && flm_payload_has_samples(&page->payload)) {
        flm_put_text(page->out,
                     "\n  <script type=\"application/octet-stream\" id=\"flame-samples\">");
        TRY(put_packed(page, PAYLOAD_DEFLATE_LEVEL, write_samples));
        flm_put_text(page->out, "</script>");
    }
    if (flm_str_is(slot, "title")) {
        flm_put_escaped(page->out, FLAME_ESCAPE_XML, flm_str(page_title(page)));
        flm_put_text(page->out, flm_title_ending(page->payload.tree, page_title(page)));
    }
    if (flm_str_is(slot, "#viewer"))
        flm_put_format(page->out, "'sha256-%s'", viewer_digest(page).data);
    if (flm_str_is(slot, "theme"))
        flm_put_text(page->out, flm_args_text(page->args, "theme"));
    for (size_t i = 0; i < COUNT_OF(assets); i++) {
        if (flm_str_is(slot, assets[i].name))
            flm_put(page->out, *assets[i].text);
        if (slot.data[0] == '#' && flm_str_is(flm_str_from(slot, 1), assets[i].name))
            flm_put_format(page->out, "'sha256-%s'", assets[i].digest->data);
    }
    return FLAME_OK;
}

/* Copies the template, in which each {{slot}} stands for something else. */
static flame_status put_page(const html_page *page)
{
    flame_str rest = flm_html_viewer_page_html;
    for (size_t open; (open = flm_str_find(rest, "{{")) != NOT_FOUND;) {
        flm_put(page->out, flm_str_prefix(rest, open));
        rest = flm_str_from(rest, open + 2);
        size_t close = flm_str_find(rest, "}}");
        TRY(fill_slot(page, flm_str_prefix(rest, close)));
        rest = flm_str_from(rest, close + 2);
    }
    flm_put(page->out, rest);
    flm_put_char(page->out, '\n');
    return page->out->status;
}

static flame_status emit_html(void *user, const flame_args *args, const flame_tree *tree,
                              flame_output *out, flame_error *err)
{
    (void)user;
    if (flm_args_bool(args, "flamechart"))
        TRY(flm_require_time(tree, err));
    html_page page = {.recording = flm_recording_title(tree), .args = args, .out = out, .err = err};
    flame_status status = flm_payload_init(&page.payload, tree, flm_view_request(args), err);
    if (status == FLAME_OK)
        status = put_page(&page);
    flm_payload_free(&page.payload);
    return status;
}

static flame_status prepare(void *user, const flame_context *ctx, const flame_args *args,
                            uint64_t *needs, flame_error *err)
{
    *needs |= flm_args_bool(args, "flamechart") ? FLAME_NEEDS_TIME_ORDER : 0;
    *needs |= flm_args_bool(args, "source") ? FLAME_NEEDS_LINES : 0;
    return flm_prepare_sort(user, ctx, args, needs, err);
}

const flame_plugin flm_emit_html = {
    PLUGIN(FLAME_EMITTER, "html", "An interactive viewer in one file that holds the whole profile"),
    WITH_OPTIONS(options),
    .suffixes = "html|htm",
    .emit = emit_html,
    .prepare = prepare,
    .needs = FLAME_NEEDS_LABELS | FLAME_NEEDS_TIMES,
};
