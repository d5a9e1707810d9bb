/*
 * libtilecache: run compiled GPU kernels out of a cache, with no Python.
 *
 *     tc_open_cache(path, NULL, &cache);             describe: no writes, no CUDA
 *     tc_lookup(cache, "matmul", args, 3, &entry);   choose the fastest variant that fits
 *     tc_load(entry, 0, &kernel);                    verify, load, initialise
 *     tc_launch(kernel, args, 3, stream);            check and call; nothing else
 *     tc_close_cache(cache);
 *
 * Caveats
 * - Loading an entry runs its code in your process. Whoever can write the cache can do the same.
 * - Loaded code is never unloaded, because a stream or a graph may still use it.
 * - A name is read at its first use and stays as it was until tc_refresh, or its files go.
 * - Every call but tc_close_cache is thread-safe.
 * - CUDA does not survive fork(). Opening and listing make no driver call, and neither does a
 *   lookup when tc_options.target is set.
 *
 * See <tilecache/inspect.h> to list a cache, and <tilecache/write.h> to change one.
 */
#ifndef TILECACHE_H
#define TILECACHE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TC_VERSION_MAJOR 0
#define TC_VERSION_MINOR 2
#define TC_VERSION_PATCH 0

#define TC_API __attribute__((visibility("default")))

/* The version of the library that is running, as "MAJOR.MINOR.PATCH". */
TC_API const char *tc_library_version(void);

/* ---- Errors ---- */

typedef enum tc_status {
    TC_OK = 0,
    TC_ERROR_NO_MATCH = 1,     /* no such name, or no variant fits the arguments and device */
    TC_ERROR_AMBIGUOUS = 2,    /* several entries could be meant */
    TC_ERROR_ARGUMENT = 3,     /* wrong count, kind, dtype, shape, range, device or stream */
    TC_ERROR_LAYOUT = 4,       /* only strides or alignment are wrong: a copy would do */
    TC_ERROR_CORRUPT = 5,      /* a file is damaged or missing */
    TC_ERROR_UNTRUSTED = 6,    /* anyone could have written the code, or it is not signed */
    TC_ERROR_UNSUPPORTED = 7,  /* a newer format, or code that this machine cannot run */
    TC_ERROR_NO_DRIVER = 8,    /* no CUDA driver or HIP runtime, or no GPU */
    TC_ERROR_NOT_PREPARED = 9, /* tc_dispatch would have to load, and was told not to */
    TC_ERROR_KERNEL = 10,      /* the kernel failed; no other status leaves work on the stream */
    TC_ERROR_IO = 11,
    TC_ERROR_NO_MEMORY = 12,
    TC_ERROR_DRIVER = 13,     /* a driver call failed before anything was launched */
    TC_ERROR_NAME_IN_USE = 14 /* publishing: the name already holds other code */
} tc_status;

/*
 * The cause of this thread's latest failure and what to do about it, on one or more lines.
 * Never NULL. Valid until the thread's next call into the library.
 */
TC_API const char *tc_last_error(void);

/* A short, constant name such as "no match". */
TC_API const char *tc_status_name(tc_status status);

/* ---- Tensors, with the layout and meaning of DLPack's ---- */

enum {
    TC_DEVICE_HOST = 1,
    TC_DEVICE_CUDA = 2,
    TC_DEVICE_CUDA_PINNED = 3,  /* accepted by host and CUDA kernels alike */
    TC_DEVICE_ROCM = 10,        /* an AMD GPU */
    TC_DEVICE_ROCM_PINNED = 11, /* accepted by host and HIP kernels alike */
    TC_DEVICE_CUDA_MANAGED = 13 /* accepted on any NVIDIA GPU */
};

typedef struct tc_device {
    int32_t device_type;
    int32_t device_id;
} tc_device;

typedef struct tc_dtype {
    uint8_t code; /* a DLDataTypeCode */
    uint8_t bits;
    uint16_t lanes;
} tc_dtype;

