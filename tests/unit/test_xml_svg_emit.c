/* The SVG emitter. Every picture is parsed by libxml2, and asked about with XPath. */
#include "support/support.h"

#include <libxml/parser.h>
#include <libxml/xpath.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define PROFILE "main 10\nmain;parse 20\nmain;parse;lex 15\nmain;render 1205\n"
#define CHANGED "main;old 300 0\nmain;new 0 400\nmain;slow 100 300\nmain;same 5000 5001\n"
#define FRAME(name) "//*[@id='frames']/*[starts-with(*[1], '" name " (')]"
#define TOOLTIP(name) FRAME(name) "/*[1]"
#define BOX(name) FRAME(name) "/*[2]"
#define LABEL(name) FRAME(name) "/*[3]"
#define ALL_FRAMES "//*[@id='frames']/*"

static xmlDoc *picture; /* the last one drawn */
static char answer[2048];
static char scratch_path[64];

static void draw_tree(const flame_tree *tree, flame_opts opts)
{
    size_t len = 0;
    char *text = test_emit(tree, "svg", opts, &len);
    xmlFreeDoc(picture);
    picture = xmlReadMemory(text, (int)len, "graph.svg", NULL, XML_PARSE_NONET);
    ck_assert_ptr_nonnull(picture);
    flame_buffer_free(text);
}

static void draw(const char *folded, flame_opts opts)
{
    flame_tree *tree = test_tree(NULL, folded);
    draw_tree(tree, opts);
    flame_tree_free(tree);
}

static const char *ask(const char *expression)
{
    xmlXPathContext *context = xmlXPathNewContext(picture);
    xmlXPathObject *result = xmlXPathEval((const xmlChar *)expression, context);
    ck_assert_ptr_nonnull(result);
    xmlChar *text = xmlXPathCastToString(result);
    snprintf(answer, sizeof answer, "%s", (const char *)text);
    xmlFree(text);
    xmlXPathFreeObject(result);
    xmlXPathFreeContext(context);
    return answer;
}

#define assert_says(expression, expected) ck_assert_str_eq(ask(expression), expected)
#define assert_box(name, expected)                                                                 \
    assert_says("concat(" BOX(name) "/@x, ' ', " BOX(name) "/@y, ' ', " BOX(name) "/@width)",      \
                expected)

static void assert_option_refused(flame_opts opts, flame_status status, const char *words)
{
    flame_tree *tree = test_tree(NULL, PROFILE);
    flame_error err;
    char *text = NULL;
    ck_assert_int_eq(flame_emit_buffer(tree, "svg", opts, &text, NULL, &err), status);
    assert_contains(err.message, words);
    flame_tree_free(tree);
}

static const char *scratch_file(const char *content)
{
    FILE *file = fopen(scratch_path, "w");
    ck_assert_ptr_nonnull(file);
    fputs(content, file);
    fclose(file);
    return scratch_path;
}

static void set_up(void)
{
    snprintf(scratch_path, sizeof scratch_path, "/tmp/flame-svg-XXXXXX");
    close(mkstemp(scratch_path));
}

static void tear_down(void)
{
    unlink(scratch_path);
    xmlFreeDoc(picture);
    picture = NULL;
}

START_TEST(the_default_is_the_classic_layout)
{
    draw(PROFILE, NULL);
    assert_says("concat(/*/@width, ' ', /*/@height, ' ', //*[@id='title'])",
                "1200 134 Flame Graph");
    assert_says(TOOLTIP("all"), "all (1,250 samples, 100%)");
    assert_says(TOOLTIP("render"), "render (1,205 samples, 96.40%)");
    assert_box("all", "10 85 1180");
    assert_box("parse", "19.4 53 33.1");
    assert_says(LABEL("parse"), "pa..");
    assert_says(LABEL("lex"), "");
    assert_says(FRAME("parse") "/@data-f", "2 10 35 20");
    assert_says("count(//*[@id='omitted'])", "0");
}
END_TEST

