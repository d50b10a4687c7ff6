/* From a sample's call chain, record of branches, registers and stack bytes to a raw stack. */
#include "sources/perf/translator.h"

enum { WORD = sizeof(uint64_t) };

static flame_status add_word(perf_translator *self, uint64_t word)
{
    return VECTOR_PUSH(self->to->ctx, &self->chain, word);
}

static flame_status add_words(perf_translator *self, flame_str words)
{
    for (size_t i = 0; i < flm_word_count(words); i++)
        TRY(add_word(self, flm_word_at(words, i)));
    return FLAME_OK;
}

static flame_str made_chain(const perf_translator *self)
{
    return (flame_str){(const char *)self->chain.items, self->chain.count * WORD};
}

/* After a mark, an address is taken as it is, and not as one that a call returns to. */
static flame_status add_exact_address(perf_translator *self, uint64_t mark, uint64_t address)
{
    TRY(add_word(self, mark));
    return add_word(self, address);
}

flame_status flm_join_chain(perf_translator *self, flame_str rest, flame_str *chain)
{
    flame_str before_cookie = flm_str_prefix(*chain, chain->len - 2 * sizeof(uint64_t));
    self->chain.count = 0;
    TRY(add_words(self, before_cookie));
    TRY(add_word(self, CHAIN_USER));
    TRY(add_words(self, rest));
    *chain = made_chain(self);
    return FLAME_OK;
}

/* Cuts `chain` down to the kernel's part, and returns the addresses of the program's. */
static flame_str take_user_part(flame_str *chain)
{
    for (size_t i = 0; i < flm_word_count(*chain); i++) {
        if (flm_word_at(*chain, i) == CHAIN_USER) {
            flame_str rest = flm_str_from(*chain, (i + 1) * WORD);
            chain->len = i * WORD;
            return rest;
        }
    }
    return STR("");
}

static void read_registers(uint64_t sampled, const perf_sample *sample, machine_state *state)
{
    const architecture *arch = flm_architecture(sampled);
    *state = (machine_state){.arch = arch, .stack = sample->stack};
    uint8_t place_of[64]; /* in the sample, by perf's number */
    uint8_t count = 0;
    for (uint64_t left = sampled; left; left &= left - 1)
        place_of[__builtin_ctzll(left)] = count++;
    for (uint32_t i = 0; i < arch->count; i++) {
        if (sampled >> arch->perf_numbers[i] & 1) {
            state->registers[i] = flm_word_at(sample->registers, place_of[arch->perf_numbers[i]]);
            state->known |= 1U << i;
        }
    }
    state->pc = flm_word_at(sample->registers, place_of[arch->perf_pc]);
    state->stack_start = state->registers[arch->sp];
    if (sample->has_32_bit_registers && !flm_can_narrow(arch))
        state->stack.len = 0;
}

/* The processor's record of calls takes the place of the program's part of the chain. */
static flame_status chain_of_calls(perf_translator *self, const perf_sample *sample, flame_str *out)
{
    const size_t stride = sizeof(struct perf_branch_entry) / WORD;
    flame_str kernel_part = sample->chain;
    flame_str user_part = take_user_part(&kernel_part);
    uint64_t leaf = user_part.len ? flm_word_at(user_part, 0) : flm_word_at(sample->branches, 1);
    bool is_made_here = kernel_part.data == made_chain(self).data;
    self->chain.count = is_made_here ? flm_word_count(kernel_part) : 0;
    if (!is_made_here)
        TRY(add_words(self, kernel_part));
    TRY(add_exact_address(self, CHAIN_USER, leaf));
    for (size_t i = 0; i < flm_word_count(sample->branches); i += stride)
        TRY(add_exact_address(self, CHAIN_USER, flm_word_at(sample->branches, i)));
    *out = made_chain(self);
    return FLAME_OK;
}

static flame_status chain_of_leaf(perf_translator *self, const struct perf_event_attr *attr,
                                  const perf_sample *sample, flame_str *out)
{
    self->chain.count = 0;
    if (attr->type != PERF_TYPE_TRACEPOINT && (attr->sample_type & PERF_SAMPLE_IP))
        TRY(add_exact_address(self, sample->is_in_kernel ? CHAIN_KERNEL : CHAIN_USER, sample->ip));
    *out = made_chain(self);
    return FLAME_OK;
}

flame_status flm_raw_stack_of(perf_translator *self, const perf_event *event,
                              const perf_sample *sample, machine_state *machine, raw_stack *out)
{
    const struct perf_event_attr *attr = &event->attr;
    out->chain = sample->chain;
    if (sample->is_of_another_thread)
        return FLAME_OK;
    if (sample->registers.len && (attr->sample_type & PERF_SAMPLE_STACK_USER)) {
        out->frame_pointers = take_user_part(&out->chain);
        read_registers(attr->sample_regs_user, sample, machine);
        out->machine = machine;
        return FLAME_OK;
    }
    if (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN))
        return chain_of_leaf(self, attr, sample, &out->chain);
    if (sample->branches.len && (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
        return chain_of_calls(self, sample, &out->chain);
    return FLAME_OK;
}
