/*
 * Holding back what is printed while the screen is ours.
 *
 * Our own streams, which a launched program inherits, go to a pseudo-terminal, so that it buffers
 * and colours as it would anyway. A process of its own reads that. So nothing is lost if we are
 * killed, nor what a daemon prints after we have ended.
 */
#ifndef CLI_RELAY_H
#define CLI_RELAY_H

#include "console.h"

typedef struct relay {
    int control;
    FILE *held;
    int streams[3]; /* as they were, or -1 */
} relay;

/* Call it before any thread is started. It begins by holding. Returns 0 or an errno. */
int relay_start(relay *self);

/* Passing returns when all that was printed so far is on the terminal. */
void relay_pass(const relay *self);
void relay_hold(const relay *self);

bool relay_holds_any(const relay *self);

/* Passes, and gives us our streams back. It may be called again. */
void relay_end(relay *self);

#endif
