#include "support/bundles.h"

#include "support/test.h"

const char *public_key(const char *name)
{
    return read_file(format(KEY_FIXTURES "/%s.pub", name), NULL);
}

tc_signer release_signer(void)
{
    tc_signer signer = TC_SIGNER_INIT;
    signer.secret_key = read_file(KEY_FIXTURES "/release.key", NULL);
    return signer;
}

const char *pack_signed(tc_cache *cache)
{
    const char *path = scratch_path("kernels.tcb");
    const tc_signer signer = release_signer();
    assert_ok(tc_write_bundle(path, list_entries(cache, NULL), count_entries(cache, NULL), &signer,
                              NULL));
    return path;
}

tc_status open_trusting(const char *path, const char *keys, tc_cache **cache)
{
    tc_options options = TC_OPTIONS_INIT;
    options.trusted_keys = keys;
    return tc_open_cache(path, &options, cache);
}
