#include "abi/binary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/aside.h"

#define REPAIR "add or compile the kernel again to restore it"

static tc_status check_content(const struct binary *binary)
{
    const struct artifact *artifact = binary->artifact;
    struct hash hash = hash_of(binary->bytes.data, binary->bytes.size);
    if (!hash_equal(&hash, &artifact->hash)) {
        return fail(TC_ERROR_CORRUPT, "%s is corrupt: its hash is not the one recorded; " REPAIR,
                    artifact->path);
    }
    if (artifact->sha256) {
        char digest[SHA256_TEXT_SIZE];
        sha256_format(binary->bytes.data, binary->bytes.size, digest);
        if (strcmp(digest, artifact->sha256) != 0) {
            return fail(TC_ERROR_CORRUPT,
                        "%s is corrupt: its SHA-256 is not the one in its manifest; " REPAIR,
                        artifact->path);
        }
    }
    return TC_OK;
}

static tc_status open_file(const char *path, void *context)
{
    struct binary *binary = context;
    return os_open(path, &binary->fd, &binary->file);
}

static tc_status open_packed(struct binary *binary)
{
    const struct artifact *artifact = binary->artifact;
    const struct packing *packed = &artifact->packed;
    binary->is_part_of_file = true;
    TRY(os_duplicate(packed->fd, artifact->path, &binary->fd, &binary->file));
    TRY(os_read_part(binary->fd, artifact->path, packed->offset, artifact->size, &binary->bytes));
    struct digest digest = digest_of(binary->bytes.data, binary->bytes.size);
    if (!digest_equal(&digest, packed->digest)) {
        return fail(packed->is_signed ? TC_ERROR_UNTRUSTED : TC_ERROR_CORRUPT,
                    "%s has been altered: the BLAKE2b of its object at byte %" PRIu64
                    " is not the one %s; " BUNDLE_REPAIR,
                    artifact->path, packed->offset, packed->is_signed ? "signed" : "recorded");
    }
    /* Unsigned code is shared under this hash, so a bundle must not claim another binary's. */
    return check_content(binary);
}

tc_status binary_open(const struct artifact *artifact, struct binary *binary)
{
    *binary = (struct binary){.artifact = artifact, .fd = -1};
    if (artifact->packed.digest) {
        return open_packed(binary);
    }
    tc_status status = aside_follow(artifact->path, open_file, binary);
    if (status != TC_OK) {
        return os_was_missing() ? fail(TC_ERROR_CORRUPT, "%s is missing; " REPAIR, artifact->path)
                                : status;
    }
    if ((uint64_t)binary->file.st_size != artifact->size) {
        return fail(TC_ERROR_CORRUPT,
                    "%s is corrupt: it has %lld bytes, expected %" PRIu64 "; " REPAIR,
                    artifact->path, (long long)binary->file.st_size, artifact->size);
    }
    status = os_read_open_file(binary->fd, artifact->path, artifact->size, &binary->bytes);
    return status == TC_OK ? check_content(binary) : status;
}

void binary_close(struct binary *binary)
{
    os_close(binary->fd);
    free(binary->bytes.data);
    *binary = (struct binary){.fd = -1};
}

tc_status artifact_read(const struct artifact *artifact, struct bytes *bytes)
{
    struct binary file;
    *bytes = (struct bytes){0};
    tc_status status = binary_open(artifact, &file);
    if (status == TC_OK) {
        *bytes = file.bytes;
        file.bytes = (struct bytes){0};
    }
    binary_close(&file);
    return status;
}

static tc_status append_artifact(const struct artifact *artifact, struct bytes *bytes)
{
    struct bytes more;
    TRY(artifact_read(artifact, &more));
    char *joined = realloc(bytes->data, bytes->size + more.size + 1);
    if (joined) {
        memcpy(joined + bytes->size, more.data, more.size + 1);
        *bytes = (struct bytes){joined, bytes->size + more.size};
    }
    free(more.data);
    return joined ? TC_OK : fail_no_memory();
}

tc_status entry_read_source(const tc_entry *entry, struct bytes *bytes)
{
    uint64_t size = entry->source.size + entry->source_sequel.size;
    if (size > MAX_SOURCE_SIZE) {
        *bytes = (struct bytes){0};
        return fail(TC_ERROR_UNSUPPORTED, "its source has %" PRIu64 " bytes, over the limit of %zu",
                    size, MAX_SOURCE_SIZE);
    }
    tc_status status = artifact_read(&entry->source, bytes);
    if (status == TC_OK && entry->source_sequel.path) {
        status = append_artifact(&entry->source_sequel, bytes);
    }
    if (status != TC_OK) {
        free(bytes->data);
        *bytes = (struct bytes){0};
    }
    return status;
}
