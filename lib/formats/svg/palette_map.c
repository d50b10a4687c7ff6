/* The file of "cp": lines of name->rgb(r,g,b), which keep colours the same from graph to graph. */
#include "formats/svg/graph.h"
#include "io/file.h"

#include <errno.h>
#include <stdio.h>

static bool split_line(flame_str line, flame_str *name, flame_str *value)
{
    size_t tip = flm_str_find_last(line, '>');
    if (tip == NOT_FOUND || !flm_str_ends(flm_str_prefix(line, tip), "-"))
        return false;
    rgb color;
    *name = flm_str_prefix(line, tip - 1);
    *value = flm_str_trim(flm_str_from(line, tip + 1));
    return flm_color_parse(*value, &color);
}

static flame_status load(svg_graph *graph, const char *path, flame_error *err)
{
    flame_error cause = {0};
    flame_status status = flm_name_file_load(flm_tree_ctx(graph->tree), &graph->palette_map, path,
                                             split_line, "name->rgb(r,g,b)", &cause);
    if (status == FLAME_OK || cause.os_error == ENOENT)
        return FLAME_OK;
    *err = cause;
    return status;
}

rgb flm_svg_frame_color(const svg_graph *graph, flame_frame_id frame)
{
    flame_str kept = flm_name_file_find(&graph->palette_map, flm_svg_name(graph, frame));
    rgb color;
    return kept.data && flm_color_parse(kept, &color) ? color
                                                      : flm_palette_color(&graph->colors, frame);
}

static flame_status add_new_names(svg_graph *graph)
{
    const flame_context *ctx = flm_tree_ctx(graph->tree);
    for (size_t index = 0; index < graph->view->count; index++) {
        flame_frame_id frame = flm_view_row(graph->view, index).frame;
        flame_str name = flm_svg_name(graph, frame);
        bool fits_a_line = !flm_str_contains(name, "\n") && !flm_str_contains(name, "\r");
        if (!fits_a_line || flm_name_file_find(&graph->palette_map, name).data)
            continue;
        unsigned color = flm_palette_color(&graph->colors, frame);
        char text[sizeof "rgb(255,255,255)"];
        snprintf(text, sizeof text, "rgb(%u,%u,%u)", color >> 16 & 255, color >> 8 & 255,
                 color & 255);
        TRY(flm_name_file_add(ctx, &graph->palette_map, (name_entry){name, flm_str(text)}));
    }
    return flm_name_file_sort(ctx, &graph->palette_map);
}

static flame_status write_entries(const name_file *map, output_file *file)
{
    flame_output *out = NULL;
    TRY(flm_output_open(file->ctx, flm_file_write, file, &out));
    for (size_t rank = 0; rank < map->order.count; rank++) {
        name_entry entry = flm_name_file_at(map, rank);
        flm_put(out, entry.name);
        flm_put_text(out, "->");
        flm_put(out, entry.value);
        flm_put_char(out, '\n');
    }
    return flm_output_close(out, FLAME_OK);
}

flame_status flm_svg_update_palette_map(svg_graph *graph, const char *path, flame_error *err)
{
    TRY(load(graph, path, err));
    size_t known = graph->palette_map.order.count;
    TRY(add_new_names(graph));
    if (graph->palette_map.order.count == known)
        return FLAME_OK;

    output_file file;
    flame_status status = flm_file_open(&file, flm_tree_ctx(graph->tree), path, err);
    if (status == FLAME_OK)
        status = write_entries(&graph->palette_map, &file);
    return flm_file_close(&file, status, err);
}
