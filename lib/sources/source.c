#include "sources/source.h"

#include "base/os.h"
#include "sources/bundle/bundle.h"
#include "sources/store/root.h"

tc_status source_open(struct source *source, const struct keyring *trusted)
{
    struct stat file;
    tc_status status = os_stat(source->path, &file);
    if (error_is_transient(status)) {
        return status;
    }
    if (status == TC_OK && S_ISREG(file.st_mode)) {
        return bundle_open(source, trusted);
    }
    if (trusted->count > 0) {
        return fail(TC_ERROR_UNTRUSTED,
                    "%s is not a bundle, so no trusted key covers it; pack it with --sign, or "
                    "leave it out of the layers",
                    source->path);
    }
    enum root_kind kind;
    status = root_examine(source->path, &kind);
    if (status == TC_OK) {
        source->type = kind == ROOT_FOREIGN ? &producer_source : &store_source;
        source->was_vacant = kind == ROOT_VACANT;
    }
    return status;
}

tc_status source_renew(struct source *source)
{
    if (source->bundle) {
        return bundle_renew(source);
    }
    enum root_kind kind;
    tc_status status = root_examine(source->path, &kind);
    if (status == TC_OK && kind == ROOT_OURS) {
        source->was_vacant = false;
    }
    if (status != TC_OK || source->was_vacant) {
        return status;
    }
    if (kind == ROOT_VACANT) {
        struct stat info;
        return source->type->is_ours ? root_check_present(source->path)
                                     : os_stat(source->path, &info);
    }
    if ((kind == ROOT_OURS) != source->type->is_ours) {
        return fail(TC_ERROR_UNSUPPORTED,
                    "%s has become another kind of cache; put it back, or open the cache again",
                    source->path);
    }
    return TC_OK;
}

void source_close(struct source *source)
{
    if (source->type && source->type->close) {
        source->type->close(source);
    }
}