static const tc_dtype TC_I4 = {0, 4, 1}, TC_I8 = {0, 8, 1}, TC_I16 = {0, 16, 1};
static const tc_dtype TC_I32 = {0, 32, 1}, TC_I64 = {0, 64, 1};
static const tc_dtype TC_U4 = {1, 4, 1}, TC_U8 = {1, 8, 1}, TC_U16 = {1, 16, 1};
static const tc_dtype TC_U32 = {1, 32, 1}, TC_U64 = {1, 64, 1};
static const tc_dtype TC_F16 = {2, 16, 1}, TC_F32 = {2, 32, 1}, TC_F64 = {2, 64, 1};
static const tc_dtype TC_BF16 = {4, 16, 1}, TC_BOOL = {6, 8, 1};
static const tc_dtype TC_F8E4M3 = {10, 8, 1}, TC_F8E5M2 = {12, 8, 1}, TC_F4E2M1 = {17, 4, 1};

typedef struct tc_tensor {
    void *data;
    tc_device device;
    int32_t ndim;
    tc_dtype dtype;
    const int64_t *shape;
    const int64_t *strides; /* in elements; NULL means compact and row-major */
    uint64_t byte_offset;   /* added to data */
} tc_tensor;

/* A compact tensor in the memory of an NVIDIA GPU. It points to `shape`, which must outlive it. */
static inline tc_tensor tc_cuda_tensor(void *data, int device, tc_dtype dtype, int ndim,
                                       const int64_t *shape)
{
    tc_tensor tensor = {data, {TC_DEVICE_CUDA, device}, ndim, dtype, shape, NULL, 0};
    return tensor;
}

/* A compact tensor in the memory of an AMD GPU. It points to `shape`, which must outlive it. */
static inline tc_tensor tc_rocm_tensor(void *data, int device, tc_dtype dtype, int ndim,
                                       const int64_t *shape)
{
    tc_tensor tensor = {data, {TC_DEVICE_ROCM, device}, ndim, dtype, shape, NULL, 0};
    return tensor;
}

/* A compact tensor in host memory. It points to `shape`, which must outlive it. */
static inline tc_tensor tc_host_tensor(void *data, tc_dtype dtype, int ndim, const int64_t *shape)
{
    tc_tensor tensor = {data, {TC_DEVICE_HOST, 0}, ndim, dtype, shape, NULL, 0};
    return tensor;
}

/* ---- Arguments ----
 *
 * Pass one per parameter of the signature, outputs included; then an integer for each symbol that
 * those do not determine, as happens with raw pointers; then, optionally, the workspace.
 * The library keeps no pointer to an argument or a tensor after a call returns.
 */

enum {
    TC_ARG_NONE = 0,
    TC_ARG_TENSOR = 1,
    TC_ARG_POINTER = 2,
    TC_ARG_INT = 3,
    TC_ARG_FLOAT = 4,
    TC_ARG_WORKSPACE = 5
};

typedef struct tc_arg {
    int64_t kind;
    union {
        const tc_tensor *tensor;
        void *pointer;
        int64_t integer;
        double real;
    } value;
    size_t size; /* of a workspace, in bytes */
} tc_arg;

/* An optional parameter left out or, in a lookup, an output that is not allocated yet. */
static inline tc_arg tc_arg_none(void)
{
    tc_arg arg = {TC_ARG_NONE, {NULL}, 0};
    return arg;
}

static inline tc_arg tc_arg_tensor(const tc_tensor *tensor)
{
    tc_arg arg = {TC_ARG_TENSOR, {tensor}, 0};
    return arg;
}

/* A tensor given as a `const DLTensor *`. */
static inline tc_arg tc_arg_dltensor(const void *tensor)
{
    return tc_arg_tensor((const tc_tensor *)tensor);
}

/* Stands for a tensor, of which only the alignment can then be checked. */
static inline tc_arg tc_arg_pointer(void *pointer)
{
    tc_arg arg = {TC_ARG_POINTER, {NULL}, 0};
    arg.value.pointer = pointer;
    return arg;
}

static inline tc_arg tc_arg_int(int64_t integer)
{
    tc_arg arg = {TC_ARG_INT, {NULL}, 0};
    arg.value.integer = integer;
    return arg;
}

