#include "support/ffi_export.h"

#include "support/test.h"

static const char declarations[] =
    "struct object { uint64_t references; int32_t type, zero; void (*deleter)(void *, int); };\n"
    "struct value { int32_t type, zero; union { int64_t i; double f; void *p; }; };\n"
    "struct tuple { struct object header; struct value *items; int64_t count; };\n"
    "#define DATA(index) (*(void **)args[index].p)\n"
    "void *TVMFFIEnvGetStream(int device_type, int device);\n"
    "void TVMFFIErrorSetRaisedFromCStrParts(const char *kind, const char **parts, int count);\n";

const char *ffi_export(const char *name, const char *body, const char *flags)
{
    return compile_kernel_with(format("%sint __tvm_ffi_%s(void *self, struct value *args, int "
                                      "count, struct value *result) {\n%s\nreturn 0; }\n",
                                      declarations, name, body),
                               flags);
}

const char *cute_object(void)
{
    return ffi_export(
        "func",
        FATBIN_90A(".lrodata") "int _cudaLibraryLoadData(void *, void *);"
                               "return _cudaLibraryLoadData(DATA(0), TVMFFIEnvGetStream(2, 0));",
        "-c");
}
