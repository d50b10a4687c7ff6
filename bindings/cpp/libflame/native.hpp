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

/** A sampling profiler. With `{{"method", "auto"}}`, a process can sample itself anywhere. */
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
    /** For the calling thread's samples from now on. */
    void set_labels(const labels &given)
    {
        std::vector<flame_label> raw = detail::raw_labels(given);
        check(flame_sampler_set_labels(get(), raw.data(), raw.size()));
    }
};

/**
 * Labels the calling thread's samples until its scope ends. Scopes nest: an inner one adds to the
 * labels of those around it, and wins where a key is the same. The sampler must outlive it.
 */
class scoped_labels
{
  public:
    scoped_labels(sampler &of, labels given)
        : sampler_(of.get()), labels_(std::move(given)), outer_(innermost())
    {
        flame_status status = apply(this, sampler_);
        if (status != FLAME_OK)
            apply(outer_, sampler_);
        check(status);
        innermost() = this;
    }
    ~scoped_labels()
    {
        /* Coroutines may end their scopes in any order. */
        scoped_labels **link = &innermost();
        while (*link && *link != this)
            link = &(*link)->outer_;
        if (*link)
            *link = outer_;
        apply(innermost(), sampler_);
    }
    scoped_labels(const scoped_labels &) = delete;
    scoped_labels &operator=(const scoped_labels &) = delete;

  private:
    static scoped_labels *&innermost() noexcept
    {
        static thread_local scoped_labels *scope = nullptr;
        return scope;
    }
    static bool has_key(const flame_label *found, size_t count, const std::string &key) noexcept
    {
        for (size_t i = 0; i < count; i++) {
            if (key.compare(0, key.size(), found[i].key.data, found[i].key.len) == 0)
                return true;
        }
        return false;
    }
    static flame_status apply(const scoped_labels *scope, flame_sampler *to) noexcept
    {
        enum { most_labels = 16 };
        flame_label found[most_labels];
        size_t count = 0;
        for (; scope; scope = scope->outer_) {
            size_t inner_count = count;
            for (const auto &label : scope->labels_) {
                if (scope->sampler_ != to || has_key(found, inner_count, label.first))
                    continue;
                if (count == most_labels)
                    return FLAME_ERR_LIMIT;
                found[count++] = {sizeof(flame_label),
                                  detail::str(label.first),
                                  detail::str(label.second),
                                  {},
                                  0};
            }
        }
        return flame_sampler_set_labels(to, found, count);
    }

    flame_sampler *sampler_;
    labels labels_;
    scoped_labels *outer_;
};

} // namespace flame

#endif
