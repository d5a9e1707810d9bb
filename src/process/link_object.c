#include "link_object.h"

#include <stdlib.h>

#include "../cli/files.h"
#include "abi/ffi/exports.h"
#include "abi/ffi/names.h"
#include "base/text.h"
#include "cleanup_process.h"
#include "interrupt.h"
#include "log.h"
#include "process.h"

/* The names are fixed, so that the same object always gives the same library and the same id. */
#define OBJECT "kernel.o"
#define LIBRARY "kernel.so"

enum { MAX_OBJECT_SIZE = 256 << 20, TIMEOUT_SECONDS = 120 };

static bool imports_cute_runtime(const struct elf *elf)
{
    for (size_t i = 0; i < elf->symbol_count; i++) {
        const Elf64_Sym *symbol = &elf->symbols[i];
        if (symbol->st_shndx == SHN_UNDEF &&
            same_text(elf_symbol_name(elf, symbol), CUTE_RUNTIME_IMPORT)) {
            return true;
        }
    }
    return false;
}

static tc_status run_linker(const char *directory, const char *const *argv)
{
    const struct program program = {argv, directory, .log = path_from(directory, "log")};
    struct process process;
    TRY(process_run(&program, TIMEOUT_SECONDS, &process));
    return process_succeeded(&process) ? TC_OK
                                       : fail(TC_ERROR_UNSUPPORTED, "cc %s: %s",
                                              process_ending(&process), log_gist(program.log));
}

/*
 * The library must name NVIDIA's runtime, which need not be installed where it is linked. An empty
 * library of that name serves the linker as well.
 */
static tc_status link_object(const struct bytes *object, const char **library)
{
    static const char *const make_empty[] = {
        "cc",         "-shared", ("-Wl,-soname," CUTE_RUNTIME), "-xc", "/dev/null", "-o",
        CUTE_RUNTIME, NULL};
    static const char *const link[] = {"cc",    "-shared",    "-Wl,-z,noexecstack,--no-as-needed",
                                       OBJECT,  CUTE_RUNTIME, "-o",
                                       LIBRARY, NULL};
    if (!program_find(".", "cc")) {
        return fail(TC_ERROR_UNSUPPORTED, "there is no cc on the PATH; install a C compiler");
    }
    const char *directory;
    TRY(temporary_directory(&directory));
    *library = path_from(directory, LIBRARY);
    TRY(file_write(path_from(directory, OBJECT), object->data, object->size));
    TRY(run_linker(directory, make_empty));
    return run_linker(directory, link);
}

static tc_status link_file(const struct bytes *file, const char **library)
{
    struct elf elf;
    if (elf_parse(file, &elf) != TC_OK || elf.header->e_type != ET_REL) {
        return TC_OK;
    }
    elf = elf_with_all_symbols(&elf);
    if (!imports_cute_runtime(&elf)) {
        return TC_OK;
    }
    if (!ffi_has_exports(&elf)) {
        return fail(TC_ERROR_UNSUPPORTED, "CuTe DSL exported it without tvm-ffi; compile it with "
                                          "the option --enable-tvm-ffi");
    }
    tc_status status = link_object(file, library);
    interrupt_allow();
    return status == TC_OK ? TC_OK : fail_within(status, "cannot link it");
}

tc_status link_if_object(const char *path, const char **library)
{
    struct bytes file;
    *library = path;
    /* Adding it will say what is wrong with a file that cannot be read. */
    if (!file_is_regular(path) || os_read_file(path, MAX_OBJECT_SIZE, &file) != TC_OK) {
        return TC_OK;
    }
    tc_status status = link_file(&file, library);
    free(file.data);
    return status == TC_OK ? TC_OK : fail_within(status, "%s", path);
}
