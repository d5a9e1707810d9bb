#include "skips.h"

#include "../cli/memory.h"
#include "../cli/report.h"

enum { MAX_SHOWN = 3 };

struct skip {
    const char *message;
    bool is_warning; /* or else a directory that may never have been an entry */
};

void skips_note(tc_log_level level, const char *message, void *skips)
{
    struct skips *noted = skips;
    if (level == TC_LOG_WARNING || starts_with(message, "skipped ")) {
        noted->items = grow(noted->items, noted->count, sizeof *noted->items);
        noted->items[noted->count++] =
            (struct skip){format("%s", message), level == TC_LOG_WARNING};
    }
}

void skips_print(const struct skips *skips, bool in_full)
{
    size_t shown = 0;
    for (size_t i = 0; i < skips->count; i++) {
        const struct skip *skip = &skips->items[i];
        if (in_full || (skip->is_warning && shown < MAX_SHOWN)) {
            print_message("%s%s", skip->is_warning ? "warning: " : "", skip->message);
            shown++;
        }
    }
    size_t rest = skips->count - shown;
    if (rest > 0) {
        print_message("skipped %zu %s%s; --skipped gives each with its reason", rest,
                      shown > 0 ? "more " : "", rest == 1 ? "directory" : "directories");
    }
}
