/**
 * libflame for C++11: owners that move but do not copy, errors as exceptions, and streams.
 *
 * Each call does what the C function of its name does, under the same rules for threads. get()
 * lends the C handle, for whatever is not wrapped here.
 */
#ifndef LIBFLAME_FLAME_HPP
#define LIBFLAME_FLAME_HPP

#include <libflame/flame.h>

#include <exception>
#include <functional>
#include <initializer_list>
#include <istream>
#include <memory>
#include <ostream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace flame
{

/** A failed call. An exception from a callback or a stream comes out as itself instead. */
class error : public std::runtime_error
{
  public:
    explicit error(const flame_error &cause) : std::runtime_error(cause.message), cause_(cause)
    {
    }
    flame_status status() const noexcept
    {
        return cause_.status;
    }
    /** The line, offset and errno. */
    const flame_error &details() const noexcept
    {
        return cause_;
    }

  private:
    flame_error cause_;
};

/** Throw unless the status of a C call is FLAME_OK. */
inline void check(flame_status status)
{
    if (status != FLAME_OK) {
        flame_error cause{};
        flame_error_set(&cause, status, flame_status_text(status));
        throw error(cause);
    }
}

/** Keys and values, as in `{{"title", "CPU"}, {"width", "800"}}`. */
struct options : std::vector<std::pair<std::string, std::string>> {
    /* Not all of vector's constructors: one of them would take a key and a value for iterators. */
    options() = default;
    options(std::initializer_list<value_type> pairs) : vector(pairs)
    {
    }
};

namespace detail
{

template <class Handle, void (*Free)(Handle *)> class owner
{
  public:
    /** NULL after a move or release(). */
    Handle *get() noexcept
    {
        return handle_.get();
    }
    const Handle *get() const noexcept
    {
        return handle_.get();
    }
    /** Hand the C handle over to the caller, who must free it. */
    Handle *release() noexcept
    {
        return handle_.release();
    }

  protected:
    void own(Handle *handle) noexcept
    {
        handle_.reset(handle);
    }

  private:
    struct deleter {
        void operator()(Handle *handle) const noexcept
        {
            Free(handle);
        }
    };
    std::unique_ptr<Handle, deleter> handle_;
};

/* One call into C. It holds back what a callback throws until the C frames have returned. */
class call
{
  public:
    /* `given` must outlive the call. */
    explicit call(const options &given = {})
    {
        for (const auto &option : given) {
            words_.push_back(option.first.c_str());
            words_.push_back(option.second.c_str());
        }
        words_.push_back(nullptr);
    }
    flame_opts opts() const noexcept
    {
        return words_.data();
    }
    flame_error *err() noexcept
    {
        return &cause_;
    }
    template <class Body> int32_t guard(Body body) noexcept
    {
        try {
            body();
            return 0;
        } catch (...) {
            thrown_ = std::current_exception();
            return 1;
        }
    }
    void finish(flame_status status) const
    {
        if (thrown_)
            std::rethrow_exception(thrown_);
        if (status != FLAME_OK)
            throw error(cause_);
    }

  private:
    std::vector<const char *> words_;
    flame_error cause_{};
    std::exception_ptr thrown_;
};

inline flame_error stream_failure(const char *message)
{
    flame_error cause{};
    flame_error_set(&cause, FLAME_ERR_IO, message);
    return cause;
}

inline const char *or_null(const std::string &text) noexcept
{
    return text.empty() ? nullptr : text.c_str();
}

} // namespace detail

/** An allocator and a set of plug-ins. It must outlive whatever is made with it. */
class context : public detail::owner<flame_context, flame_context_free>
{
  public:
    /** Neither `alloc` nor the hooks of a plug-in may throw. */
    explicit context(flame_alloc_fn alloc = nullptr, void *user = nullptr)
    {
        flame_context *made = nullptr;
        check(flame_context_new(alloc, user, &made));
        own(made);
    }
    void register_plugin(const flame_plugin &plugin)
    {
        detail::call call;
        call.finish(flame_context_register(get(), &plugin, call.err()));
    }
};

/** Stacks merged by their common prefixes. */
class tree : public detail::owner<flame_tree, flame_tree_free>
{
  public:
    explicit tree(const options &opts = {}, const flame_context *ctx = nullptr)
    {
        detail::call call(opts);
        flame_tree *made = nullptr;
        call.finish(flame_tree_new(ctx, call.opts(), &made, call.err()));
        own(made);
    }
    /** Take over a tree that a C function made. */
    static tree adopt(flame_tree *handle) noexcept
    {
        return tree(adopted{}, handle);
    }

    /** Add one stack of names, root first. */
    void add(const std::vector<const char *> &names, int64_t value = 1)
    {
        check(flame_tree_add_names(get(), names.data(), names.size(), value));
    }
    /** `frame.size` need not be set. */
    flame_frame_id intern(flame_frame frame)
    {
        flame_frame_id id = FLAME_NONE;
        frame.size = sizeof frame;
        check(flame_tree_intern(get(), &frame, &id));
        return id;
    }
    void add_stack(const std::vector<flame_frame_id> &frames, int64_t value = 1)
    {
        check(flame_tree_add_stack(get(), frames.data(), frames.size(), 0, &value, 1));
    }
    int64_t total(uint32_t metric = 0) const noexcept
    {
        return flame_tree_total(get(), metric);
    }

    void merge(const tree &other, const options &opts = {})
    {
        detail::call call(opts);
        call.finish(flame_tree_merge(get(), other.get(), call.opts(), call.err()));
    }
    tree transform(const std::string &name, const options &opts = {}) const
    {
        detail::call call(opts);
        flame_tree *made = nullptr;
        call.finish(flame_tree_transform(get(), name.c_str(), call.opts(), &made, call.err()));
        return adopt(made);
    }

    /** An equal tree, as flame_tree_copy() makes it. */
    tree copy() const
    {
        detail::call call;
        flame_tree *made = nullptr;
        call.finish(flame_tree_copy(get(), &made, call.err()));
        return adopt(made);
    }

    /** Write to a stream and flush it. A stream that fails gives FLAME_ERR_IO. */
    void emit(std::ostream &out, const std::string &format, const options &opts = {}) const
    {
        struct sink {
            detail::call call;
            std::ostream &out;
        } state{detail::call(opts), out};
        flame_write_fn write = [](void *user, const void *data, size_t len) {
            sink &to = *static_cast<sink *>(user);
            return to.call.guard([&] {
                if (!to.out.write(static_cast<const char *>(data), std::streamsize(len)).flush())
                    throw error(detail::stream_failure("cannot write to the stream"));
            });
        };
        state.call.finish(
            flame_emit(get(), format.c_str(), state.call.opts(), write, &state, state.call.err()));
    }
    /** An empty `format` goes by the suffix. */
    void emit_file(const std::string &path, const std::string &format = {},
                   const options &opts = {}) const
    {
        detail::call call(opts);
        call.finish(
            flame_emit_file(get(), detail::or_null(format), call.opts(), path.c_str(), call.err()));
    }

  private:
    struct adopted {
    };
    tree(adopted, flame_tree *handle) noexcept
    {
        own(handle);
    }
};

/** Write folded stacks. */
inline std::ostream &operator<<(std::ostream &out, const tree &stacks)
{
    stacks.emit(out, "folded");
    return out;
}

inline tree diff(const tree &before, const tree &after, const options &opts = {})
{
    detail::call call(opts);
    flame_tree *made = nullptr;
    call.finish(flame_tree_diff(before.get(), after.get(), call.opts(), &made, call.err()));
    return tree::adopt(made);
}

/** How to read. Every field may be left empty. */
struct read_settings {
    std::string format; /**< Detected if empty. */
    options opts;
    /** Hears of what is skipped or repaired. Without it, any such thing is an error. */
    std::function<void(const flame_error &)> warn;
    /** Hears of the bytes read and their total, and cancels by throwing. */
    std::function<void(uint64_t, uint64_t)> progress;
    const flame_context *ctx = nullptr;
};

namespace detail
{

struct reader {
    detail::call call;
    const read_settings &settings;
    std::istream *in;

    static int32_t pull(void *user, void *buffer, size_t capacity, size_t *got) noexcept
    {
        reader &self = *static_cast<reader *>(user);
        return self.call.guard([&] {
            if (!*self.in)
                throw error(stream_failure("cannot read from the stream"));
            /* read() would take the end for a failure, and throw if the stream is set to. */
            *got = size_t(
                self.in->rdbuf()->sgetn(static_cast<char *>(buffer), std::streamsize(capacity)));
        });
    }
    static int32_t warn(void *user, const flame_error *warning) noexcept
    {
        reader &self = *static_cast<reader *>(user);
        return self.call.guard([&] {
            if (!self.settings.warn)
                throw error(*warning);
            self.settings.warn(*warning);
        });
    }
    static int32_t progress(void *user, uint64_t done, uint64_t total) noexcept
    {
        reader &self = *static_cast<reader *>(user);
        return self.call.guard([&] { self.settings.progress(done, total); });
    }

    static tree run(const char *path, std::istream *in, const read_settings &settings)
    {
        reader self{detail::call(settings.opts), settings, in};
        flame_source source{};
        source.size = sizeof source;
        source.path = path;
        source.read = in ? pull : nullptr;
        source.warn = warn;
        source.progress = settings.progress ? progress : nullptr;
        source.user = &self;

        flame_tree *made = nullptr;
        flame_status status = flame_read(settings.ctx, &source, or_null(settings.format),
                                         self.call.opts(), &made, self.call.err());
        tree result = tree::adopt(made);
        self.call.finish(status);
        return result;
    }
};

} // namespace detail

/** Read a file or a folder. */
inline tree read_file(const std::string &path, const read_settings &settings = {})
{
    return detail::reader::run(path.c_str(), nullptr, settings);
}

/** Read a stream to its end. */
inline tree read(std::istream &in, const read_settings &settings = {})
{
    return detail::reader::run(nullptr, &in, settings);
}

/** Counts raw stacks inside signal handlers. */
class recorder : public detail::owner<flame_recorder, flame_recorder_free>
{
  public:
    /** Gives the frames of an address in a role, outermost first, interned in the drain's tree. */
    using symbolizer = std::function<std::vector<flame_frame_id>(uint64_t address, int32_t role)>;

    explicit recorder(const options &opts = {}, const flame_context *ctx = nullptr)
    {
        detail::call call(opts);
        flame_recorder *made = nullptr;
        call.finish(flame_recorder_new(ctx, call.opts(), &made, call.err()));
        own(made);
    }
    /** Async-signal-safe, and so it returns its status. */
    flame_status add(uint64_t tag, const uint64_t *addresses, size_t depth,
                     int64_t value = 1) noexcept
    {
        return flame_recorder_add(get(), tag, addresses, depth, &value, 1);
    }
    void drain(tree &into, const symbolizer &symbolize = {})
    {
        struct source {
            detail::call call;
            const symbolizer &symbolize;
        } state{detail::call(), symbolize};
        flame_symbolize_fn ask = [](void *user, flame_tree *, uint64_t address, int32_t role,
                                    flame_frame_id *frames, size_t capacity, size_t *count) {
            source &from = *static_cast<source *>(user);
            return from.call.guard([&] {
                std::vector<flame_frame_id> found = from.symbolize(address, role);
                for (*count = 0; *count < found.size() && *count < capacity; ++*count)
                    frames[*count] = found[*count];
            });
        };
        state.call.finish(flame_recorder_drain(get(), into.get(), symbolize ? ask : nullptr, &state,
                                               state.call.err()));
    }
    void after_fork() noexcept
    {
        flame_recorder_after_fork(get());
    }
};

} // namespace flame

#endif
