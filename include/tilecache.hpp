/*
 * libtilecache for C++17. It adds no state and no rule to <tilecache.h>, which is the reference.
 *
 *     tilecache::Cache cache(path);
 *     auto a = tilecache::Tensor::cuda(memory, 0, TC_F16, {m, 1024});
 *     tilecache::Kernel kernel = cache.lookup("matmul", a, b, c, 0.5f).load(0);
 *     kernel(stream, a, b, c, 0.5f);
 *
 * An argument is a Tensor, a tc_tensor or one of DLPack's tensors, or a pointer to any of them; a
 * number; any other pointer, as raw memory; nullptr or an empty std::optional, for none; or a
 * tc_arg. Failures throw Error. A launch allocates nothing unless it throws.
 */
#ifndef TILECACHE_HPP
#define TILECACHE_HPP

#include <algorithm>
#include <array>
#include <exception>
#include <initializer_list>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include <tilecache.h>
#include <tilecache/inspect.h>
#include <tilecache/sequence.h>

namespace tilecache
{

/* ---- Errors ---- */

class Error : public std::runtime_error
{
  public:
    Error(tc_status status, const char *message) : std::runtime_error(message), status_(status)
    {
    }

    tc_status status() const noexcept
    {
        return status_;
    }

  private:
    tc_status status_;
};

/* Throws unless a call of the C API has succeeded. */
inline void check(tc_status status)
{
    if (status != TC_OK) {
        throw Error(status, tc_last_error());
    }
}

/* ---- Arguments ---- */

/* Describes memory that it does not own. Unlike a tc_tensor, it holds its shape and strides. */
class Tensor
{
  public:
    /* Copies the description. Its data may be NULL, for a lookup. */
    explicit Tensor(const tc_tensor &tensor)
    {
        if (tensor.ndim < 0 || tensor.ndim > TC_MAX_RANK || (tensor.ndim > 0 && !tensor.shape)) {
            throw Error(TC_ERROR_ARGUMENT, "a tensor needs a shape of 0 to 8 dimensions");
        }
        assign(tensor);
    }

    /* An output, as Entry::output_shape describes it. */
    Tensor(void *data, tc_device device, const tc_shape &shape)
        : Tensor(tc_tensor{data, device, shape.ndim, shape.dtype, shape.shape, shape.strides, 0})
    {
    }

    static Tensor cuda(void *data, int device, tc_dtype dtype, std::initializer_list<int64_t> shape)
    {
        const int ndim = static_cast<int>(shape.size());
        return Tensor(tc_cuda_tensor(data, device, dtype, ndim, shape.begin()));
    }

    static Tensor rocm(void *data, int device, tc_dtype dtype, std::initializer_list<int64_t> shape)
    {
        const int ndim = static_cast<int>(shape.size());
        return Tensor(tc_rocm_tensor(data, device, dtype, ndim, shape.begin()));
    }

    static Tensor host(void *data, tc_dtype dtype, std::initializer_list<int64_t> shape)
    {
        return Tensor(tc_host_tensor(data, dtype, static_cast<int>(shape.size()), shape.begin()));
    }

    Tensor(const Tensor &other) noexcept
    {
        assign(other.tensor_);
    }

    Tensor &operator=(const Tensor &other) noexcept
    {
        if (this != &other) {
            assign(other.tensor_);
        }
        return *this;
    }

    /* The same tensor with these strides, in elements. */
    [[nodiscard]] Tensor with_strides(std::initializer_list<int64_t> strides) const
    {
        if (strides.size() != static_cast<size_t>(tensor_.ndim)) {
            throw Error(TC_ERROR_ARGUMENT, "a tensor needs one stride for each dimension");
        }
        tc_tensor strided = tensor_;
        strided.strides = strides.begin();
        return Tensor(strided);
    }

    const tc_tensor &get() const noexcept
    {
        return tensor_;
    }

