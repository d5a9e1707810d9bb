#include "registry.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKET_COUNT = 256 };

static _Atomic(const struct declared_operator *) buckets[BUCKET_COUNT];

bool adapter_declare(int64_t key, tc_cache *cache, const char *name, const char *kinds)
{
    size_t name_size = strlen(name) + 1;
    size_t kinds_size = strlen(kinds) + 1;
    struct declared_operator *added = malloc(sizeof *added + name_size + kinds_size);
    if (!added) {
        return false;
    }
    char *texts = (char *)(added + 1);
    *added = (struct declared_operator){.key = key,
                                        .cache = cache,
                                        .name = memcpy(texts, name, name_size),
                                        .kinds = memcpy(texts + name_size, kinds, kinds_size)};
    while (!atomic_compare_exchange_weak(&buckets[(uint64_t)key % BUCKET_COUNT], &added->next,
                                         added)) {
    }
    return true;
}

const struct declared_operator *find_declared(int64_t key)
{
    const struct declared_operator *found = buckets[(uint64_t)key % BUCKET_COUNT];
    while (found && found->key != key) {
        found = found->next;
    }
    return found;
}