START_TEST(options_shape_the_layout)
{
    draw(PROFILE, FLAME_OPTS("inverted", "1", "width", "520", "height", "20", "subtitle", "x"));
    assert_says("//*[@id='title']", "Icicle Graph");
    assert_box("parse", "14 100 14");
    draw(PROFILE, FLAME_OPTS("total", "2500", "factor", "2", "countname", "us"));
    assert_says(TOOLTIP("all"), "all (5,000 us, 100%)");
    assert_says(TOOLTIP("main"), "main (2,500 us, 50.00%)");
    assert_says(FRAME("main") "/@data-f", "1 0 1250 10");
    assert_box("main", "10 69 590");
    draw(PROFILE, FLAME_OPTS("reverse", "1"));
    assert_box("lex", "10 69 14.2");
    draw(PROFILE, FLAME_OPTS("sort", "weight", "fluid", "1", "no-script", "1"));
    assert_box("render", "0.833% 53 94.794%");
    assert_says("count(//*[local-name()='script' or @id='search'])", "0");
}
END_TEST

START_TEST(a_total_below_the_sum_is_said_to_be_ignored)
{
    draw(PROFILE, FLAME_OPTS("total", "1249"));
    assert_says("normalize-space(//*[@id='omitted'])",
                "The stated total is below the sum, and was ignored.");
    assert_says(TOOLTIP("all"), "all (1,250 samples, 100%)");
    draw("main 0.29\n", FLAME_OPTS("total", "0.29"));
    assert_says("count(//*[@id='omitted'])", "0");
}
END_TEST

START_TEST(frames_that_are_left_out_are_counted)
{
    draw(PROFILE, FLAME_OPTS("minwidth", "3%"));
    assert_says("normalize-space(//*[@id='omitted'])", "2 narrow frames were left out.");
    draw(PROFILE, FLAME_OPTS("minwidth", "20"));
    assert_says("count(" ALL_FRAMES ")", "4");
}
END_TEST

START_TEST(an_empty_tree_says_so)
{
    flame_tree *tree = NULL;
    assert_ok(flame_tree_new(NULL, NULL, &tree, NULL));
    assert_ok(flame_tree_set_meta(tree, "title", "Idle"));
    draw_tree(tree, NULL);
    assert_says("concat(//*[@id='title'], ': ', //*[@id='omitted'])",
                "Idle: The profile is empty.");
    flame_tree_free(tree);
}
END_TEST

START_TEST(a_flame_chart_keeps_the_gap_between_two_calls)
{
    flame_tree *tree =
        test_read(NULL, "m;z 1\nm 1\nm;z 1\nm;a 1\n", NULL, FLAME_OPTS("order", "time"));
    draw_tree(tree, FLAME_OPTS("flamechart", "1"));
    assert_box("z", "10 37 295");
    assert_says(FRAME("z") "[2]/*[2]/@x", "600");
    assert_box("a", "895 37 295");
    flame_tree_free(tree);
}
END_TEST

START_TEST(fractions_marks_and_odd_bytes_are_stored_exactly)
{
    draw("a_[k];b\xff\x01 0.25\n", FLAME_OPTS("countname", "s (wall)"));
    assert_says(TOOLTIP("a"), "a (0.25 s (wall), 100.00%)");
    assert_says("concat(/*/@data-decimals, " FRAME("a") "/@data-m, " FRAME("a") "/@data-name)",
                "2ka");
    assert_says("//@data-bytes", "62ff01");
}
END_TEST

