#include "base/pin.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

void pin_library(void)
{
    static atomic_bool pinned;
    if (atomic_load(&pinned)) {
        return;
    }
    Dl_info info;
    struct link_map *object = NULL;
    /* The main program has an empty name, and needs no pin. */
    bool needs_pin =
        dladdr1(&pinned, &info, (void **)&object, RTLD_DL_LINKMAP) && object->l_name[0] != '\0';
    if (!needs_pin || dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE)) {
        atomic_store(&pinned, true);
    }
}
