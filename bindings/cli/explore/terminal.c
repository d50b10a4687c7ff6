#include "explore/terminal.h"

#include "explore/signals.h"
#include "machine.h"
#include "process.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>

#define CURSES_FILE "libncursesw.so.6"
#define DEVICE "/dev/tty"

/* clang-format off */
#define CURSES_FUNCTIONS(X) \
    X(alloc_pair) X(cbreak) X(clearok) X(curs_set) X(delscreen) X(endwin) X(getmaxx) X(getmaxy) \
    X(getmouse) X(keypad) X(mouseinterval) X(mousemask) X(newterm) X(newwin) X(nodelay) X(noecho) \
    X(nonl) X(resizeterm) X(set_escdelay) X(start_color) X(tigetnum) X(tigetstr) \
    X(use_default_colors) X(waddnwstr) X(wattr_set) X(werase) X(wget_wch) X(wmove) X(wrefresh)
/* clang-format on */

#define DECLARE(name) __typeof__(name) *(name);
static struct {
    CURSES_FUNCTIONS(DECLARE)
} curses;

static struct {
    FILE *device;
    SCREEN *screen;
    WINDOW *window;
    int colours; /* 0 for none */
} terminal;

enum { ESCAPE_DELAY_MS = 10, CONTROL_L = 12, DELETE = 127, REPLACEMENT = 0xFFFD };

/* ---- Opening and closing ---- */

static exit_status load_curses(console *con)
{
#define DESCRIBE(name) {#name, &curses.name},
    const struct {
        const char *name;
        void *pointer;
    } functions[] = {CURSES_FUNCTIONS(DESCRIBE)};
    void *library = dlopen(CURSES_FILE, RTLD_NOW | RTLD_LOCAL);

    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        void *symbol = library ? dlsym(library, functions[i].name) : NULL;
        if (!symbol)
            return console_fail(con, EXIT_FAILED, "the explorer takes ncurses 6.1 or later: %s",
                                dlerror()); /* NOLINT(concurrency-mt-unsafe): on one thread */
        memcpy(functions[i].pointer, &symbol, sizeof symbol);
    }
    return EXIT_DONE;
}

static exit_status refuse_device(console *con)
{
    return console_fail(con, EXIT_USAGE,
                        "there is no terminal to explore in; over ssh, use ssh -t. For a still "
                        "picture, give --to term");
}

exit_status terminal_check(console *con)
{
    int device = open(DEVICE, O_RDWR | O_CLOEXEC);

    if (device < 0)
        return refuse_device(con);
    close(device);
    return load_curses(con);
}

static const char *capability(const char *name)
{
    const char *text = curses.tigetstr(name);

    return text ? text : "";
}

static void choose_colours(void)
{
    enum { FEWEST_COLOURS = 8 };
    int offered = curses.tigetnum("colors");

    terminal.colours = machine_allows_colour() && offered >= FEWEST_COLOURS ? offered : 0;
    if (!terminal.colours)
        return;
    curses.start_color();
    curses.use_default_colors();
}

static void take_screen(void)
{
    const char *mouse_off = *capability("kmous") ? "\033[?1006;1000l" : "";

    signals_restore_by((const char *[]){capability("sgr0"), capability("cnorm"), capability("rmkx"),
                                        mouse_off, capability("rmcup"), NULL});
    terminal.window = curses.newwin(0, 0, 0, 0);
    curses.cbreak();
    curses.noecho();
    curses.nonl();
    curses.curs_set(0);
    curses.keypad(terminal.window, true);
    curses.nodelay(terminal.window, true);
    curses.set_escdelay(ESCAPE_DELAY_MS);
    curses.mouseinterval(0);
    curses.mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
    choose_colours();
}

exit_status terminal_open(console *con)
{
    const char *type = environment("TERM");

    /* Names are UTF-8, and ssh often passes no locale on. NOLINTNEXTLINE(concurrency-mt-unsafe) */
    setlocale(LC_CTYPE, "C.UTF-8");
    terminal.device = fopen(DEVICE, "r+e");
    if (!terminal.device || !signals_guard(fileno(terminal.device)))
        return refuse_device(con);
    terminal.screen = curses.newterm(NULL, terminal.device, terminal.device);
    if (!terminal.screen || !*capability("cup")) {
        terminal_close();
        return console_fail(con, EXIT_USAGE,
                            "cannot draw on a terminal of the type \"%s\"; try TERM=xterm-256color",
                            type ? type : "");
    }
    take_screen();
    return EXIT_DONE;
}

void terminal_close(void)
{
    if (terminal.screen) {
        curses.endwin();
        curses.delscreen(terminal.screen);
    }
    signals_release();
    fclose(terminal.device);
    terminal.screen = NULL;
}

void terminal_step_aside(void)
{
    curses.endwin();
}

void terminal_await_enter(void)
{
    char line[256];
    size_t got;

    dprintf(fileno(terminal.device), "\n[Enter goes back]");
    if (signals_wait() == WOKEN_BY_INPUT)
        read_descriptor(fileno(terminal.device), line, sizeof line, &got);
}

/* ---- Drawing ---- */

area terminal_area(void)
{
    return (area){0, 0, curses.getmaxy(terminal.window), curses.getmaxx(terminal.window)};
}

bool terminal_has_colour(void)
{
    return terminal.colours > 0;
}

void terminal_erase(void)
{
    curses.werase(terminal.window);
}

void terminal_show(void)
{
    curses.wrefresh(terminal.window);
}