static const struct {
    const char *name, *label;
    unsigned columns;
    const char *keep_tail;
} LABELS[] = {
    {"ns::Map<int, Vec<char>>::find(int const&)", "ns::Map<..>::find(int const&)", 30, "no"},
    {"ns::Map<int, Vec<char>>::find(int const&)", "ns::Map<..>::find(..)", 25, "no"},
    {"ns::Map<int, Vec<char>>::find(int const&)", "..Map<..>::find(..)", 20, "no"},
    {"ns::Map<int, Vec<char>>::find(int const&)", "fin..", 5, "no"},
    {"ns::Map<int, Vec<char>>::find(int const&)", "..>::find(..)", 13, "yes"},
    {"Thread::RunThread(void*)", "Thr..", 5, "no"},
    {"Out::operator<<(Thing<long> const&)", "Out::operator<<(..)", 20, "no"},
    {"call<Fn() -> long>::go", "call<..>::go", 14, "no"},
    {"<module> (script.py:12)", "<module> (s..", 13, "no"},
    {"java/util/HashMap.resize", "..HashMap.resize", 17, "no"},
    {"broken<template", "broken<t..", 10, "no"},
    {"日本語の関数", "日本..", 7, "no"},
    {"日本語の関数", "..関数", 7, "yes"},
    {"éééééé", "éé..", 4, "no"},
    {"ab", "", 2, "no"},
};

START_TEST(labels_lose_the_least_telling_part_first)
{
    char folded[128], width[16];
    snprintf(folded, sizeof folded, "%s 1\n", LABELS[_i].name);
    snprintf(width, sizeof width, "%u", 25 + 10 * LABELS[_i].columns);
    draw(folded, FLAME_OPTS("width", width, "fontsize", "10", "fontwidth", "1", "keep-tail",
                            LABELS[_i].keep_tail));
    assert_says(ALL_FRAMES "[2]/*[3]", LABELS[_i].label);
}
END_TEST

static unsigned long fill_of(size_t frame)
{
    char expression[64];
    snprintf(expression, sizeof expression, ALL_FRAMES "[%zu]/*[2]/@fill", frame + 1);
    return strtoul(ask(expression) + 1, NULL, 16);
}

/* The channels that are clearly above the weakest one: "r" for red, "gb" for aqua. */
static const char *strong_channels(unsigned long fill)
{
    static const char *const names[] = {"", "b", "g", "gb", "r", "rb", "rg"};
    double r = (double)(fill >> 16), g = (double)(fill >> 8 & 255), b = (double)(fill & 255);
    double bar = fmax(fmin(r, fmin(g, b)) + 30, fmax(r, fmax(g, b)) - 25);
    return names[(r > bar) * 4 + (g > bar) * 2 + (b > bar)];
}

static const char *const HUES[][3] = {
    {"java", "f_[j] 1", "g"},     {"java", "f_[i] 1", "gb"},
    {"java", "org/x/Y.z 1", "g"}, {"java", "A::b 1", "rg"},
    {"java", "write 1", "r"},     {"js", "f /a/b.js:3 1", "g"},
    {"js", "Builtin:x 1", "gb"},  {"perl", "Perl_run 1", "g"},
    {"chain", "f_[w] 1", "gb"},   {"chain", "f 1", "b"},
    {"rust", "app::run 1", "gb"}, {"python", "f (site-packages/x.py:1) 1", "gb"},
    {"io", "f 1", "b"},           {"purple", "f 1", "rb"},
    {"hot", "- 1", ""},           {"hot", "-- 1", ""},
};

START_TEST(palettes_class_frames)
{
    draw(HUES[_i][1], FLAME_OPTS("colors", HUES[_i][0]));
    ck_assert_str_eq(strong_channels(fill_of(1)), HUES[_i][2]);
}
END_TEST

/* The most that any channel differs by. */
static long distance(unsigned long a, unsigned long b)
{
    long most = 0;
    for (; a || b; a >>= 8, b >>= 8) {
        long apart = labs((long)(a & 255) - (long)(b & 255));
        most = apart > most ? apart : most;
    }
    return most;
}

