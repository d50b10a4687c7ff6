/* Parts of lib/base that no public call can choose between. */
#include "primitives/scan.h"
#include "primitives/str.h"
#include "primitives/unicode.h"
#include "quantities/decimal.h"
#include "support/support.h"

#include <stdio.h>

START_TEST(every_scanner_finds_the_same_bytes)
{
    uint64_t seed = 1;
    size_t scanners = 0;
    for (scan_fn scan; (scan = flm_scanner(scanners)); scanners++) {
        for (size_t len = 1; len <= SCAN_BYTES; len += len < 200 ? 1 : 77) {
            char *data = malloc(len); /* of the exact size, so that sanitizers see an overrun */
            uint16_t expected[SCAN_ROOM];
            size_t count = 0;
            for (size_t at = 0; at < len; at++) {
                data[at] = (char)(';' + test_random(&seed, 1 + (uint32_t)len % 40) * 7);
                if (data[at] == ';')
                    expected[count++] = (uint16_t)at;
            }
            uint16_t found[SCAN_ROOM];
            ck_assert_uint_eq(scan(data, len, ';', found), count);
            ck_assert(memcmp(found, expected, count * sizeof *found) == 0);
            free(data);
        }
    }
#if defined(__SSE2__) || defined(__aarch64__)
    ck_assert_uint_ge(scanners, 2);
#endif
}
END_TEST

static const char *const numbers[][2] = {
    {"0", "0"},
    {"-0.0", "0"},
    {"+.5", "0.5"},
    {"5.", "5"},
    {"007.2500", "7.25"},
    {"-12e-1", "-1.2"},
    {"1234567e3", "1,234,567,000"},
    {"0e999999999999999999999", "0"},
    {"1e-99999", "0"},
    {"0.0000000005", "0.000000001"},
    {"0.00000000049", "0"},
    {"0.00000000005", "0"},
    {"0.30000000000000004", "0.3"},
    {"9223372036854775807.4", "9,223,372,036,854,775,807"},
    {"12345678901234.5678901234", "12,345,678,901,234.56789"},
    {"100000000000000000000000e-10", "10,000,000,000,000"},
    {"9223372036854775808", "overflow"},
    {"9223372036854775807.5", "overflow"},
    {"1e19", "overflow"},
    {"", "format"},
    {".", "format"},
    {"-", "format"},
    {"1e", "format"},
    {"1 ", "format"},
    {"0x10", "format"},
    {"nan", "format"},
    {"1.2.3", "format"},
};

START_TEST(decimals_parse_exactly)
{
    int64_t value = 0;
    uint32_t decimals = 0;
    flame_status status =
        flame_decimal_parse(numbers[_i][0], strlen(numbers[_i][0]), &value, &decimals);
    number_text text = flm_format_grouped(value, decimals);
    ck_assert_str_eq(status == FLAME_OK             ? text.text
                     : status == FLAME_ERR_OVERFLOW ? "overflow"
                                                    : "format",
                     numbers[_i][1]);
}
END_TEST

START_TEST(fixed_point_rounds_as_printf_does)
{
    uint64_t seed = 2;
    for (int i = 0; i < 100000; i++) {
        double value =
            (double)test_random(&seed, 100000) / (i % 2 ? 200 : 1 + test_random(&seed, 999));
        char expected[48];
        snprintf(expected, sizeof expected, "%.*f", i % 3, value);
        if (strcmp(flm_format_fixed(value, (uint32_t)i % 3).text, expected) != 0)
            ck_abort_msg("%.20f should give %s", value, expected);
    }
    number_text zero = flm_format_fixed(-0.001, 2);
    ck_assert_str_eq(zero.text, "0.00");
}
END_TEST

START_TEST(text_is_measured_and_cut_by_columns)
{
    flame_str text = STR("e\xCC\x81\xE6\x8F\x8F\xF0\x9F\x94\xA5\xFF");
    ck_assert_uint_eq(flm_text_width(text), 6);
    const size_t bytes[] = {0, 3, 3, 6, 6, 10, 11};
    for (size_t columns = 0; columns < COUNT(bytes); columns++)
        ck_assert_uint_eq(flm_text_fit(text, columns).len, bytes[columns]);
    ck_assert(!flm_utf8_is_valid(STR("\xC0\xAF")) && !flm_utf8_is_valid(STR("\xED\xA0\x80")));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_scanner_finds_the_same_bytes);
    tcase_add_loop_test(tests, decimals_parse_exactly, 0, COUNT(numbers));
    tcase_add_test(tests, fixed_point_rounds_as_printf_does);
    tcase_add_test(tests, text_is_measured_and_cut_by_columns);
}
