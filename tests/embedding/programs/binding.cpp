/* The tests of the C++ header. */
#include <libflame/native.hpp>

#include <check.h>
#include <cstdlib>
#include <ctime>
#include <deque>
#include <fstream>
#include <sstream>
#include <type_traits>

namespace
{

template <class Owner> constexpr bool moves_only()
{
    return std::is_nothrow_move_constructible<Owner>::value &&
           std::is_nothrow_move_assignable<Owner>::value &&
           !std::is_copy_constructible<Owner>::value && !std::is_copy_assignable<Owner>::value;
}
static_assert(moves_only<flame::tree>() && moves_only<flame::context>() &&
                  moves_only<flame::recorder>(),
              "owners move but do not copy");

struct surprise {
};

template <class Exception, class Body> Exception thrown_by(Body body)
{
    try {
        body();
    } catch (const Exception &exception) {
        return exception;
    }
    ck_abort_msg("nothing was thrown");
    std::abort();
}

void assert_folded(const flame::tree &tree, const char *expected)
{
    std::ostringstream out;
    out << tree;
    std::string folded = out.str();
    ck_assert_str_eq(folded.c_str(), expected);
}

flame::tree parse(const std::string &text, const flame::read_settings &settings = {})
{
    std::istringstream in(text);
    in.exceptions(std::ios::failbit | std::ios::badbit);
    return flame::read(in, settings);
}

/* An exception that passed through C frames would skip their frees. */
void *counting_alloc(void *user, void *block, size_t old_size, size_t new_size)
{
    *static_cast<size_t *>(user) += new_size - old_size;
    if (new_size > 0)
        return std::realloc(block, new_size);
    std::free(block);
    return nullptr;
}

struct throwing_buffer : std::streambuf {
    int_type underflow() override
    {
        throw surprise();
    }
    int_type overflow(int_type /*byte*/) override
    {
        throw surprise();
    }
};

START_TEST(trees_are_built_merged_transformed_and_compared)
{
    flame::tree tree;
    tree.add({"main", "parse"}, 3);
    flame_frame frame{};
    frame.name = {"idle", 4};
    tree.add_stack({tree.intern(frame)});
    tree.merge(parse("draw 2\n"), {{"under", "main"}});
    assert_folded(tree, "idle 1\nmain;draw 2\nmain;parse 3\n");
    ck_assert_int_eq(tree.total(), 6);
    assert_folded(tree.copy(), "idle 1\nmain;draw 2\nmain;parse 3\n");
    assert_folded(tree.transform("reverse"), "draw;main 2\nidle 1\nparse;main 3\n");
    assert_folded(flame::diff(parse("a 1\n"), parse("a 2\n")), "a 1 2\n");

    flame::tree chart({{"order", "time"}});
    ck_assert_uint_eq(flame_tree_stat(chart.get(), FLAME_STAT_TIME_ORDERED), 1);
}
END_TEST

START_TEST(samples_have_metrics_labels_and_time)
{
    flame::tree tree({{"keep", "all"}});
    tree.add_metric("cpu", "nanoseconds");
    ck_assert_uint_eq(tree.add_metric("calls"), 1);
    flame_labels_id worker = tree.intern_labels({{"thread", "worker"}});
    tree.add_sample({"main", "parse"}, {30, 2}, {worker, 1000});
    tree.add_sample(std::deque<std::string>{"main"}, {5, 1}, {worker, 5000});
    tree.add_sample(std::vector<flame_frame_id>{0}, 100);
    tree.set_meta("title", "Shop");
    ck_assert_str_eq(tree.metrics().at(0).unit, "nanoseconds");
    ck_assert_int_eq(tree.total(1), 3);
    assert_folded(tree.transform("time", {{"time", "1us.."}}), "main 5\n");
    flame::tree chosen = tree.transform("label", {{"label", "thread=worker"}});
    assert_folded(chosen, "main 5\nmain;parse 30\n");
    ck_assert(chosen.warnings().size() == 1 && chosen.meta("title") == "Shop");
}
END_TEST

START_TEST(a_recorder_drains_through_the_native_symbolizer)
{
    flame::context ctx;
    flame::register_native(ctx);
    flame::tree tree({{"keep", "labels"}}, ctx.get());
    flame::recorder recorder(flame::options{{"lasting-bytes", "64K"}});
    const uint64_t address = reinterpret_cast<uintptr_t>(&flame_version);
    const flame_raw_sample sample{
        sizeof sample, &address, 1, 0, 0, recorder.intern_labels({{"job", "x"}}), 0};
    const int64_t weight = 2;
    ck_assert_int_eq(recorder.add(sample, &weight, 1), FLAME_OK);
    ck_assert_int_eq(recorder.add_to(recorder.intern_stack(sample), &weight, 1), FLAME_OK);
    flame::symbolizer().drain(recorder, tree);
    assert_folded(tree.transform("group-by", {{"group-by", "job"}}), "x;flame_version 4\n");
    ck_assert_int_eq(thrown_by<flame::error>([] { flame::sampler(INT32_MAX).stop(); }).status(),
                     FLAME_ERR_IO);
}
END_TEST

static void throw_for_a_while()
{
    for (std::clock_t end = std::clock() + CLOCKS_PER_SEC / 5; std::clock() < end;) {
        try {
            throw std::runtime_error("again");
        } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): throwing is the work
        }
    }
}