  private:
    void assign(const tc_tensor &tensor) noexcept
    {
        tensor_ = tensor;
        std::copy_n(tensor.shape, tensor.ndim, shape_);
        tensor_.shape = shape_;
        if (tensor.strides) {
            std::copy_n(tensor.strides, tensor.ndim, strides_);
            tensor_.strides = strides_;
        }
    }

    tc_tensor tensor_;
    int64_t shape_[TC_MAX_RANK];
    int64_t strides_[TC_MAX_RANK];
};

/* A kernel's name or a path, as either kind of string. It is only ever a parameter. */
class Text
{
  public:
    Text(const char *text) noexcept : text_(text)
    {
    }

    Text(const std::string &text) noexcept : text_(text.c_str())
    {
    }

    const char *get() const noexcept
    {
        return text_;
    }

  private:
    const char *text_;
};

namespace detail
{

/* DLPack's types are known by their members, so that its header need not be included. */
template <class T, class = void> inline constexpr bool is_plain_tensor = false;
template <class T>
inline constexpr bool is_plain_tensor<T, std::void_t<decltype(T::byte_offset), decltype(T::ndim)>> =
    sizeof(T) == sizeof(tc_tensor);

template <class T, class = void> inline constexpr bool is_managed_tensor = false;
template <class T>
inline constexpr bool is_managed_tensor<T, std::void_t<decltype(T::dl_tensor)>> = true;

template <class T, class = void> inline constexpr bool is_versioned_tensor = false;
template <class T>
inline constexpr bool
    is_versioned_tensor<T, std::void_t<decltype(T::version), decltype(T::flags)>> = true;

template <class T>
inline constexpr bool is_tensor =
    std::is_same_v<T, Tensor> || is_plain_tensor<T> || is_managed_tensor<T>;

template <class T> inline constexpr bool is_optional = false;
template <class T> inline constexpr bool is_optional<std::optional<T>> = true;

/* A DLTensor alone does not show that it must be read in another way. */
template <class T> void check_versioned_tensor(const T &value)
{
    constexpr uint64_t sub_byte_is_padded = 4;
    if (value.version.major != 1) {
        throw Error(TC_ERROR_UNSUPPORTED, "a tensor is not of DLPack 1.x; export it as that");
    }
    if ((value.flags & sub_byte_is_padded) != 0 && value.dl_tensor.dtype.bits < 8) {
        throw Error(TC_ERROR_ARGUMENT, "a tensor's sub-byte elements are padded; pack them");
    }
}

template <class T> tc_arg to_arg(const T &value)
{
    if constexpr (std::is_same_v<T, tc_arg>) {
        return value;
    } else if constexpr (std::is_same_v<T, Tensor>) {
        return tc_arg_tensor(&value.get());
    } else if constexpr (is_plain_tensor<T>) {
        return tc_arg_dltensor(&value);
    } else if constexpr (is_managed_tensor<T>) {
        if constexpr (is_versioned_tensor<T>) {
            check_versioned_tensor(value);
        }
        return to_arg(value.dl_tensor);
    } else if constexpr (std::is_integral_v<T>) {
        return tc_arg_int(static_cast<int64_t>(value));
    } else if constexpr (std::is_floating_point_v<T>) {
        return tc_arg_float(static_cast<double>(value));
    } else if constexpr (std::is_null_pointer_v<T> || std::is_same_v<T, std::nullopt_t>) {
        return tc_arg_none();
    } else if constexpr (is_optional<T> || is_tensor<std::remove_cv_t<std::remove_pointer_t<T>>>) {
        return value ? to_arg(*value) : tc_arg_none();
    } else {
        static_assert(std::is_pointer_v<std::decay_t<T>>,
                      "a kernel takes tensors, pointers, numbers, nullptr and tc_arg");
        return tc_arg_pointer(const_cast<void *>(static_cast<const void *>(value)));
    }
}

/* The result points to the tensors among `values`. */
template <class... Values> std::array<tc_arg, sizeof...(Values)> to_args(const Values &...values)
{
    return {to_arg(values)...};
}

/* False for a miss, after which a caller can fall back. Other failures throw. */
inline bool is_hit(tc_status status)
{
    if (status == TC_ERROR_NO_MATCH || status == TC_ERROR_LAYOUT ||
        status == TC_ERROR_NOT_PREPARED) {
        return false;
    }
    check(status);
    return true;
}

struct Deleter {
    void operator()(tc_cache *cache) const noexcept
    {
        tc_close_cache(cache);
    }