static inline tc_arg tc_arg_float(double real)
{
    tc_arg arg = {TC_ARG_FLOAT, {NULL}, 0};
    arg.value.real = real;
    return arg;
}

/*
 * Scratch memory on the kernel's device, aligned like its tensors. A variant that needs more than
 * `size` does not fit, so look up with (NULL, SIZE_MAX) if you will allocate what is asked for.
 */
static inline tc_arg tc_arg_workspace(void *memory, size_t size)
{
    tc_arg arg = {TC_ARG_WORKSPACE, {NULL}, size};
    arg.value.pointer = memory;
    return arg;
}

/* ---- Caches ---- */

typedef struct tc_cache tc_cache;
typedef struct tc_entry tc_entry;   /* describes one kernel; valid until its cache closes */
typedef struct tc_kernel tc_kernel; /* an entry loaded on a device; valid as long */

/*
 * A CUstream or cudaStream_t or, with a cast, a hipStream_t. NULL is the legacy default stream.
 * Host kernels ignore it.
 */
typedef struct CUstream_st *tc_stream;

typedef enum tc_log_level { TC_LOG_WARNING = 1, TC_LOG_INFO = 2 } tc_log_level;

/* Runs on the thread that made the call, never under a lock, and never from tc_launch. */
typedef void (*tc_log_fn)(tc_log_level level, const char *message, void *context);

enum {
    TC_OPEN_PREPARED_ONLY = 1,        /* tc_dispatch never loads */
    TC_OPEN_TRUST_WORLD_WRITABLE = 2, /* load code that anyone here could have written */
    TC_OPEN_COPY_IF_NOEXEC = 4,       /* on a noexec mount, load a copy held in memory */
    TC_OPEN_RECORD_SHAPES = 8,        /* keep in memory what tc_save_shapes writes */
    TC_OPEN_COUNT = 16                /* count hits, misses, loads and launches */
};

/* Start from TC_OPTIONS_INIT. Zero means the default. Strings are copied. */
typedef struct tc_options {
    uint32_t size;
    uint32_t flags;
    const char *target;    /* choose for this architecture ("sm_90") without asking the driver */
    const char *gpu_model; /* with `target`: whose measurements count ("NVIDIA H200") */
    tc_log_fn log;
    void *log_context;
    const char *trusted_keys; /* minisign public keys, as text; one must have signed each layer */
} tc_options;

/* clang-format off */
#define TC_OPTIONS_INIT {sizeof(tc_options), 0, NULL, NULL, NULL, NULL, NULL}
/* clang-format on */

/*
 * Opens a cache of ours, a bundle, or a producer's cache directory or single entry, in place.
 * Several paths joined by ':' are layers, and the first that has a name owns it. A NULL path means
 * $TILECACHE_DIR, else $XDG_CACHE_HOME/tilecache, else ~/.cache/tilecache. `options` may be NULL.
 * Writes nothing. Fails with ARGUMENT, IO, CORRUPT or UNSUPPORTED; with `trusted_keys`, also with
 * UNTRUSTED unless every layer is a bundle that one of them signed.
 */
TC_API tc_status tc_open_cache(const char *path, const tc_options *options, tc_cache **cache);

/* Frees the cache with its entries and kernels. Work already launched goes on. Accepts NULL. */
TC_API void tc_close_cache(tc_cache *cache);

/* ---- Choosing, loading, launching ---- */

/*
 * Chooses the best variant of `name` for these arguments, on the tensors' device or, if there are
 * no tensors, the current context's. `name` may also be '@' and an id or a producer's key, or a
 * unique prefix of either. Data pointers may be NULL. Runs no cached code, but may read files.
 * A miss is NO_MATCH, or LAYOUT if a copy would fit; tc_last_error says why each variant lost.
 * Arguments that no variant could take, such as too few, are ARGUMENT.
 */
TC_API tc_status tc_lookup(tc_cache *cache, const char *name, const tc_arg *args, size_t nargs,
                           const tc_entry **entry);

