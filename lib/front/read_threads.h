/* Reading one long input of records on several threads. */
#ifndef FLM_FRONT_READ_THREADS_H
#define FLM_FRONT_READ_THREADS_H

#include "front/read_plan.h"

/*
 * Gives the tree, warnings and error that running the reader alone would. If threads do not suit
 * the reader or the input, nothing is consumed and `*out` stays NULL.
 */
flame_status flm_read_on_threads(const read_plan *plan, const flame_args *args, flame_input *in,
                                 flame_tree **out);

#endif
