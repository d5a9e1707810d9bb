#include "support/tilelang_entry.h"

#include <jansson.h>
#include <sodium.h>
#include <string.h>

#include "support/test.h"

const char **find_tilelang_entries(const char *cache)
{
    const char *command = format("find '%s' -name 'params.*' -printf '%%h\\n'", cache);
    char *rest = format("%s", shell_output(command));
    size_t count = 0;
    for (const char *line = rest; (line = strchr(line, '\n')) != NULL; line++) {
        count++;
    }
    const char **entries = scratch_memory((count + 1) * sizeof *entries);
    for (size_t i = 0; i < count; i++) {
        entries[i] = strsep(&rest, "\n");
    }
    return entries;
}

void record_in_manifest(const char *path)
{
    const char *name = strrchr(path, '/') + 1;
    const char *manifest_path = format("%.*smanifest.json", (int)(name - path), path);
    if (!file_exists(manifest_path)) {
        return;
    }
    size_t size = 0;
    const char *bytes = read_file(path, &size);
    unsigned char digest[crypto_hash_sha256_BYTES];
    char hex[2 * sizeof digest + 1];
    crypto_hash_sha256(digest, (const unsigned char *)bytes, size);
    sodium_bin2hex(hex, sizeof hex, digest, sizeof digest);

    json_t *manifest = json_load_file(manifest_path, 0, NULL);
    json_t *files = json_object_get(manifest, "files");
    json_t *record = json_pack("{s:I, s:s}", "size", (json_int_t)size, "sha256", hex);
    assert_int_equal(json_object_set_new(files, name, record), 0);
    assert_int_equal(json_dump_file(manifest, manifest_path, 0), 0);
    json_decref(manifest);
}
