#include "svg_geometry.h"

#include <math.h>

static void skip_separators(flame_str *text)
{
    flm_text_skip_spaces(text);
    flm_take_prefix(text, ",");
    flm_text_skip_spaces(text);
}

static double take_sign(flame_str *text)
{
    return flm_take_prefix(text, "+") || !flm_take_prefix(text, "-") ? 1 : -1;
}

/* Appends the digits to `*value`, and returns how many there were. */
static size_t take_digits(flame_str *text, double *value)
{
    size_t count = 0;
    for (; count < text->len && flm_is_digit(text->data[count]); count++)
        *value = *value * 10 + (text->data[count] - '0');
    flm_text_skip(text, count);
    return count;
}

/* Numbers need no separator, as in ".5.5" or "1-2", so this is not a job for flame_decimal_parse.
 */
static bool take_number(flame_str *text, double *out)
{
    flame_str rest = *text;
    skip_separators(&rest);
    double sign = take_sign(&rest);
    double digits = 0;
    size_t whole = take_digits(&rest, &digits);
    size_t decimals = flm_take_prefix(&rest, ".") ? take_digits(&rest, &digits) : 0;
    if (whole + decimals == 0)
        return false;

    *text = rest;
    double exponent = 0;
    if (flm_take_prefix(&rest, "e") || flm_take_prefix(&rest, "E")) {
        double exponent_sign = take_sign(&rest);
        if (take_digits(&rest, &exponent))
            *text = rest;
        exponent *= exponent_sign;
    }
    *out = sign * digits / pow(10, (double)decimals - exponent);
    return isfinite(*out);
}

double flm_svg_length(flame_str text, double whole, double fallback)
{
    double value = 0;
    if (!text.len || !take_number(&text, &value))
        return fallback;
    return flm_take_prefix(&text, "%") ? value * whole / 100 : value;
}

svg_matrix flm_svg_multiply(svg_matrix outer, svg_matrix inner)
{
    return (svg_matrix){
        .a = outer.a * inner.a + outer.c * inner.b,
        .b = outer.b * inner.a + outer.d * inner.b,
        .c = outer.a * inner.c + outer.c * inner.d,
        .d = outer.b * inner.c + outer.d * inner.d,
        .e = outer.a * inner.e + outer.c * inner.f + outer.e,
        .f = outer.b * inner.e + outer.d * inner.f + outer.f,
    };
}

svg_matrix flm_svg_invert(svg_matrix m)
{
    double area = m.a * m.d - m.b * m.c;
    if (!isnormal(area))
        return SVG_IDENTITY;
    svg_matrix turn = {m.d / area, -m.b / area, -m.c / area, m.a / area, 0, 0};
    return flm_svg_multiply(turn, (svg_matrix){1, 0, 0, 1, -m.e, -m.f});
}

static svg_matrix rotation(double degrees, double x, double y)
{
    double sine = sin(degrees * M_PI / 180);
    double cosine = cos(degrees * M_PI / 180);
    return flm_svg_multiply((svg_matrix){cosine, sine, -sine, cosine, x, y},
                            (svg_matrix){1, 0, 0, 1, -x, -y});
}

static svg_matrix transform_step(flame_str name, const double *v, size_t count)
{
    if (flm_str_is(name, "matrix"))
        return (svg_matrix){v[0], v[1], v[2], v[3], v[4], v[5]};
    if (flm_str_is(name, "translate"))
        return (svg_matrix){1, 0, 0, 1, v[0], v[1]};
    if (flm_str_is(name, "scale"))
        return (svg_matrix){.a = v[0], .d = count > 1 ? v[1] : v[0]};
    return flm_str_is(name, "rotate") ? rotation(v[0], v[1], v[2]) : SVG_IDENTITY;
}

svg_matrix flm_svg_transform(flame_str text)
{
    enum { MAX_ARGUMENTS = 6 };
    svg_matrix product = SVG_IDENTITY;
    while (text.len) {
        skip_separators(&text);
        const char *name = text.data;
        if (!flm_text_take_through(&text, "("))
            break;
        flame_str function = flm_text_trim(flm_text_between(name, text.data - 1));
        double values[MAX_ARGUMENTS] = {0};
        size_t count = 0;
        while (count < MAX_ARGUMENTS && take_number(&text, &values[count]))
            count++;
        if (!flm_text_take_through(&text, ")"))
            break;
        product = flm_svg_multiply(product, transform_step(function, values, count));
    }
    return product;
}

static const svg_box nothing = {INFINITY, -INFINITY, INFINITY, -INFINITY};

static void enclose(svg_box *box, double x, double y)
{
    *box =
        (svg_box){fmin(box->left, x), fmax(box->right, x), fmin(box->top, y), fmax(box->bottom, y)};
}

svg_box flm_svg_map_box(svg_matrix m, svg_box box)
{
    svg_box bounds = nothing;
    for (unsigned corner = 0; corner < 4; corner++) {
        double x = corner & 1 ? box.right : box.left;
        double y = corner & 2 ? box.bottom : box.top;
        enclose(&bounds, m.a * x + m.c * y + m.e, m.b * x + m.d * y + m.f);
    }
    return bounds;
}

/* A command in lower case counts from where the pen is. */
static bool take_coordinate(flame_str *path, char command, double *pen)
{
    double value = 0;
    if (!take_number(path, &value))
        return false;
    *pen = command >= 'a' ? *pen + value : value;
    return true;
}

bool flm_svg_path_box(flame_str path, svg_box *out)
{
    double x = 0;
    double y = 0;
    *out = nothing;
    for (flm_text_skip_spaces(&path); path.len; flm_text_skip_spaces(&path)) {
        char command = path.data[0];
        flm_text_skip(&path, 1);
        if (!strchr("MmHhVvZz", command) ||
            (strchr("MmHh", command) && !take_coordinate(&path, command, &x)) ||
            (strchr("MmVv", command) && !take_coordinate(&path, command, &y)))
            return false;
        enclose(out, x, y);
    }
    return out->top < out->bottom;
}
