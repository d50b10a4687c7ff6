/* A recording cannot be had again, so it is never lost, and never costs an earlier one. */
#ifndef CLI_RESCUE_H
#define CLI_RESCUE_H

#include "outputs.h"

/* If the recording holds next to nothing, drops the outputs that would replace a file, with a
 * warning. */
exit_status spare_earlier_files(output_list *outputs, const flame_tree *tree, console *con);

/* Saves it in the first folder that takes it, and says where. */
void rescue_recording(const flame_tree *tree, console *con);

#endif
