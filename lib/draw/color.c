#include "draw/color.h"

#include <math.h>

enum { UNCHANGED = 0xdcdcdc, GREW = 0xf2542d, SHRANK = 0x3d8bf2 };

/* A change is at full strength once it is this much of the profile, and this much of its frame. */
static const double FULL_SHARE_OF_WHOLE = 0.03;
static const double FULL_SHARE_OF_FRAME = 0.25;
static const double TRIVIAL_STRENGTH = 0.15;

static bool parse_hex(flame_str digits, rgb *out)
{
    *out = 0;
    for (size_t i = 0; i < digits.len; i++) {
        char digit = digits.data[i];
        if (!flm_is_hex(digit))
            return false;
        *out = *out << 4 | flm_hex_digit(digit);
    }
    return digits.len == 6;
}

static bool parse_channels(flame_str list, rgb *out)
{
    size_t count = 0;
    *out = 0;
    for (flame_str part; flm_str_split(&list, ',', &part); count++) {
        decimal channel;
        if (flm_decimal_parse(flm_str_trim(part), &channel) != FLAME_OK || channel.decimals ||
            channel.value < 0 || channel.value > 255)
            return false;
        *out = *out << 8 | (rgb)channel.value;
    }
    return count == 3;
}

bool flm_color_parse(flame_str text, rgb *out)
{
    if (flm_str_starts(text, "#"))
        return parse_hex(flm_str_from(text, 1), out);
    if (flm_str_starts(text, "rgb(") && flm_str_ends(text, ")"))
        return parse_channels(flm_str_from(flm_str_prefix(text, text.len - 1), 4), out);
    return false;
}

void flm_put_color(flame_output *out, rgb color)
{
    char text[7] = "#";
    for (size_t i = 6; i > 0; i--, color >>= 4)
        text[i] = "0123456789abcdef"[color & 15];
    flm_put(out, (flame_str){text, sizeof text});
}

rgb flm_color_mix(rgb from, rgb to, double part)
{
    rgb mixed = 0;
    for (unsigned shift = 0; shift < 24; shift += 8) {
        double start = from >> shift & 255, end = to >> shift & 255;
        mixed |= (rgb)(start + (end - start) * part + 0.5) << shift;
    }
    return mixed;
}

/* sRGB's curve, as a polynomial that gives the same bits with every C library. */
static double linear_light(rgb channel)
{
    double level = (channel & 255) / 255.0;
    return level * (level * (level * 0.305306 + 0.682171) + 0.012523);
}

bool flm_color_is_dark(rgb fill)
{
    double luminance = 0.2126 * linear_light(fill >> 16) + 0.7152 * linear_light(fill >> 8) +
                       0.0722 * linear_light(fill);
    return luminance < 0.179; /* where WCAG's contrast with black and with white are equal */
}

double flm_diff_strength(double change, double size, double whole)
{
    if (size <= 0 || whole <= 0)
        return 0;
    double of_whole = fmin(1, fabs(change) / whole / FULL_SHARE_OF_WHOLE);
    double of_frame = fmin(1, fabs(change) / size / FULL_SHARE_OF_FRAME);
    double strength = sqrt(of_whole * of_frame);
    return strength < TRIVIAL_STRENGTH ? 0 : copysign(strength, change);
}

rgb flm_diff_color(double strength)
{
    return flm_color_mix(UNCHANGED, strength < 0 ? SHRANK : GREW, fabs(strength));
}
