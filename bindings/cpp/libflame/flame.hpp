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

/** A sample's labels, as in `{{"thread", "worker-3"}}`. */
using labels = options;

/** One weight for each of the first metrics. A single number will do. */
struct values : std::vector<int64_t> {
    values(int64_t value = 1) : vector(1, value)
    {
    }
    values(std::initializer_list<int64_t> all) : vector(all)
    {
    }
    values(std::vector<int64_t> all) : vector(std::move(all))
    {
    }
};

/** Who ran a sample and when, as in flame_sample. A time of 0 is none. */
struct origin {
    origin(flame_labels_id who = FLAME_NO_LABELS, int64_t when = 0, int64_t length = 0)
        : labels(who), time(when), duration(length)
    {
    }
    flame_labels_id labels; // NOLINT(misc-non-private-member-variables-in-classes): plain data
    int64_t time, duration; // NOLINT(misc-non-private-member-variables-in-classes)
};

namespace detail
{

inline flame_str str(const std::string &text) noexcept
{
    return {text.data(), text.size()};
}

inline std::vector<flame_label> raw_labels(const labels &given)
{
    std::vector<flame_label> raw;
    for (const auto &label : given)
        raw.push_back({sizeof(flame_label), str(label.first), str(label.second), {}, 0});
    return raw;
}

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

    /** Returns its index. */
    uint32_t add_metric(const std::string &name, const std::string &unit = "count",
                        uint32_t decimals = 0)
    {
        const flame_metric metric{sizeof metric, name.c_str(), unit.c_str(), decimals, 0, 0, 0};
        uint32_t index = FLAME_NONE;
        check(flame_tree_add_metric(get(), &metric, &index));
        return index;
    }
    /** Their strings are valid until the tree next changes. */
    std::vector<flame_metric> metrics() const
    {
        std::vector<flame_metric> all(size_t(flame_tree_stat(get(), FLAME_STAT_METRICS)));
        for (uint32_t i = 0; i < all.size(); i++) {
            all[i].size = sizeof all[i];
            check(flame_tree_metric(get(), i, &all[i]));
        }
        return all;
    }
    /** Empty if the metadata has no such key. */
    std::string meta(const std::string &key) const
    {
        const char *value = flame_tree_get_meta(get(), key.c_str());
        return value ? value : "";
    }
    void set_meta(const std::string &key, const std::string &value)
    {
        check(flame_tree_set_meta(get(), key.c_str(), value.c_str()));
    }
    /** Those of the diff or transform that made the tree. */
    std::vector<std::string> warnings() const
    {
        std::vector<std::string> all;
        while (const char *warning = flame_tree_warning(get(), all.size()))
            all.emplace_back(warning);
        return all;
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
    flame_labels_id intern_labels(const labels &given)
    {
        std::vector<flame_label> raw = detail::raw_labels(given);
        flame_labels_id id = FLAME_NO_LABELS;
        check(flame_tree_intern_labels(get(), raw.data(), raw.size(), &id));
        return id;
    }
    /** Add a stack, root first, from any container of names, of flame_frame or of frames' ids. */
    template <class Stack = std::vector<std::string>>
    void add_sample(const Stack &stack, const values &weights = 1, origin from = {})
    {
        std::vector<flame_frame_id> ids;
        for (const auto &frame : stack)
            ids.push_back(id_of(frame)); // NOLINT(performance-*): a range may have no size
        const flame_sample sample{sizeof sample, ids.data(), ids.size(),    FLAME_ROOT,
                                  from.labels,   from.time,  from.duration, 0};
        check(flame_tree_add_samples(get(), &sample, 1, weights.data(), weights.size()));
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
    static flame_frame_id id_of(flame_frame_id id) noexcept
    {
        return id;
    }
    flame_frame_id id_of(const flame_frame &frame)
    {
        return intern(frame);
    }
    template <class Name, class = decltype(std::string(std::declval<const Name &>()))>
    flame_frame_id id_of(const Name &name)
    {
        const std::string &text = static_cast<std::string>(name);
        flame_frame frame{};
        frame.name = detail::str(text);
        return intern(frame);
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
    /** With labels, a time or several values. Async-signal-safe. */
    flame_status add(const flame_raw_sample &sample, const int64_t *weights, size_t n) noexcept
    {
        return flame_recorder_add_sample(get(), &sample, weights, n);
    }
    /** Not for signal handlers, as it allocates. */
    /** The option "lasting-bytes" gives labels and stacks more room. */
    uint32_t intern_labels(const labels &given)
    {
        std::vector<flame_label> raw = detail::raw_labels(given);
        uint32_t id = FLAME_NO_LABELS;
        check(flame_recorder_intern_labels(get(), raw.data(), raw.size(), &id));
        return id;
    }
    /** Async-signal-safe. Without room it gives the id of "[lost]". */
    uint32_t intern_stack(const flame_raw_sample &sample) noexcept
    {
        uint32_t id = 0;
        flame_recorder_intern_stack(get(), &sample, &id);
        return id;
    }
    /** Async-signal-safe. */
    flame_status add_to(uint32_t stack, const int64_t *weights, size_t n) noexcept
    {
        return flame_recorder_add_to(get(), stack, weights, n);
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
