/* The screen and the keys, by ncurses, which is loaded when it is first needed. A process has one
 * terminal, so these have no handle. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include "console.h"

/* A key is a character or one of these, which lie past Unicode. */
enum {
    PRESS_ENTER = '\r',
    PRESS_ESCAPE = 27,
    PRESS_UP = 0x110000,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_BACKSPACE,
    PRESS_CLICK,
    PRESS_WHEEL_UP,
    PRESS_WHEEL_DOWN,
    PRESS_NOTHING, /* but the screen may need drawing */
    PRESS_HANGUP
};

typedef struct press {
    int key;
    int line, column; /* of the mouse */
} press;

typedef struct area {
    int top, left, height, width;
} area;

enum { PEN_BOLD = 1, PEN_REVERSE = 2, PEN_DIM = 4, PEN_FILLED = 8, PEN_DARK = 16 };

typedef struct pen {
    unsigned traits;
    uint32_t fill; /* 0xRRGGBB */
} pen;

/* Refuses what can be told not to work, ahead of a read that may be long. */
exit_status terminal_check(console *con);

/* Until it is closed, the terminal is also restored at any signal that ends or suspends us. */
exit_status terminal_open(console *con);
void terminal_close(void);

area terminal_area(void);
bool terminal_has_colour(void);

void terminal_erase(void);
void terminal_show(void);

/* Writes as much of any text as fits, and blanks after it. Returns the columns of the text. */
int terminal_put(int line, int column, int width, const char *text, pen style);

press terminal_wait(void);

/* Shows the screen that was there before, until the next terminal_show(). */
void terminal_step_aside(void);

/* After that, waits for the user. */
void terminal_await_enter(void);

#endif