    void operator()(tc_sequence *sequence) const noexcept
    {
        tc_free_sequence(sequence);
    }
};

} // namespace detail

/* ---- Kernels and entries: handles that are free to copy, and valid as long as their cache ---- */

class Kernel
{
  public:
    /* Launching an empty one throws. */
    Kernel() noexcept = default;

    explicit Kernel(tc_kernel *kernel) noexcept : kernel_(kernel)
    {
    }

    template <class... Values> void operator()(tc_stream stream, const Values &...values) const
    {
        const auto args = detail::to_args(values...);
        check(tc_launch(kernel_, args.data(), args.size(), stream));
    }

    tc_kernel *get() const noexcept
    {
        return kernel_;
    }

  private:
    tc_kernel *kernel_ = nullptr;
};

class Entry
{
  public:
    explicit Entry(const tc_entry *entry) noexcept : entry_(entry)
    {
    }

    Kernel load(int device) const
    {
        tc_kernel *kernel = nullptr;
        check(tc_load(entry_, device, &kernel));
        return Kernel(kernel);
    }

    /* What the argument at `index` must be. Pass nullptr for outputs that do not exist yet. */
    template <class... Values> tc_shape output_shape(size_t index, const Values &...values) const
    {
        const auto args = detail::to_args(values...);
        tc_shape shape;
        check(tc_output_shape(entry_, args.data(), args.size(), index, &shape));
        return shape;
    }

    template <class... Values> size_t workspace_size(const Values &...values) const
    {
        const auto args = detail::to_args(values...);
        size_t bytes = 0;
        check(tc_workspace_size(entry_, args.data(), args.size(), &bytes));
        return bytes;
    }

    const tc_entry_info &info() const noexcept
    {
        return *tc_entry_describe(entry_);
    }

    tc_counters counters() const
    {
        tc_counters counters = TC_COUNTERS_INIT;
        check(tc_entry_counters(entry_, &counters));
        return counters;
    }

    const tc_entry *get() const noexcept
    {
        return entry_;
    }

  private:
    const tc_entry *entry_;
};

/* ---- Caches and sequences: owners, which can be moved ---- */

/* Threads may share one. */
class Cache
{
  public:
    /* `flags` are TC_OPEN_ values. */
    explicit Cache(Text path = nullptr, uint32_t flags = 0) : Cache(path, options_with(flags))
    {
    }

    Cache(Text path, const tc_options &options)
    {
        tc_cache *cache = nullptr;
        check(tc_open_cache(path.get(), &options, &cache));
        cache_.reset(cache);
    }

    template <class... Values> Entry lookup(Text name, const Values &...values) const
    {
        const auto args = detail::to_args(values...);
        const tc_entry *entry = nullptr;
        check(tc_lookup(get(), name.get(), args.data(), args.size(), &entry));
        return Entry(entry);
    }

    /* Empty after NO_MATCH or LAYOUT, and tc_last_error says why. */
    template <class... Values>
    [[nodiscard]] std::optional<Entry> try_lookup(Text name, const Values &...values) const
    {
        const auto args = detail::to_args(values...);
        const tc_entry *entry = nullptr;
        if (!detail::is_hit(tc_lookup(get(), name.get(), args.data(), args.size(), &entry))) {
            return std::nullopt;
        }
        return Entry(entry);
    }

    template <class... Values>
    void dispatch(Text name, tc_stream stream, const Values &...values) const
    {
        const auto args = detail::to_args(values...);
        check(tc_dispatch(get(), name.get(), args.data(), args.size(), stream));
    }

