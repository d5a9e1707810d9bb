#include "sources/source.h"

#include "sources/store/root.h"

tc_status source_identify(struct source *source)
{
    enum root_kind kind;
    tc_status status = root_examine(source->path, &kind);
    if (status == TC_OK) {
        source->type = kind == ROOT_FOREIGN ? &producer_source : &store_source;
        source->was_vacant = kind == ROOT_VACANT;
    }
    return status;
}
