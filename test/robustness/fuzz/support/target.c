#include "robustness/fuzz/support/target.h"

bool run_target(const void *data, size_t size)
{
    const struct bytes input = copy_bytes(data, size);
    struct hash hash = hash_of(data, size);
    uint64_t seed;
    memcpy(&seed, hash.bytes, sizeof seed);
    random_seed(seed);
    forget_error();
    bool is_sound = fuzz_target(&input);
    arena_free(&input_arena);
    return is_sound;
}
