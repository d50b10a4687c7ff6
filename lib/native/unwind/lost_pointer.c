/*
 * Finding the frame pointer of a waiting thread, on x86-64.
 *
 * /proc tells only of its stack pointer, and a wrapper of a system call saves no register. So the
 * first caller that goes by its frame pointer has to be searched for its link. Its local variables
 * may hold old links, so the search starts above the room that its prologue made for them.
 */
#include "unwind/unwinder.h"

enum { WORD = sizeof(uint64_t), LINK_ALIGNMENT = 16, LONGEST_PROLOGUE = 96, PAGE_BYTES = 4096 };

/* The first "sub rsp", and those that follow it in a frame that is made a page at a time. */
static uint64_t room_made_by(flame_str prologue)
{
    enum { OPERAND_AT = 3 };
    uint64_t room = 0;
    for (; prologue.len >= OPERAND_AT + sizeof(int32_t); prologue = flm_str_from(prologue, 1)) {
        int32_t amount = 0;
        if (flm_str_starts(prologue, "\x48\x83\xEC"))
            amount = (uint8_t)prologue.data[OPERAND_AT];
        if (flm_str_starts(prologue, "\x48\x81\xEC"))
            memcpy(&amount, prologue.data + OPERAND_AT, sizeof amount);
        if (amount <= 0)
            continue;
        room += (uint64_t)amount;
        if (amount != PAGE_BYTES)
            break;
    }
    return room;
}

/* The start of a place's function, as far as the place. Empty if that is not known. */
static flame_status find_prologue(module_set *modules, code_place place, flame_str *out)
{
    elf_file *image = place.module->image;
    uint64_t start, address;
    *out = STR("");
    TRY(flm_function_start(modules, place, &start));
    if (!start || !flm_module_address(place.module, place.offset, &address) ||
        address - start > place.offset || place.offset >= image->size)
        return FLAME_OK;
    flame_str code = {image->bytes + place.offset - (address - start),
                      flm_min_size(address - start + 1, LONGEST_PROLOGUE)};
    if (flm_elf_fetch(image, code.data, code.len))
        *out = code;
    return FLAME_OK;
}

flame_status flm_find_lost_pointer(module_set *modules, const address_space *space,
                                   const code_site *site, machine_state *state)
{
    enum { MOST_SAVED_BYTES = 6 * WORD, LARGEST_FRAME = 1 << 20 };
    const architecture *arch = state->arch;
    bool is_x86_64 = arch->return_address == arch->count && arch->word_bytes == WORD;
    if (!is_x86_64 || site->rule.kind != RULE_FROM_FP || (state->known >> arch->fp & 1))
        return FLAME_OK;
    flame_str prologue;
    TRY(find_prologue(modules, site->code, &prologue));
    uint64_t lowest = state->registers[arch->sp] + room_made_by(prologue);
    for (uint64_t link = lowest; prologue.len && link - lowest <= MOST_SAVED_BYTES; link += WORD) {
        uint64_t caller_link, caller_pc;
        if (link % LINK_ALIGNMENT || !flm_load_word(state, link, &caller_link) ||
            !flm_load_word(state, link + WORD, &caller_pc))
            continue;
        /* Generated code may use the register for anything. */
        module_kind caller = flm_space_find(modules, space, caller_pc).module->kind;
        bool leads_up = caller_link > link && caller_link - link < LARGEST_FRAME;
        if (caller == MODULE_JIT || (caller == MODULE_FILE && leads_up)) {
            state->registers[arch->fp] = link;
            state->known |= 1U << arch->fp;
            break;
        }
    }
    return FLAME_OK;
}