/* xterm's palette has a cube with the levels 0, 95, 135, 175, 215 and 255, and then 24 greys. */
static int nearest_of_256(int red, int green, int blue)
{
    enum { CUBE = 16, GREYS = 232, GREY_SPREAD = 16 };
    const int channels[] = {red, green, blue};
    int index = 0;

    if (abs(red - green) < GREY_SPREAD && abs(green - blue) < GREY_SPREAD)
        return GREYS + (green > 238 ? 23 : (green - 3) / 10);
    for (size_t i = 0; i < COUNT_OF(channels); i++)
        index = index * 6 + (channels[i] < 115 ? channels[i] >= 48 : (channels[i] - 35) / 40);
    return CUBE + index;
}

static int nearest_colour(uint32_t fill)
{
    enum { DIRECT = 1 << 24 };
    int red = (int)(fill >> 16 & 255);
    int green = (int)(fill >> 8 & 255);
    int blue = (int)(fill & 255);

    if (terminal.colours >= DIRECT)
        return (int)fill;
    if (terminal.colours >= 256)
        return nearest_of_256(red, green, blue);
    int bright = (red > green ? (red > blue ? red : blue) : (green > blue ? green : blue)) * 3 / 4;
    return (red > bright) | (green > bright) << 1 | (blue > bright) << 2;
}

static void take_pen(pen style)
{
    enum { BLACK = 0x000000, WHITE = 0xffffff, BLACK_OF_256 = 16, WHITE_OF_256 = 231 };
    attr_t traits = (style.traits & PEN_BOLD ? A_BOLD : 0) | (style.traits & PEN_DIM ? A_DIM : 0) |
                    (style.traits & PEN_REVERSE ? A_REVERSE : 0);
    int pair = 0;

    if (terminal.colours && (style.traits & PEN_FILLED)) {
        bool is_dark = style.traits & PEN_DARK;
        int ink = nearest_colour(is_dark ? WHITE : BLACK);
        if (terminal.colours == 256)
            ink = is_dark ? WHITE_OF_256 : BLACK_OF_256;
        pair = curses.alloc_pair(ink, nearest_colour(style.fill));
    }
    curses.wattr_set(terminal.window, traits, 0, &pair);
}

/* Takes one character off the text. Nothing that it gives can act on the terminal. */
static wchar_t next_character(const char **text)
{
    wchar_t character;
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): the state is its own */
    size_t len = mbrtowc(&character, *text, MB_LEN_MAX, &(mbstate_t){0});
    bool is_valid = len <= MB_LEN_MAX;

    *text += is_valid ? len : 1;
    return is_valid && wcwidth(character) >= 0 ? character : REPLACEMENT;
}

int terminal_put(int line, int column, int width, const char *text, pen style)
{
    int used = 0;

    if (width <= 0 || curses.wmove(terminal.window, line, column) == ERR)
        return 0;
    take_pen(style);
    while (*text) {
        wchar_t character = next_character(&text);
        if (used + abs(wcwidth(character)) > width)
            break;
        curses.waddnwstr(terminal.window, &character, 1);
        used += abs(wcwidth(character));
    }
    for (int blank = used; blank < width; blank++)
        curses.waddnwstr(terminal.window, L" ", 1);
    return used;
}

/* ---- Keys ---- */

static press from_mouse(void)
{
    MEVENT mouse;

    if (curses.getmouse(&mouse) != OK)
        return (press){.key = PRESS_NOTHING};
    press click = {PRESS_NOTHING, mouse.y, mouse.x};
    if (mouse.bstate & BUTTON1_PRESSED)
        click.key = PRESS_CLICK;
    else if (mouse.bstate & BUTTON4_PRESSED)
        click.key = PRESS_WHEEL_UP;
    else if (mouse.bstate & BUTTON5_PRESSED)
        click.key = PRESS_WHEEL_DOWN;
    return click;
}

static press from_function_key(wint_t code)
{
    static const struct {
        wint_t code;
        int key;
    } keys[] = {
        {KEY_UP, PRESS_UP},         {KEY_DOWN, PRESS_DOWN},
        {KEY_LEFT, PRESS_LEFT},     {KEY_RIGHT, PRESS_RIGHT},
        {KEY_HOME, PRESS_HOME},     {KEY_END, PRESS_END},
        {KEY_PPAGE, PRESS_PAGE_UP}, {KEY_NPAGE, PRESS_PAGE_DOWN},
        {KEY_ENTER, PRESS_ENTER},   {KEY_BACKSPACE, PRESS_BACKSPACE},
    };

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i].code == code)
            return (press){.key = keys[i].key};
    return code == KEY_MOUSE ? from_mouse() : (press){.key = PRESS_NOTHING};
}

static press start_afresh(void)
{
    struct winsize size;

    if (ioctl(fileno(terminal.device), TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        curses.resizeterm(size.ws_row, size.ws_col);
    curses.clearok(terminal.window, true);
    return (press){.key = PRESS_NOTHING};
}

static press from_character(wint_t character)
{
    if (character == CONTROL_L)
        return start_afresh();
    if (character == DELETE || character == '\b')
        return (press){.key = PRESS_BACKSPACE};
    return (press){.key = character == '\n' ? PRESS_ENTER : (int)character};
}

press terminal_wait(void)
{
    for (;;) {
        wint_t code;
        int kind = curses.wget_wch(terminal.window, &code);
        if (kind != ERR)
            return kind == KEY_CODE_YES ? from_function_key(code) : from_character(code);
        switch (signals_wait()) {
        case WOKEN_BY_INPUT:
            break;
        case WOKEN_BY_HANGUP:
            return (press){.key = PRESS_HANGUP};
        case WOKEN_TO_SUSPEND:
            curses.endwin();
            signals_suspend();
            return start_afresh();
        case WOKEN_BY_RESIZE:
            return start_afresh();
        default:
            return (press){.key = PRESS_NOTHING};
        }
    }
}
