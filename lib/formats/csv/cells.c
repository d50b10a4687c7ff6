#include "formats/csv/cells.h"

#include "primitives/str.h"
#include "quantities/decimal.h"

enum { SHARE_PLACES = 6 };

void flm_csv_plain(csv_writer *to, const char *text)
{
    if (to->is_in_row)
        flame_output_write(to->out, ",", 1);
    to->is_in_row = true;
    flame_output_write(to->out, text, strlen(text));
}

static bool looks_like_formula(flame_str text)
{
    text = flm_str_trim_left(text);
    return text.len && text.data[0] && strchr("=+-@", text.data[0]);
}

/* Always in quotes, since some spreadsheets also part cells at semicolons. */
void flm_csv_text(csv_writer *to, flame_str text)
{
    flm_csv_plain(to, looks_like_formula(text) ? "\"'" : "\"");
    while (text.len) {
        const char *quote = memchr(text.data, '"', text.len);
        size_t len = quote ? (size_t)(quote - text.data) + 1 : text.len;
        flame_output_escaped(to->out, FLAME_ESCAPE_TERMINAL, text.data, len);
        if (quote)
            flame_output_write(to->out, "\"", 1);
        text = flm_str_from(text, len);
    }
    flame_output_write(to->out, "\"", 1);
}

void flm_csv_weight(csv_writer *to, int64_t weight, uint32_t decimals)
{
    flm_csv_plain(to, flm_format_decimal(weight, decimals).text);
}

void flm_csv_share(csv_writer *to, double part, double whole)
{
    number_text share =
        whole != 0 ? flm_format_fixed(part / whole, SHARE_PLACES) : (number_text){0};
    flm_csv_plain(to, share.text);
}

void flm_csv_end_row(csv_writer *to)
{
    flame_output_write(to->out, "\n", 1);
    to->is_in_row = false;
}
