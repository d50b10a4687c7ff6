/* Signals, while the screen is ours: those that end us restore the terminal first. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include <stdbool.h>

typedef enum {
    WOKEN_BY_INPUT,
    WOKEN_BY_HANGUP,
    WOKEN_BY_RESIZE,
    WOKEN_TO_SUSPEND,
    WOKEN_BY_CALL
} wake_cause;

/* Notes the terminal's settings. Call it ahead of ncurses, which then leaves signals to us. */
bool signals_guard(int device);
void signals_release(void);

/* What to send to the terminal before we die, up to a NULL. */
void signals_restore_by(const char *const *sequences);

wake_cause signals_wait(void);

/* Ends a wait, from any thread. */
void signals_wake(void);

/* Returns when we are continued. */
void signals_suspend(void);

#endif
