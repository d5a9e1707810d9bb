#include "dispatch/memo.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/pin.h"
#include "kernel/kernel.h"

enum {
    FIRST_SET_COUNT = 1024,
    MAX_SET_COUNT = 16384,
    GROWTH = 4,
    SAMPLING_PERIOD =
        256, /* so the sample reaches back over as many keys as the largest table has */
    RETURNS_TO_GROW = 8,
    DETAIL_BYTES_FOR_EACH_SET = 2048,
    RETRY_MS = 1000
};

_Thread_local struct memo *own_memo;

static pthread_once_t cleanup_once = PTHREAD_ONCE_INIT;
static pthread_key_t cleanup_key;
static bool has_cleanup;

static void forget(struct memo *memo, struct memo_slot *slot)
{
    if (slot->detail) {
        memo->detail_bytes -= slot->detail_size;
        error_release(slot->detail);
        free(slot->detail);
    }
    *slot = (struct memo_slot){0};
}

static void forget_details(struct memo *memo)
{
    for (size_t set = 0; set <= memo->set_mask; set++) {
        for (size_t way = 0; way < MEMO_WAYS; way++) {
            if (memo->sets[set][way].detail) {
                forget(memo, &memo->sets[set][way]);
            }
        }
    }
}

static void free_memo(void *pointer)
{
    struct memo *memo = pointer;
    forget_details(memo);
    free(memo->sets);
    free(memo);
    own_memo = NULL;
}

static void arrange_cleanup(void)
{
    has_cleanup = pthread_key_create(&cleanup_key, free_memo) == 0;
}

static struct memo *make_memo(void)
{
    pin_library();
    pthread_once(&cleanup_once, arrange_cleanup);
    struct memo *memo = has_cleanup ? calloc(1, sizeof *memo) : NULL;
    if (!memo) {
        return NULL;
    }
    memo->set_mask = FIRST_SET_COUNT - 1;
    memo->sets = calloc(FIRST_SET_COUNT, sizeof *memo->sets);
    if (!memo->sets || pthread_setspecific(cleanup_key, memo) != 0) {
        free(memo->sets);
        free(memo);
        return NULL;
    }
    return memo;
}

bool memo_context_is_same(const struct memo_slot *slot)
{
    int current;
    return gpu_runtimes[slot->context_vendor]->current_device(&current) == TC_OK &&
           current == slot->context_device;
}

static uint32_t now_ms(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (uint32_t)((int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000);
}

bool memo_expire(const struct memo_slot *slot)
{
    if (!kernel_find(slot->entry, slot->device) && now_ms() - slot->stored_ms < RETRY_MS) {
        return false;
    }
    forget(own_memo, (struct memo_slot *)slot);
    return true;
}

/* NULL for a key outside the sample. Squaring breaks up the pattern that a run of sizes makes. */
static uint64_t *place_in_sample(struct memo *memo, uint64_t key)
{
    uint64_t mixed = mix_two(0, key, key);
    return mixed % SAMPLING_PERIOD == 0
               ? &memo->sampled_keys[mixed / SAMPLING_PERIOD % MEMO_SAMPLED_KEYS]
               : NULL;
}

/* Each set is split into several, so every slot can keep its way. */
static void grow(struct memo *memo)
{
    size_t set_count = GROWTH * (memo->set_mask + 1);
    struct memo_slot(*sets)[MEMO_WAYS] = calloc(set_count, sizeof *sets);
    memo->returns = 0;
    if (!sets) {
        return;
    }
    for (size_t set = 0; set <= memo->set_mask; set++) {
        for (size_t way = 0; way < MEMO_WAYS; way++) {
            const struct memo_slot *slot = &memo->sets[set][way];
            if (slot->serial != 0) {
                sets[slot->key & (set_count - 1)][way] = *slot;
            }
        }
    }
    free(memo->sets);
    memo->sets = sets;
    memo->set_mask = set_count - 1;
}

HOT static struct memo_slot *make_room(struct memo *memo, uint64_t key)
{
    const uint64_t *sampled = place_in_sample(memo, key);
    if (sampled && *sampled == key && ++memo->returns >= RETURNS_TO_GROW &&
        memo->set_mask + 1 < MAX_SET_COUNT) {
        grow(memo);
    }
    struct memo_slot *set = memo->sets[key & memo->set_mask];
    for (struct memo_slot *slot = set; slot < set + MEMO_WAYS; slot++) {
        if (slot->serial == 0) {
            return slot;
        }
    }
    struct memo_slot *slot = &set[memo->evictions++ % MEMO_WAYS];
    uint64_t *evicted = place_in_sample(memo, slot->key);
    if (evicted) {
        *evicted = slot->key;
    }
    forget(memo, slot);
    return slot;
}

HOT void memo_copy(struct memo_slot slot, uint64_t key)
{
    slot.key = key;
    *make_room(own_memo, key) = slot;
}

void memo_store(uint64_t key, const struct answer *answer, struct memo_outcome outcome)
{
    if (!own_memo) {
        own_memo = make_memo();
    }
    struct memo *memo = own_memo;
    void *detail = memo && outcome.detail ? malloc(outcome.detail_size) : NULL;
    if (!memo || (outcome.detail && !detail)) {
        return;
    }
    if (detail) {
        memcpy(detail, outcome.detail, outcome.detail_size);
    }
    if (memo->detail_bytes > (memo->set_mask + 1) * DETAIL_BYTES_FOR_EACH_SET) {
        forget_details(memo);
    }
    memo->detail_bytes += outcome.detail_size;
    *make_room(memo, key) = (struct memo_slot){
        .key = key,
        .serial = answer->serial,
        .name = answer->name->text,
        .entry = answer->entry,
        .kernel = outcome.kernel,
        .detail = detail,
        .detail_size = (uint32_t)outcome.detail_size,
        .stored_ms = outcome.status != TC_OK ? now_ms() : 0,
        .status = outcome.status,
        .device = (int16_t)answer->device,
        .context_device = (int8_t)answer->current.ordinal,
        .context_vendor = (uint8_t)answer->current.vendor,
    };
}
