/* It compiles only if what the JAX handler declares of XLA agrees with XLA's own header. */
#include <xla/ffi/api/c_api.h>

#include "../../../src/python/adapters/xla_api.h"

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours);
#define SAME_FIELD(ours, our_field, theirs, their_field)                                           \
    SAME(offsetof(struct xla_##ours, our_field), offsetof(XLA_FFI_##theirs, their_field))          \
    SAME(XLA_SIZE(struct xla_##ours, our_field), XLA_SIZE(XLA_FFI_##theirs, their_field))
#define SAME_DTYPE(ours, theirs, number) SAME(number, XLA_FFI_DataType_##theirs)

/* NOLINTBEGIN(bugprone-sizeof-expression): some of the fields are pointers. */
/* clang-format off */
XLA_DTYPES(SAME_DTYPE)
SAME(XLA_MAJOR_VERSION, XLA_FFI_API_MAJOR)
SAME(XLA_MINOR_VERSION <= XLA_FFI_API_MINOR, 1)
SAME(XLA_INVALID_ARGUMENT, XLA_FFI_Error_Code_INVALID_ARGUMENT)
SAME(XLA_INTERNAL_ERROR, XLA_FFI_Error_Code_INTERNAL)
SAME(XLA_METADATA_EXTENSION, XLA_FFI_Extension_Metadata)
SAME(XLA_MAY_BE_CAPTURED, XLA_FFI_HANDLER_TRAITS_COMMAND_BUFFER_COMPATIBLE)
SAME_FIELD(version, major, Api_Version, major_version)
SAME_FIELD(version, minor, Api_Version, minor_version)
SAME_FIELD(metadata, version, Metadata, api_version)
SAME_FIELD(metadata, traits, Metadata, traits)
SAME_FIELD(extension, type, Metadata_Extension, extension_base.type)
SAME_FIELD(extension, metadata, Metadata_Extension, metadata)
SAME_FIELD(buffer, dtype, Buffer, dtype)
SAME_FIELD(buffer, data, Buffer, data)
SAME_FIELD(buffer, rank, Buffer, rank)
SAME_FIELD(buffer, sizes, Buffer, dims)
SAME_FIELD(array, count, Array, size)
SAME_FIELD(array, data, Array, data)
SAME_FIELD(error_request, message, Error_Create_Args, message)
SAME_FIELD(error_request, code, Error_Create_Args, errc)
SAME_FIELD(stream_request, context, Stream_Get_Args, ctx)
SAME_FIELD(stream_request, stream, Stream_Get_Args, stream)
SAME_FIELD(device_request, context, DeviceOrdinal_Get_Args, ctx)
SAME_FIELD(device_request, ordinal, DeviceOrdinal_Get_Args, device_ordinal)
SAME_FIELD(api, new_error, Api, XLA_FFI_Error_Create)
SAME_FIELD(api, get_stream, Api, XLA_FFI_Stream_Get)
SAME_FIELD(api, get_device, Api, XLA_FFI_DeviceOrdinal_Get)
SAME_FIELD(call, start.extensions, CallFrame, extension_start)
SAME_FIELD(call, api, CallFrame, api)
SAME_FIELD(call, context, CallFrame, ctx)
SAME_FIELD(call, operands.items, CallFrame, args.args)
SAME_FIELD(call, results.count, CallFrame, rets.size)
SAME_FIELD(call, results.items, CallFrame, rets.rets)
SAME_FIELD(call, attributes.items, CallFrame, attrs.attrs)
/* clang-format on */
/* NOLINTEND(bugprone-sizeof-expression) */
