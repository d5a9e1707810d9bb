#include "libraries.h"

#include <dlfcn.h>
#include <string.h>

#include "../cli/memory.h"
#include "abi/ffi/names.h"
#include "search.h"

#define CUTE_REMEDY                                                                                \
    "run `pip install --no-deps --target DIR nvidia-cutlass-dsl-libs-cu13==RELEASE` with the "     \
    "release of CuTe DSL that compiled it, and add DIR/nvidia_cutlass_dsl/cu13/lib to "            \
    "LD_LIBRARY_PATH"

/* As in the loader, a name is looked for once, on behalf of the first library that needs it. */
struct resolved {
    const char *name;
    struct dependent library; /* with no linkage if it is missing */
    struct resolved *next;
};

struct library_walk {
    struct resolved kernel; /* heads the list, which is in the order of loading */
    const char *subject;
    json_t *findings;
    bool is_whole;
};

static const struct linkage *resolve(struct library_walk *walk, const struct dependent *dependent,
                                     const char *name)
{
    struct resolved **link = &walk->kernel.next;
    while (*link && !same_text((*link)->name, name)) {
        link = &(*link)->next;
    }
    if (!*link) {
        *link = allocate(1, sizeof **link);
        **link = (struct resolved){name, {search_library(dependent, name), dependent}, NULL};
    }
    return (*link)->library.linkage;
}

static void report(struct library_walk *walk, const char *problem, const char *remedy)
{
    findings_add(walk->findings, (struct finding){"library", walk->subject, problem, remedy});
    walk->is_whole = false;
}

static const char *name_of(const struct dependent *dependent)
{
    return dependent->parent ? dependent->linkage->path : "the kernel";
}

static void check_need(struct library_walk *walk, const struct dependent *dependent,
                       struct need need)
{
    const struct linkage *library = resolve(walk, dependent, need.library);
    const char *needer = name_of(dependent);
    if (!library) {
        report(walk, format("%s needs %s, which is not found", needer, need.library),
               same_text(need.library, CUTE_RUNTIME)
                   ? CUTE_REMEDY
                   : "install it, or add its directory to LD_LIBRARY_PATH");
    } else if (need.version && !linkage_offers(library, need.version)) {
        report(walk,
               format("%s needs version %s, which %s lacks", needer, need.version, library->path),
               format("install a newer %s, or build on a system as old as this one", need.library));
    }
}

/* What this program has, such as the C library, any other has too. */
static bool is_defined(const struct library_walk *walk, const char *symbol)
{
    for (const struct resolved *next = &walk->kernel; next; next = next->next) {
        if (next->library.linkage && json_object_get(next->library.linkage->exports, symbol)) {
            return true;
        }
    }
    return dlsym(RTLD_DEFAULT, symbol) != NULL;
}

/* The library supplies TVM's functions itself, and tc_check_load has named any that it lacks. */
static void check_imports(struct library_walk *walk, const struct dependent *dependent,
                          bool may_use_tvm)
{
    const char *symbol;
    const json_t *unused;
    json_object_foreach (dependent->linkage->imports, symbol, unused) {
        if (!(may_use_tvm && starts_with(symbol, "TVM")) && !is_defined(walk, symbol)) {
            report(walk,
                   format("%s needs the symbol %s, which none of its libraries defines",
                          name_of(dependent), symbol),
                   "link it with the library that has that, unless your program exports it");
            return;
        }
    }
}

bool libraries_check(const tc_entry *entry, json_t *findings)
{
    struct library_walk walk = {
        .subject = entry_subject(entry), .findings = findings, .is_whole = true};
    const char *abi = tc_entry_describe(entry)->abi;
    bool may_use_tvm = !same_text(abi, "call") && !same_text(abi, "function");
    walk.kernel.library.linkage = linkage_of_entry(tc_entry_describe(entry));
    for (const struct resolved *next = &walk.kernel; next; next = next->next) {
        const struct linkage *linkage = next->library.linkage;
        for (size_t i = 0; linkage && i < linkage->need_count; i++) {
            bool is_supplied = may_use_tvm && next == &walk.kernel &&
                               same_text(linkage->needs[i].library, FFI_RUNTIME);
            if (!is_supplied) {
                check_need(&walk, &next->library, linkage->needs[i]);
            }
        }
    }
    for (const struct resolved *next = &walk.kernel; next && walk.is_whole; next = next->next) {
        if (next->library.linkage) {
            check_imports(&walk, &next->library, may_use_tvm && next == &walk.kernel);
        }
    }
    return walk.is_whole;
}
