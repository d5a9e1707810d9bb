#include "support/compile_checks.h"

#include "support/test.h"

const char *static_assertions(const struct equality *equalities, size_t count)
{
    const char *text = "";
    for (size_t i = 0; i < count; i++) {
        text = format("%s_Static_assert((long)(%s) == (long)(%s), \"%s\");\n", text,
                      equalities[i].ours, equalities[i].theirs, equalities[i].ours);
    }
    return text;
}

void assert_compiles(const char *headers, const char *source)
{
    const char *path = scratch_path("check.c");
    write_text(path, source);
    shell_output(
        format("${CC:-cc} -fsyntax-only -D_GNU_SOURCE -Iinclude -Ilib -I'%s' '%s'", headers, path));
}
