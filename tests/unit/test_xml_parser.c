/* How the companion treats XML itself: odd files, entities, limits and the host's libxml2. */
#include "support/xml_support.h"

#include <libxml/globals.h>
#include <libxml/parser.h>
#include <stdio.h>
#include <unistd.h>

#define FRAME(name) "<g><title>" name " (1 samples, 100%)</title><rect width='9' height='9'/></g>"
#define GRAPH(name) "<svg>" FRAME(name) "</svg>"

static char *repeated(const char *start, const char *middle, size_t times, const char *end)
{
    char *text = NULL;
    size_t len = 0;
    FILE *stream = open_memstream(&text, &len);
    ck_assert_ptr_nonnull(stream);
    fputs(start, stream);
    for (size_t i = 0; i < times; i++)
        fputs(middle, stream);
    fputs(end, stream);
    ck_assert_int_eq(fclose(stream), 0);
    return text;
}

START_TEST(a_prompt_may_stand_above_and_below)
{
    assert_xml_reads_as("$ cat <cpu.svg\r\n\r\n  <?xml version='1.0'?>" GRAPH("f"), "f 1\n", NULL);
    assert_xml_reads_as(GRAPH("f") "\n$ exit\n", "f 1\n", "expected nothing after </svg>");
    assert_xml_refused("$ cat cpu.svg\n<svg>\n<g></svg>", NULL, FLAME_ERR_FORMAT,
                       ":3: not well-formed XML");
}
END_TEST

START_TEST(folded_text_that_looks_like_markup_stays_folded)
{
    assert_xml_reads_as("<svg>;paint 3\n", "<svg>;paint 3\n", NULL);
}
END_TEST

START_TEST(names_need_not_be_utf8)
{
    assert_xml_reads_as(GRAPH("caf\xE9"), "caf\xC3\xA9 1\n", NULL);
    assert_xml_reads_as(GRAPH("a\x1B-b"), "a -b 1\n", "control characters");
    assert_xml_reads_as("<?xml version='1.0' encoding='UTF-16'?>" GRAPH("f"), "f 1\n", NULL);
    assert_xml_reads_as("<?xml version='1.0' encoding='ISO-8859-1'?>" GRAPH("\xC3\xA9"),
                        "\xC3\x83\xC2\xA9 1\n", NULL);
}
END_TEST

START_TEST(characters_may_straddle_the_parsers_reads)
{
    char *text = repeated("<svg><g><title>", "\xE2\x82\xAC", 9000,
                          " (1 samples, 100%)</title><rect height='9'/></g></svg>");
    char *folded = repeated("", "\xE2\x82\xAC", 9000, " 1\n");
    assert_xml_reads_as(text, folded, NULL);
    free(text);
    free(folded);
}
END_TEST

START_TEST(entities_expand_only_to_a_little_plain_text)
{
    assert_xml_reads_as("<!DOCTYPE svg [<!ENTITY m 'main'>]>" GRAPH("&m;.&m;"), "main.main 1\n",
                        NULL);
    assert_xml_refused("<!DOCTYPE svg [<!ENTITY a 'ha'><!ENTITY b '&a;&a;'>]>" GRAPH("&b;"), NULL,
                       FLAME_ERR_LIMIT, "entity expansion");

    char *start = repeated("<!DOCTYPE svg [<!ENTITY a '", "ha", 5000, "'>]><svg><g id='");
    char *in_attribute = repeated(start, "&a;", 5000, "'/></svg>");
    char *in_text = repeated(start, "'/>&a;<g id='", 5000, "'/></svg>");
    assert_xml_refused(in_attribute, NULL, FLAME_ERR_LIMIT, "entity expansion");
    assert_xml_refused(in_text, NULL, FLAME_ERR_LIMIT, "entity expansion");
    free(start);
    free(in_attribute);
    free(in_text);
}
END_TEST

static int loads;

static xmlParserInput *count_load(const char *url, const char *id, xmlParserCtxt *parser)
{
    (void)url, (void)id, (void)parser;
    loads++;
    return NULL;
}

