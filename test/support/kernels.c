#include "support/kernels.h"

#include "support/files.h"
#include "support/process.h"
#include "support/scratch.h"

const char *compile_kernel_with(const char *source, const char *flags)
{
    const char *directory = scratch_directory();
    write_text(format("%s/kernel.c", directory), source);
    /* From within the directory, so that the same source always gives the same bytes. */
    shell_output(format("cd '%s' && ${CC:-cc} -shared -fPIC -include stddef.h -include stdint.h "
                        "kernel.c %s -o kernel.so",
                        directory, flags));
    return format("%s/kernel.so", directory);
}

const char *compile_kernel(const char *source)
{
    return compile_kernel_with(source, "");
}

const char *scale_kernel(int factor)
{
    return compile_kernel(format("int call(const float *x, float *y, int n)\n"
                                 "{\n"
                                 "    for (int i = 0; i < n; i++) {\n"
                                 "        y[i] = %d * x[i];\n"
                                 "    }\n"
                                 "    return 0;\n"
                                 "}\n",
                                 factor));
}
