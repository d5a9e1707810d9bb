/*
 * What we use of PyTorch's stable C interface, as of release 2.11.
 *
 * It is found at run time, so one build serves that release and later ones, and needs none of them.
 * A function that returns an int32_t gives 0 for success.
 */
#ifndef ADAPTERS_TORCH_API_H
#define ADAPTERS_TORCH_API_H

#include <stdbool.h>

#include <tilecache.h>

#define TORCH_INTERFACE_VERSION 0x020b000000000000

typedef struct AtenTensorOpaque *torch_tensor;
typedef struct StableListOpaque *torch_list;
typedef struct TorchLibraryOpaque *torch_library;

/* An argument or a result. Whoever takes a tensor, a list or an optional one must free it. */
union torch_value {
    int64_t integer;
    double real;
    torch_tensor tensor;
    torch_list list;
    union torch_value *optional; /* NULL for None */
};

typedef void torch_kernel(union torch_value *stack, uint64_t argument_count, uint64_t result_count);

/* Each is the field, the symbol, its result and its parameters. */
#define TORCH_FUNCTIONS(X)                                                                         \
    X(get_data, aoti_torch_get_data_ptr, int32_t, (torch_tensor, void **))                         \
    X(get_rank, aoti_torch_get_dim, int32_t, (torch_tensor, int64_t *))                            \
    X(get_sizes, aoti_torch_get_sizes, int32_t, (torch_tensor, int64_t **))                        \
    X(get_strides, aoti_torch_get_strides, int32_t, (torch_tensor, int64_t **))                    \
    X(get_dtype, aoti_torch_get_dtype, int32_t, (torch_tensor, int32_t *))                         \
    X(get_device_type, aoti_torch_get_device_type, int32_t, (torch_tensor, int32_t *))             \
    X(get_device_index, aoti_torch_get_device_index, int32_t, (torch_tensor, int32_t *))           \
    X(host_type, aoti_torch_device_type_cpu, int32_t, (void))                                      \
    X(cuda_type, aoti_torch_device_type_cuda, int32_t, (void))                                     \
    X(new_tensor, aoti_torch_empty_strided, int32_t,                                               \
      (int64_t, const int64_t *, const int64_t *, int32_t, int32_t, int32_t, torch_tensor *))      \
    X(free_tensor, aoti_torch_delete_tensor_object, int32_t, (torch_tensor))                       \
    X(list_size, torch_list_size, int32_t, (torch_list, size_t *))                                 \
    X(list_item, torch_list_get_item, int32_t, (torch_list, size_t, union torch_value *))          \
    X(free_list, torch_delete_list, int32_t, (torch_list))                                         \
    X(open_library, aoti_torch_library_init_impl, int32_t,                                         \
      (const char *, const char *, const char *, uint32_t, torch_library *))                       \
    X(implement, torch_library_impl, int32_t,                                                      \
      (torch_library, const char *, torch_kernel *, uint64_t))                                     \
    X(raise_unless, aoti_torch_check, void,                                                        \
      (bool, const char *, const char *, uint32_t, const char *))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): they would spoil the declarator. */
#define TORCH_FIELD(field, symbol, result, parameters) result(*field) parameters;

struct torch_api {
    TORCH_FUNCTIONS(TORCH_FIELD)
    void (*free_optional)(union torch_value *);
    int32_t (*get_stream)(int32_t device, tc_stream *stream); /* NULL if it has no CUDA */
};

extern struct torch_api torch;

/* For a process that has imported PyTorch. Returns NULL, or the name of what it lacks. */
TC_API const char *adapter_find_torch(void);

/* Both are false for a dtype that the other side lacks. */
bool dtype_from_torch(int32_t theirs, tc_dtype *ours);
bool dtype_to_torch(tc_dtype ours, int32_t *theirs);

#endif
