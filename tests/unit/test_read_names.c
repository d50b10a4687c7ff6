/* How symbols become names, which is the same for every profiler's text. */
#include "support/reading.h"

#include <stdio.h>

typedef struct renaming {
    const char *symbol, *name;
} renaming;

static void assert_renamed(const char *comm, renaming expected, flame_opts opts)
{
    char text[512], folded[512];
    snprintf(text, sizeof text, "%s 7 1.000000: cycles:\n\t4011 %s+0x1f (/bin/app)\n", comm,
             expected.symbol);
    snprintf(folded, sizeof folded, "%s;%s 1\n", comm, expected.name);
    assert_stacks(text, opts, folded);
}

static const renaming with_arguments[] = {
    {"fire(int, char const*)", "fire"},
    {"Tray::size() const", "Tray::size"},
    {"Tray::take() const &&", "Tray::take"},
    {"fire(int) [clone .part.0] [clone .cold]", "fire"},
    {"call<void (*)(int)>(void (*)(int))", "call<void (*)(int)>"},
    {"Less::operator()(int, int) const", "Less::operator()"},
    {"Tray::operator<(Tray const&)", "Tray::operator<"},
    {"Handle::operator->() const", "Handle::operator->"},
    {"operator new[](unsigned long)", "operator new[]"},
    {"find_operator()", "find_operator"},
    {"(anonymous namespace)::cool(double)", "(anonymous namespace)::cool"},
    {"cut_short(std::vector<int, std::allo", "cut_short"},
};

START_TEST(a_trailing_argument_list_is_dropped)
{
    assert_renamed("app", with_arguments[_i], NULL);
}
END_TEST

static const char *const whole_names[] = {
    "Less::operator()",
    "Handle<Tray>::operator->",
    "std::function<int (int, int)>::operator()",
    "sort(int)::{lambda(Tray&)#1}::operator()",
    "main.(*Server).run.func1",
    "call<fn(u8) -> u8>",
    "wrap<decltype(a->b)>::run",
    "JS:*render /app/(shop)/page.js:1:2",
    "py::total (cart.py:12)",
    "-[Tray(Glazing) cool:]",
    "Lookup/table",
    "_$LT$T$GT$::run::h0123456789abcdef",
};

START_TEST(other_parentheses_and_arrows_stay)
{
    assert_renamed("app", (renaming){whole_names[_i], whole_names[_i]}, NULL);
}
END_TEST

static const renaming java_names[] = {
    {"Lshop/Cart;.add(Lshop/Item;I)V", "shop/Cart:.add"},
    {"Lshop/Cart;.items()[Lshop/Item;", "shop/Cart:.items"},
    {"Lshop/Cart;.add(Lshop/It", "shop/Cart:.add"},
    {"Lshop/Cart;::<init>->Lshop/Item;::price->Lshop/Tax;::rate",
     "shop/Cart:::<init>;shop/Item:::price_[i];shop/Tax:::rate_[i]"},
    {"LinkResolver::resolve", "LinkResolver::resolve"},
};

START_TEST(java_descriptors_become_method_names)
{
    assert_renamed("java", java_names[_i], NULL);
}
END_TEST

static const renaming rust_names[] = {
    {"kiln::fire::h0123456789abcdef", "kiln::fire"},
    {"kiln::fire::h0123456789abcdef (.llvm.123)", "kiln::fire"},
    {"kiln::fire::_$u7b$$u7b$closure$u7d$$u7d$::h0123456789abcdef", "kiln::fire::{{closure}}"},
    {"_$LT$$RF$a..B$LT$T$C$U$GT$$u20$as$u20$c..D$GT$::fmt", "<&a::B<T,U> as c::D>::fmt"},
    {"kiln::habcdef", "kiln::habcdef"},
    {"Outer$C$1..run", "Outer$C$1..run"},
};

START_TEST(rust_names_are_tidied_on_request)
{
    assert_renamed("app", rust_names[_i], FLAME_OPTS("tidy-rust", "true"));
}
END_TEST

START_TEST(a_semicolon_stays_in_the_tree)
{
    flame_tree *tree =
        test_read(NULL, "app 7 1.000000: cycles:\n\t4011 fill<[u8; 4]> (/bin/app)\n", NULL, NULL);
    assert_text(test_frame_named(tree, "fill<[u8; 4]>").module, "/bin/app");
    flame_tree_free(tree);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_trailing_argument_list_is_dropped, 0, COUNT(with_arguments));
    tcase_add_loop_test(tests, other_parentheses_and_arrows_stay, 0, COUNT(whole_names));
    tcase_add_loop_test(tests, java_descriptors_become_method_names, 0, COUNT(java_names));
    tcase_add_loop_test(tests, rust_names_are_tidied_on_request, 0, COUNT(rust_names));
    tcase_add_test(tests, a_semicolon_stays_in_the_tree);
}
