#include "draft.h"

#include "../cli/memory.h"
#include "model/entry.h"

tc_status draft_add(struct entries *drafts, const char *signature)
{
    tc_entry *draft = allocate(1, sizeof *draft);
    TRY(entry_set_signature(draft, signature, NULL));
    draft->info =
        (tc_entry_info){.name = "signature", .id = "", .signature = draft->signature->text};
    entries_add(drafts, draft);
    return TC_OK;
}