/*
 * Verifies and loads the entry's code, and initialises it in the primary context of `device`,
 * which counts the GPUs of the entry's vendor, and which host kernels ignore. Idempotent; the first
 * call blocks. Fails with CORRUPT, UNTRUSTED, UNSUPPORTED, NO_DRIVER, DRIVER, or KERNEL if the
 * code's own initialisation fails.
 */
TC_API tc_status tc_load(const tc_entry *entry, int device, tc_kernel **kernel);

/*
 * Checks the arguments, then launches on `stream`. Does not allocate, block or synchronise, so it
 * may be captured in a graph, and leaves the current context as it was. Fails with ARGUMENT,
 * LAYOUT or DRIVER before anything is launched, or with KERNEL.
 */
TC_API tc_status tc_launch(tc_kernel *kernel, const tc_arg *args, size_t nargs, tc_stream stream);

/*
 * Lookup, load and launch in one step. It remembers hits and misses, so both are cheap again, and
 * for a second also that the code was CORRUPT, UNTRUSTED or UNSUPPORTED.
 */
TC_API tc_status tc_dispatch(tc_cache *cache, const char *name, const tc_arg *args, size_t nargs,
                             tc_stream stream);

typedef struct tc_call {
    const char *name;
    const tc_arg *args; /* as for tc_lookup; NULL means every variant that runs on the device */
    size_t nargs;
} tc_call;

#define TC_NO_GPU (-1)

/*
 * Loads what these calls would run on `device` or the host, or with NULL `calls` all that could,
 * so that no dispatch has to. Blocks, and may use threads of its own, which end before it returns;
 * so do not call it from a library's constructor. It goes on past failures, then fails as the first
 * did; tc_last_error gives their number.
 */
TC_API tc_status tc_preload(tc_cache *cache, const tc_call *calls, size_t count, int device);

/*
 * `status` is TC_OK if the name is new or has changed, and NO_MATCH if it has been removed. Any
 * other means that it stays as it was, and `problem` says why. It may call into the library.
 */
typedef void (*tc_refresh_visitor)(const char *name, tc_status status, const char *problem,
                                   void *context);

/*
 * Picks up what has been published, removed or rolled back, while other threads go on launching.
 * It reads again each name that the cache has been asked for, and shows those that changed to
 * `visit`, which may be NULL. Entries, kernels, graphs and sequence steps keep their old code.
 * A name's new variants are first loaded wherever its old ones were, and if one fails to load the
 * name stays as it was. Blocks. It goes on past a name that it cannot update, then fails as the
 * first did.
 */
TC_API tc_status tc_refresh(tc_cache *cache, tc_refresh_visitor visit, void *context);

/*
 * Writes the distinct lookups and dispatches so far that missed, or whose variant was not measured
 * at that shape, for `tilecache tune --shapes`. The cache must be TC_OPEN_RECORD_SHAPES. Replaces
 * the file in one step, and blocks. Fails with ARGUMENT, IO or NO_MEMORY.
 */
TC_API tc_status tc_save_shapes(tc_cache *cache, const char *path);

/* ---- What to allocate ---- */

#define TC_MAX_RANK 8

typedef struct tc_shape {
    tc_dtype dtype;
    int32_t ndim;
    int64_t shape[TC_MAX_RANK];
    int64_t strides[TC_MAX_RANK];
    size_t bytes;
} tc_shape;

/* What the tensor at `args[index]` must be, given arguments as for tc_lookup. */
TC_API tc_status tc_output_shape(const tc_entry *entry, const tc_arg *args, size_t nargs,
                                 size_t index, tc_shape *shape);

/* The workspace that the entry needs for these arguments; 0 if it needs none. */
TC_API tc_status tc_workspace_size(const tc_entry *entry, const tc_arg *args, size_t nargs,
                                   size_t *bytes);

/* The most that any variant of `name` needs for these arguments: enough to rule none out. */
TC_API tc_status tc_max_workspace_size(tc_cache *cache, const char *name, const tc_arg *args,
                                       size_t nargs, size_t *bytes);

#ifdef __cplusplus
}
#endif

#endif
