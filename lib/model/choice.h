/* Chooses among the variants of a name. The same input gives the same choice in every process. */
#ifndef TC_MODEL_CHOICE_H
#define TC_MODEL_CHOICE_H

#include "model/entry.h"
#include "model/match.h"

/* Where the kernel is to run. */
struct placement {
    tc_device device;
    int arch;              /* 0 on the host */
    const char *gpu_model; /* NULL if not known, or on the host */
    int max_shared_memory; /* for one block, in bytes; 0 likewise */
};

struct choice_request {
    const char *name;
    const tc_arg *args;
    size_t nargs;
    enum match_purpose purpose; /* MATCH_CHOOSE or MATCH_LAUNCH */
    struct placement placement;
    tc_entry *const *variants;
    size_t variant_count;
    size_t unseen_count; /* further variants, known not to fit */
};

/* Fails with NO_MATCH, LAYOUT, ARGUMENT or AMBIGUOUS. */
tc_status choice_make(const struct choice_request *request, tc_entry **chosen);

/* Whether the chosen variant has work to do, and no measurement at this very point and model. */
bool choice_is_guess(const struct choice_request *request, const tc_entry *chosen);

/* The other GPU model whose timings spoke for the chosen variant, or NULL. */
const char *choice_borrowed_model(const struct choice_request *request, const tc_entry *chosen);

/* The most workspace that any variant which otherwise fits would need. Fails likewise. */
tc_status choice_max_workspace(const struct choice_request *request, size_t *bytes);

static inline bool has_raw_pointer(const tc_arg *args, size_t nargs)
{
    for (size_t i = 0; i < nargs; i++) {
        if (args[i].kind == TC_ARG_POINTER) {
            return true;
        }
    }
    return false;
}

/* Whether the variant is built for the placement. */
bool choice_runs_there(const tc_entry *entry, const struct placement *placement);

enum verdict choice_match(const struct choice_request *request, const tc_entry *entry, bool explain,
                          struct frame *frame);

/* Sets the error for a request that nothing fits, and returns its status. */
tc_status choice_explain_miss(const struct choice_request *request);

#endif
