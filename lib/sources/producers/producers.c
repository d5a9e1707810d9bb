#include "sources/producers/producer.h"

static const struct producer *const producers[] = {&tilelang_producer, &triton_producer,
                                                   &bitblas_producer};

const struct producer *producer_of(const struct folder *folder)
{
    for (size_t i = 0; i < sizeof producers / sizeof producers[0]; i++) {
        if (producers[i]->recognises(folder)) {
            return producers[i];
        }
    }
    return NULL;
}

const struct producer *producer_named(const char *name)
{
    for (size_t i = 0; i < sizeof producers / sizeof producers[0]; i++) {
        if (same_text(producers[i]->name, name)) {
            return producers[i];
        }
    }
    return NULL;
}
