#include "support/installation.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "support/test.h"

void run_make(const char *arguments)
{
    /* No directory that was given to the outer make may reach this one. */
    shell_output(format("umask 077 && env -i PATH=\"$PATH\" make --old-file=all BUILD='%s' %s",
                        build_path("."), arguments));
}

static void put_first(const char *variable, const char *directory)
{
    const char *others = getenv(variable);
    setenv(variable, others && *others ? format("%s:%s", directory, others) : directory, 1);
}

static void redirect_cc(void)
{
    const char *directory = scratch_directory();
    const char *script = format("%s/cc", directory);
    write_text(script, format("#!/bin/sh\nPATH='%s' exec %s $SANITIZE_FLAGS \"$@\"\n",
                              getenv("PATH"), shell_output("printf %s \"${CC:-cc}\"")));
    assert_int_equal(chmod(script, 0755), 0);
    put_first("PATH", directory);
}

const char *use_installed_copy(void)
{
    const char *prefix = scratch_path("prefix");
    run_make(format("install PREFIX='%s'", prefix));
    redirect_cc();
    put_first("PATH", format("%s/bin", prefix));
    put_first("PKG_CONFIG_PATH", format("%s/lib/pkgconfig", prefix));
    put_first("LD_LIBRARY_PATH", format("%s/lib", prefix));
    return prefix;
}

void require_program(const char *program)
{
    if (run_shell(format("command -v %s", program)).status != 0) {
        skip_because(format("there is no %s", program));
    }
}