START_TEST(colours_go_by_name_module_or_kind)
{
    const char *folded = "libc`read;libc`write;app`f;libc`read;f_[j] 1\n";
    draw(folded, NULL);
    unsigned long usual = fill_of(1);
    ck_assert_uint_eq(fill_of(4), usual);
    ck_assert_uint_ne(fill_of(2), usual);
    draw(folded, FLAME_OPTS("random", "1"));
    ck_assert_uint_ne(fill_of(1), usual);
    draw("vfs_read;vfs_write 1\n", FLAME_OPTS("hash", "1"));
    ck_assert_uint_eq(fill_of(1), fill_of(2));
    draw(folded, FLAME_OPTS("color-by", "module"));
    ck_assert_int_lt(distance(fill_of(1), fill_of(2)), 40);
    ck_assert_int_gt(distance(fill_of(1), fill_of(3)), 40);
    ck_assert_str_eq(strong_channels(fill_of(5)), "");
    draw(folded, FLAME_OPTS("color-by", "kind"));
    ck_assert_str_eq(strong_channels(fill_of(5)), "g");
}
END_TEST

static double luminance(unsigned long fill)
{
    static const double weights[] = {0.0722, 0.7152, 0.2126};
    double sum = 0;
    for (size_t i = 0; i < COUNT(weights); i++, fill >>= 8) {
        double level = (double)(fill & 255) / 255;
        sum += weights[i] * (level <= 0.04045 ? level / 12.92 : pow((level + 0.055) / 1.055, 2.4));
    }
    return sum;
}

START_TEST(black_text_is_legible_on_every_palette)
{
    static const char *const palettes[] = {"hot",  "mem",  "io",     "red",    "green",
                                           "blue", "aqua", "yellow", "purple", "orange"};
    enum { NAMES = 60 };
    char folded[NAMES * 16] = "";
    for (int i = 0; i < NAMES; i++)
        snprintf(folded + strlen(folded), 16, "f%d 1\n", i);
    for (size_t i = 0; i < COUNT(palettes); i++) {
        draw(folded, FLAME_OPTS("colors", palettes[i]));
        assert_says("count(" ALL_FRAMES "/*[3]/@fill)", "0");
        for (size_t frame = 0; frame <= NAMES; frame++)
            ck_assert_double_ge((luminance(fill_of(frame)) + 0.05) / 0.05, 4.5);
    }
}
END_TEST

START_TEST(the_palette_file_keeps_colours_between_graphs)
{
    flame_opts keep = FLAME_OPTS("cp", "1", "palette-file", scratch_path, "colors", "mem");
    unlink(scratch_path);
    draw("a->b 1\n", FLAME_OPTS("cp", "1", "palette-file", scratch_path));
    unsigned long first = fill_of(1);
    draw("a->b 1\n", keep);
    ck_assert_uint_eq(fill_of(1), first);

    scratch_file("\xef\xbb\xbfmain->rgb(0, 0, 90)\r\n\r\n");
    draw(PROFILE, keep);
    draw(PROFILE, keep);
    assert_says("concat(" BOX("main") "/@fill, " LABEL("main") "/@fill)", "#00005a#fff");
    scratch_file("main->rgb(0,0,0)\nx->red\" onload=\"x\n");
    assert_option_refused(keep, FLAME_ERR_FORMAT, ":2: expected name->rgb(r,g,b)");
}
END_TEST

START_TEST(nameattr_gives_links_and_keeps_out_what_could_run)
{
    draw(PROFILE,
         FLAME_OPTS(
             "nameattr",
             scratch_file("main\thref=https://example.org/?a&b\tclass=k\tid=m\n"
                          "parse\ttitle=Own\tg_extra=data-x='1 2' onclick=\"x()\" data-f=0\n"
                          "lex\thref=JaVaScRiPt:x()\ta_extra=xlink:href=\"data:text/html,x\"\n"
                          "render\tg_extra=style=\"fill:url(x)\" opacity=0.5 opacity=0.4\n")));
    assert_says("concat(name(//*[@id='m']), ' ', //*[@id='m']/@*[local-name()='href'])",
                "a https://example.org/?a&b");
    assert_says("concat(//*[@data-name='parse']/*[1], //@data-x)", "Own1 2");
    assert_says(FRAME("render") "/@opacity", "0.4");
    assert_says("count(//@onclick | //@style | //@*[local-name()='href'])", "1");
    assert_contains(ask("//*[@id='omitted']"), "5 unknown or unsafe attributes were left out");
    assert_option_refused(FLAME_OPTS("nameattr", scratch_file("no tab\n")), FLAME_ERR_FORMAT,
                          ":1:");
    assert_option_refused(FLAME_OPTS("nameattr", "/no/such"), FLAME_ERR_IO, "/no/such");
}
END_TEST