START_TEST(nothing_outside_the_file_is_loaded)
{
    xmlSetExternalEntityLoader(count_load);
    assert_xml_reads_as("<!DOCTYPE svg SYSTEM 'absent.dtd'>" GRAPH("f"), "f 1\n", NULL);
    assert_xml_refused("<!DOCTYPE svg SYSTEM 'absent.dtd'>" GRAPH("&x;"), NULL, FLAME_ERR_FORMAT,
                       "'x' not defined");
    assert_xml_refused("<!DOCTYPE svg [<!ENTITY x SYSTEM 'absent.txt'>]>" GRAPH("&x;"), NULL,
                       FLAME_ERR_FORMAT, "never loaded");
    assert_xml_refused("<!DOCTYPE svg [<!ENTITY % x SYSTEM 'absent.dtd'> %x;]>" GRAPH("f"), NULL,
                       FLAME_ERR_FORMAT, "never loaded");
    ck_assert_int_eq(loads, 0);
    ck_assert(xmlGetExternalEntityLoader() == count_load);
}
END_TEST

static void read_broken_files(void)
{
    assert_xml_refused("<svg><g></svg>", NULL, FLAME_ERR_FORMAT, "not well-formed");
    assert_xml_refused("<svg><g><rect x='1", NULL, FLAME_ERR_FORMAT, "cut short");
    assert_xml_refused("<?xml version='1.0' encoding='EUC-JP'?>" GRAPH("\xFF\xFF"), NULL,
                       FLAME_ERR_FORMAT, "XML");
    assert_xml_reads_as("<svg><un:declared/>" FRAME("f") "</svg>", "f 1\n", NULL);
}

START_TEST(nothing_is_printed)
{
    FILE *capture = tmpfile();
    ck_assert_ptr_nonnull(capture);
    int saved = dup(STDERR_FILENO);
    ck_assert_int_ge(dup2(fileno(capture), STDERR_FILENO), 0);
    read_broken_files();
    ck_assert_int_ge(dup2(saved, STDERR_FILENO), 0);
    ck_assert_int_eq(lseek(fileno(capture), 0, SEEK_END), 0);
    close(saved);
    fclose(capture);
}
END_TEST

#if LIBXML_VERSION >= 21200
static void count_error(void *count, const xmlError *error)
#else
static void count_error(void *count, xmlError *error)
#endif
{
    *(int *)count += error != NULL;
}

START_TEST(the_hosts_error_handler_is_kept_and_not_called)
{
    int errors = 0;
    xmlSetStructuredErrorFunc(&errors, count_error);
    read_broken_files();
    ck_assert_int_eq(errors, 0);
    ck_assert_ptr_null(xmlReadMemory("<a", 2, NULL, NULL, 0));
    ck_assert_int_gt(errors, 0);
    xmlSetStructuredErrorFunc(NULL, NULL);
}
END_TEST

START_TEST(limits_are_named)
{
    char *nested = repeated("<svg>", "<g>", 200000, "");
    char *endless = repeated("<svg><g id='", "0123456789", 100000, "");
    char *wide = repeated("<svg>", FRAME("f"), 20000, "</svg>");
    assert_xml_refused(nested, NULL, FLAME_ERR_LIMIT, "`max-depth`");
    assert_xml_refused(endless, FLAME_OPTS("max-line", "256K"), FLAME_ERR_LIMIT, "`max-line`");
    assert_xml_refused(wide, FLAME_OPTS("max-input", "1M"), FLAME_ERR_LIMIT, "`max-input`");
    free(nested);
    free(endless);
    free(wide);
}
END_TEST

START_TEST(a_program_without_the_companion_is_told_what_to_link)
{
    assert_refused("<svg xmlns='http://www.w3.org/2000/svg'>" FRAME("f") "</svg>", NULL, NULL,
                   FLAME_ERR_FORMAT, "flame_xml_register");
    ck_assert_int_eq(flame_xml_register(NULL, NULL), FLAME_ERR_ARGUMENT);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_prompt_may_stand_above_and_below);
    tcase_add_test(tests, folded_text_that_looks_like_markup_stays_folded);
    tcase_add_test(tests, names_need_not_be_utf8);
    tcase_add_test(tests, characters_may_straddle_the_parsers_reads);
    tcase_add_test(tests, entities_expand_only_to_a_little_plain_text);
    tcase_add_test(tests, nothing_outside_the_file_is_loaded);
    tcase_add_test(tests, nothing_is_printed);
    tcase_add_test(tests, the_hosts_error_handler_is_kept_and_not_called);
    tcase_add_test(tests, limits_are_named);
    tcase_add_test(tests, a_program_without_the_companion_is_told_what_to_link);
}