    /* False after NO_MATCH, LAYOUT or NOT_PREPARED, none of which launches anything. */
    template <class... Values>
    [[nodiscard]] bool try_dispatch(Text name, tc_stream stream, const Values &...values) const
    {
        const auto args = detail::to_args(values...);
        return detail::is_hit(tc_dispatch(get(), name.get(), args.data(), args.size(), stream));
    }

    /* Loads all that runs on `device`. */
    void preload(int device) const
    {
        check(tc_preload(get(), nullptr, 0, device));
    }

    /* Loads every variant of these names that does. */
    void preload(int device, const std::vector<std::string> &names) const
    {
        std::vector<tc_call> calls;
        calls.reserve(names.size());
        for (const std::string &name : names) {
            calls.push_back({name.c_str(), nullptr, 0});
        }
        if (!calls.empty()) {
            check(tc_preload(get(), calls.data(), calls.size(), device));
        }
    }

    /*
     * tc_refresh, which calls `visit(name, status, problem)`. If that throws, the refresh is
     * completed without it, and then the exception is passed on.
     */
    template <class Visitor> void refresh(Visitor visit) const
    {
        struct Visit {
            Visitor &visit;
            std::exception_ptr thrown;
        } state{visit, nullptr};
        const auto relay = [](const char *name, tc_status status, const char *problem,
                              void *context) {
            auto *own = static_cast<Visit *>(context);
            try {
                if (!own->thrown) {
                    own->visit(name, status, problem);
                }
            } catch (...) {
                own->thrown = std::current_exception();
            }
        };
        const tc_status status = tc_refresh(get(), relay, &state);
        if (state.thrown) {
            std::rethrow_exception(state.thrown);
        }
        check(status);
    }

    void refresh() const
    {
        check(tc_refresh(get(), nullptr, nullptr));
    }

    template <class... Values> size_t max_workspace_size(Text name, const Values &...values) const
    {
        const auto args = detail::to_args(values...);
        size_t bytes = 0;
        check(tc_max_workspace_size(get(), name.get(), args.data(), args.size(), &bytes));
        return bytes;
    }

    /* Of one name, or of all. The cache must be TC_OPEN_COUNT. */
    tc_counters counters(Text name = nullptr) const
    {
        tc_counters counters = TC_COUNTERS_INIT;
        check(tc_cache_counters(get(), name.get(), &counters));
        return counters;
    }

    void save_shapes(Text path) const
    {
        check(tc_save_shapes(get(), path.get()));
    }

    tc_cache *get() const noexcept
    {
        return cache_.get();
    }

  private:
    static tc_options options_with(uint32_t flags) noexcept
    {
        tc_options options = TC_OPTIONS_INIT;
        options.flags = flags;
        return options;
    }

    std::unique_ptr<tc_cache, detail::Deleter> cache_;
};

/*
 * Launches that are replayed as one graph. For each round, clear it, add the steps and launch it:
 * only what differs from the round before is patched. One thread at a time may use it.
 */
class Sequence
{
  public:
    explicit Sequence(const Cache &cache)
    {
        tc_sequence *sequence = nullptr;
        check(tc_new_sequence(cache.get(), &sequence));
        sequence_.reset(sequence);
    }

    /* The cache must stay open. */
    explicit Sequence(const Cache &&) = delete;

    template <class... Values> void set(size_t index, Text name, const Values &...values)
    {
        const auto args = detail::to_args(values...);
        check(tc_sequence_set(sequence_.get(), index, name.get(), args.data(), args.size()));
        size_ = std::max(size_, index + 1);
    }

    template <class... Values> void add(Text name, const Values &...values)
    {
        set(size_, name, values...);
    }

    void truncate(size_t size)
    {
        check(tc_sequence_truncate(sequence_.get(), size));
        size_ = size;
    }

    void clear()
    {
        truncate(0);
    }

    void launch(tc_stream stream)
    {
        check(tc_sequence_launch(sequence_.get(), stream));
    }

    size_t size() const noexcept
    {
        return size_;
    }

  private:
    std::unique_ptr<tc_sequence, detail::Deleter> sequence_;
    size_t size_ = 0;
};

} // namespace tilecache

#endif
