#include "sources/implications.h"

#include <stdlib.h>

#include "abi/abi.h"
#include "sources/producers/producer.h"

struct askable {
    const struct abi *abi;           /* NULL if it has nothing to say */
    const struct producer *producer; /* likewise */
};

static struct askable whom_to_ask(const tc_entry *entry)
{
    struct askable askable = {0};
    const struct abi *abi;
    const struct producer *producer = producer_named(entry->info.producer);
    if (!entry->info.refusal && abi_find(entry->info.abi, &abi) == TC_OK) {
        askable.abi = abi->imply ? abi : NULL;
        askable.producer = producer && producer->imply ? producer : NULL;
    }
    return askable;
}

tc_status implications_find(tc_entry *entry, const struct bytes *binary, const char *source)
{
    struct askable askable = whom_to_ask(entry);
    if (!askable.abi && !askable.producer) {
        return TC_OK;
    }
    struct findings findings;
    findings_start(entry, &findings);
    tc_status status = askable.abi ? askable.abi->imply(binary, &findings) : TC_OK;
    if (status == TC_OK && askable.producer && source) {
        status = askable.producer->imply(binary, source, &findings);
    }
    return findings_finish(&findings, status);
}

tc_status implications_supply(tc_entry *entry)
{
    struct askable askable = whom_to_ask(entry);
    if (entry->implied || (!askable.abi && !askable.producer)) {
        return TC_OK;
    }
    struct bytes binary = {0};
    struct bytes source = {0};
    tc_status status = artifact_read(&entry->binary, &binary);
    if (status == TC_OK && askable.producer && entry->source.path) {
        status = entry_read_source(entry, &source);
    }
    if (status == TC_OK) {
        status = implications_find(entry, &binary, source.data);
    }
    free(binary.data);
    free(source.data);
    if (status == TC_OK) {
        return entry_seal(entry);
    }
    return error_is_transient(status) ? status : TC_OK;
}
