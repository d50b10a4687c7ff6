/* The tables that Go's runtime keeps for its own tracebacks, and that no stripping removes. */
#ifndef FLM_NATIVE_GO_H
#define FLM_NATIVE_GO_H

#include "symbols/modules.h"

/* Sets `module->go_table` if Go 1.18 or later built the module. */
flame_status flm_load_go_table(module_set *set, code_module *module);
void flm_go_table_free(const flame_context *ctx, struct go_table *table);

/* These do nothing for any other module. An address is one of the module's file. */
flame_status flm_add_go_symbols(module_set *set, code_module *module);
flame_status flm_go_calls(module_set *set, const code_module *module, uint64_t address,
                          call_list *out);

/* How far the function has moved the stack pointer at an address. False if it is not Go's. */
bool flm_go_frame_size(const code_module *module, uint64_t address, int32_t *size);

#endif