START_TEST(users_text_stays_text_in_any_encoding)
{
    const char *odd = "\"'<&]]>--->é日";
    draw("é日<b> 1\n",
         FLAME_OPTS("title", odd, "subtitle", odd, "notes", odd, "fonttype", odd, "countname", odd,
                    "nametype", odd, "encoding", _i ? "ISO-8859-1" : "utf-8"));
    assert_says("//*[@id='title']", odd);
    assert_says("//*[@id='subtitle']", odd);
    assert_says(LABEL("é日<b>"), "é日<b>");
    assert_contains(ask("//comment()"), "NOTES: ");
}
END_TEST

START_TEST(bad_options_name_the_remedy)
{
    assert_option_refused(FLAME_OPTS("minwidth", "wide"), FLAME_ERR_OPTION, "0.5 or 1%");
    assert_option_refused(FLAME_OPTS("bgcolors", "#12"), FLAME_ERR_OPTION, "#rrggbb");
    assert_option_refused(FLAME_OPTS("encoding", "UTF-16"), FLAME_ERR_OPTION, "extends ASCII");
    assert_option_refused(FLAME_OPTS("encoding", "utf-8\"?><x"), FLAME_ERR_OPTION, "`encoding`");
    assert_option_refused(FLAME_OPTS("flamechart", "1"), FLAME_ERR_OPTION, "`order=time`");
}
END_TEST

START_TEST(a_dark_background_brings_light_text)
{
    draw(PROFILE, FLAME_OPTS("bgcolors", "#102030"));
    assert_says("concat(/*/@class, ' ', //@stop-color)", "libflame dark #102030");
}
END_TEST

START_TEST(a_diff_shows_what_came_went_and_changed)
{
    draw(CHANGED, NULL);
    assert_says(TOOLTIP("slow"), "slow (300 samples, 5.26%; before 100; change +200, +200.00%)");
    assert_says(TOOLTIP("old"), "old (0 samples, 0.00%; before 300; change -300, gone)");
    assert_says("concat(" LABEL("new") ", " LABEL("old") ", " LABEL("slow") ", " LABEL("same") ")",
                "+ new− old▲ slowsame");
    assert_says(FRAME("old") "/@data-f", "2 400 0 0 300 300");
    assert_contains(ask("//*[@id='changes']"), "new new +7.02%, old gone -5.26%, slow grew");
    ck_assert_str_eq(strong_channels(fill_of(2)), "r");
    ck_assert_str_eq(strong_channels(fill_of(3)), "b");
    ck_assert_str_eq(strong_channels(fill_of(4)), "");
    assert_says(FRAME("main") "/@class", "grew");

    draw(CHANGED, FLAME_OPTS("negate", "1", "diff-color", "self"));
    ck_assert_str_eq(strong_channels(fill_of(2)), "b");
    assert_says(FRAME("main") "/@class", "");
    draw("a 10 20\nb 30 60\n", FLAME_OPTS("normalize", "1"));
    assert_says(TOOLTIP("a"), "a (20 samples, 25.00%; before 10, scaled to 20; change 0)");
}
END_TEST

static flame_tree *repeated_runs(int slow)
{
    static const int jitter[] = {0, 900, -700, 300, -500};
    flame_tree *all = NULL;
    assert_ok(flame_tree_new(NULL, NULL, &all, NULL));
    for (size_t i = 0; i < COUNT(jitter); i++) {
        char folded[128];
        int noisy = 3000 + jitter[i] + slow / 4;
        snprintf(folded, sizeof folded, "slow %d\nnoisy %d\nrest %d\n", slow, noisy,
                 20000 - slow - noisy);
        flame_tree *run = test_tree(NULL, folded);
        assert_ok(flame_tree_merge(all, run, FLAME_OPTS("as-run", "true"), NULL));
        flame_tree_free(run);
    }
    return all;
}

