/* What the command takes from its surroundings. */
#ifndef CLI_MACHINE_H
#define CLI_MACHINE_H

#include <stdbool.h>

/* The cores that this process may run on. */
long machine_cores(void);

/* The width of the terminal on a descriptor; 0 if unknown. */
long machine_columns(int descriptor);

/* Whether the user and the kind of terminal allow colour. */
bool machine_allows_colour(void);

#endif
