#include "libraries.h"

#include "../cli/memory.h"
#include "search.h"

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

static void check_need(struct library_walk *walk, const struct dependent *dependent,
                       struct need need)
{
    const struct linkage *library = resolve(walk, dependent, need.library);
    const char *needer = dependent->parent ? dependent->linkage->path : "the kernel";
    if (!library) {
        report(walk, format("%s needs %s, which is not found", needer, need.library),
               "install it, or add its directory to LD_LIBRARY_PATH");
    } else if (need.version && !linkage_offers(library, need.version)) {
        report(walk,
               format("%s needs version %s, which %s lacks", needer, need.version, library->path),
               format("install a newer %s, or build on a system as old as this one", need.library));
    }
}

bool libraries_check(const tc_entry *entry, json_t *findings)
{
    struct library_walk walk = {
        .subject = entry_subject(entry), .findings = findings, .is_whole = true};
    walk.kernel.library.linkage = linkage_of_entry(tc_entry_describe(entry));
    for (const struct resolved *next = &walk.kernel; next; next = next->next) {
        const struct linkage *linkage = next->library.linkage;
        for (size_t i = 0; linkage && i < linkage->need_count; i++) {
            check_need(&walk, &next->library, linkage->needs[i]);
        }
    }
    return walk.is_whole;
}