START_TEST(scopes_label_the_samples_of_their_thread)
{
    flame::sampler sampler(FLAME_THIS_PROCESS, {{"method", "auto"}});
    {
        flame::scoped_labels outer(sampler, {{"shop", "north"}, {"step", "outer"}});
        {
            flame::scoped_labels inner(sampler, {{"step", "inner"}});
            throw_for_a_while();
        }
        throw_for_a_while();
    }
    throw_for_a_while();
    sampler.stop();
    flame::tree tree(flame::options{{"keep", "labels"}});
    sampler.drain(tree);
    auto seconds = [&](const char *label) {
        return static_cast<double>(tree.transform("label", {{"label", label}}).total()) / 1e9;
    };
    ck_assert_double_eq_tol(seconds("step=inner"), 0.2, 0.08);
    ck_assert_double_eq_tol(seconds("step=outer"), 0.2, 0.08);
    ck_assert_double_eq_tol(seconds("shop=north"), 0.4, 0.08);
}
END_TEST

START_TEST(files_and_streams_carry_a_tree)
{
    std::ostringstream svg;
    parse("a;b 4\n").emit(svg, "svg", {{"title", "From C++"}, {"width", "800"}});
    ck_assert(svg.str().find("From C++") != std::string::npos);

    parse("a;b 4\n").emit_file("stacks.folded");
    assert_folded(flame::read_file("stacks.folded"), "a;b 4\n");
}
END_TEST

START_TEST(failures_become_exceptions)
{
    auto misspelt = thrown_by<flame::error>([] { flame::tree().transform("reverze"); });
    ck_assert_int_eq(misspelt.status(), FLAME_ERR_OPTION);
    ck_assert(std::string(misspelt.what()).find("reverse") != std::string::npos);

    auto absent = thrown_by<flame::error>([] { flame::read_file("absent"); });
    ck_assert_int_eq(absent.details().os_error, ENOENT);
    std::ifstream unopened_in("absent");
    ck_assert_int_eq(thrown_by<flame::error>([&] { flame::read(unopened_in); }).status(),
                     FLAME_ERR_IO);
    std::ofstream unopened_out;
    ck_assert_int_eq(thrown_by<flame::error>([&] { unopened_out << parse("a 1\n"); }).status(),
                     FLAME_ERR_IO);

    flame::tree emptied;
    flame::tree moved = flame::tree::adopt(emptied.release());
    moved.add({"a"});
    ck_assert_int_eq(thrown_by<flame::error>([&] { emptied.add({"a"}); }).status(),
                     FLAME_ERR_ARGUMENT);
}
END_TEST

START_TEST(a_skipped_line_is_an_error_unless_someone_listens)
{
    const char *text = "a 1\nb 2\nno count\nc 3\n";
    ck_assert_uint_eq(thrown_by<flame::error>([&] { parse(text); }).details().line, 3);

    uint64_t line = 0;
    flame::read_settings settings;
    settings.warn = [&](const flame_error &warning) { line = warning.line; };
    ck_assert_int_eq(parse(text, settings).total(), 6);
    ck_assert_uint_eq(line, 3);
}
END_TEST

START_TEST(exceptions_go_around_c_frames)
{
    size_t held = 0;
    {
        flame::context ctx(counting_alloc, &held);
        flame::read_settings settings;
        settings.ctx = ctx.get();
        flame::tree tree = parse("a 1\n", settings);

        throwing_buffer buffer;
        std::iostream stream(&buffer);
        stream.exceptions(std::ios::badbit);
        thrown_by<surprise>([&] { flame::read(stream, settings); });
        thrown_by<surprise>([&] { stream << tree; });

        settings.progress = [](uint64_t, uint64_t) { throw surprise(); };
        std::string lines;
        while (lines.size() < (8 << 20))
            lines += "main;work 1\n";
        thrown_by<surprise>([&] { parse(lines, settings); });

        flame::recorder recorder({{"max-bytes", "64K"}}, ctx.get());
        uint64_t address = 0xf;
        ck_assert_int_eq(recorder.add(0, &address, 1), FLAME_OK);
        using frames = std::vector<flame_frame_id>;
        thrown_by<surprise>(
            [&] { recorder.drain(tree, [](uint64_t, int32_t) -> frames { throw surprise(); }); });
        recorder.drain(tree, [](uint64_t, int32_t) { return frames{0, 0}; });
        assert_folded(tree, "a 1\na;a 1\n");
        ck_assert_uint_gt(held, 0);
    }
    ck_assert_uint_eq(held, 0);
}
END_TEST

} // namespace

int main()
{
    TCase *tests = tcase_create("C++");
    tcase_set_timeout(tests, 120);
    tcase_add_test(tests, trees_are_built_merged_transformed_and_compared);
    tcase_add_test(tests, samples_have_metrics_labels_and_time);
    tcase_add_test(tests, a_recorder_drains_through_the_native_symbolizer);
    tcase_add_test(tests, scopes_label_the_samples_of_their_thread);
    tcase_add_test(tests, files_and_streams_carry_a_tree);
    tcase_add_test(tests, failures_become_exceptions);
    tcase_add_test(tests, a_skipped_line_is_an_error_unless_someone_listens);
    tcase_add_test(tests, exceptions_go_around_c_frames);

    Suite *suite = suite_create("C++");
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
