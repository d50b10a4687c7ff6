/** The optional libflamegraph-native for C++11, in the manner of flame.hpp. */
#ifndef LIBFLAME_NATIVE_HPP
#define LIBFLAME_NATIVE_HPP

#include <libflame/flame.hpp>
#include <libflame/native.h>

namespace flame
{

/** Add the reader of perf.data and the transforms that symbolize. */
inline void register_native(context &ctx)
{
    detail::call call;
    call.finish(flame_native_register(ctx.get(), call.err()));
}

/** Turns the addresses of one process into frames. */
class symbolizer : public detail::owner<flame_symbolizer, flame_symbolizer_free>
{
  public:
    explicit symbolizer(int32_t pid = FLAME_THIS_PROCESS, const options &opts = {},
                        const flame_context *ctx = nullptr)
    {
        detail::call call(opts);
        flame_symbolizer *made = nullptr;
        call.finish(flame_symbolizer_new(ctx, pid, call.opts(), &made, call.err()));
        own(made);
    }
    /** Drain a recorder with this symbolizer's names. */
    void drain(recorder &from, tree &into)
    {
        detail::call call;
        call.finish(
            flame_recorder_drain(from.get(), into.get(), flame_symbolize, get(), call.err()));
    }
};

/** A sampling profiler on perf_event_open. */
class sampler : public detail::owner<flame_sampler, flame_sampler_free>
{
  public:
    explicit sampler(int32_t pid = FLAME_THIS_PROCESS, const options &opts = {},
                     const flame_context *ctx = nullptr)
    {
        detail::call call(opts);
        flame_sampler *made = nullptr;
        call.finish(flame_sampler_new(ctx, pid, call.opts(), &made, call.err()));
        own(made);
    }
    int fd() const noexcept
    {
        return flame_sampler_fd(get());
    }
    void drain(tree &into)
    {
        detail::call call;
        call.finish(flame_sampler_drain(get(), into.get(), call.err()));
    }
    void stop() noexcept
    {
        flame_sampler_stop(get());
    }
};

} // namespace flame

#endif