START_TEST(repeated_runs_grey_what_is_noise)
{
    flame_tree *before = repeated_runs(1000), *after = repeated_runs(2200), *diff = NULL;
    assert_ok(flame_tree_diff(before, after, NULL, &diff, NULL));
    draw_tree(diff, NULL);
    assert_says(FRAME("slow") "/@class", "grew");
    assert_says(FRAME("noisy") "/@class", "");
    assert_says(FRAME("all") "/@class", "");
    assert_contains(ask(TOOLTIP("noisy")), "within noise");
    flame_tree_free(diff);
    flame_tree_free(after);
    flame_tree_free(before);
}
END_TEST

START_TEST(every_kind_of_tree_is_well_formed_and_inside_the_picture)
{
    flame_tree *tree = test_random_tree(NULL, (uint64_t)_i, 60, (unsigned)_i);
    draw_tree(tree, _i % 3 ? NULL : FLAME_OPTS("encoding", "us-ascii", "reverse", "1"));
    assert_says("count(" ALL_FRAMES ") > 1", "true");
    assert_says(
        "count(" ALL_FRAMES "/*[2][not(@x >= 10 and @width >= 0 and @x + @width < 1190.01)])", "0");
    flame_tree_free(tree);
}
END_TEST

START_TEST(each_allocation_may_fail)
{
    bool failed = true;
    for (size_t allowed = 0; failed; allowed++) {
        test_heap *heap = test_heap_new();
        flame_tree *tree = test_tree(test_heap_context(heap), _i ? CHANGED : PROFILE);
        scratch_file(_i ? "main\tid=x\n" : "main->rgb(1,2,3)\n");
        flame_opts opts = FLAME_OPTS("reverse", "1", "width", "200", "cp", "1",
                                     _i ? "nameattr" : "palette-file", scratch_path);
        char *text = NULL;
        test_heap_fail_after(heap, allowed);
        flame_status status = flame_emit_buffer(tree, "svg", opts, &text, NULL, NULL);
        failed = test_heap_stop_failing(heap);
        ck_assert_int_eq(status, failed ? FLAME_ERR_MEMORY : FLAME_OK);
        flame_buffer_free(text);
        flame_tree_free(tree);
        test_heap_free(heap);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, the_default_is_the_classic_layout);
    tcase_add_test(tests, options_shape_the_layout);
    tcase_add_test(tests, a_total_below_the_sum_is_said_to_be_ignored);
    tcase_add_test(tests, frames_that_are_left_out_are_counted);
    tcase_add_test(tests, an_empty_tree_says_so);
    tcase_add_test(tests, a_flame_chart_keeps_the_gap_between_two_calls);
    tcase_add_test(tests, fractions_marks_and_odd_bytes_are_stored_exactly);
    tcase_add_loop_test(tests, labels_lose_the_least_telling_part_first, 0, COUNT(LABELS));
    tcase_add_loop_test(tests, palettes_class_frames, 0, COUNT(HUES));
    tcase_add_test(tests, colours_go_by_name_module_or_kind);
    tcase_add_test(tests, black_text_is_legible_on_every_palette);
    tcase_add_test(tests, the_palette_file_keeps_colours_between_graphs);
    tcase_add_test(tests, nameattr_gives_links_and_keeps_out_what_could_run);
    tcase_add_loop_test(tests, users_text_stays_text_in_any_encoding, 0, 2);
    tcase_add_test(tests, bad_options_name_the_remedy);
    tcase_add_test(tests, a_dark_background_brings_light_text);
    tcase_add_test(tests, a_diff_shows_what_came_went_and_changed);
    tcase_add_test(tests, repeated_runs_grey_what_is_noise);
    tcase_add_loop_test(tests, every_kind_of_tree_is_well_formed_and_inside_the_picture, 0,
                        2 * RANDOM_TIME_ORDER);
    tcase_add_loop_test(tests, each_allocation_may_fail, 0, 2);
}
