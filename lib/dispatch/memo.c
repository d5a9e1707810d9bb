#include "dispatch/memo.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/pin.h"
#include "device/device.h"
#include "kernel/kernel.h"

enum { MAX_MISS_TEXT_BYTES = 2 << 20, RETRY_MS = 1000 };

_Thread_local struct memo *own_memo;

static pthread_once_t cleanup_once = PTHREAD_ONCE_INIT;
static pthread_key_t cleanup_key;
static bool has_cleanup;

static void forget(struct memo *memo, struct memo_slot *slot)
{
    if (slot->miss_text) {
        memo->miss_text_bytes -= strlen(slot->miss_text);
        error_release(slot->miss_text);
        free(slot->miss_text);
    }
    *slot = (struct memo_slot){0};
}

static void forget_misses(struct memo *memo)
{
    for (size_t set = 0; set < MEMO_SETS; set++) {
        for (size_t way = 0; way < MEMO_WAYS; way++) {
            if (memo->sets[set][way].miss_text) {
                forget(memo, &memo->sets[set][way]);
            }
        }
    }
}

static void free_memo(void *memo)
{
    forget_misses(memo);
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
    if (memo && pthread_setspecific(cleanup_key, memo) != 0) {
        free(memo);
        return NULL;
    }
    return memo;
}

bool memo_context_is_on(int device)
{
    int current;
    return device_current(&current) == TC_OK && current == device;
}

static int64_t now_ms(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

bool memo_expire(const struct memo_slot *slot)
{
    if (!kernel_find(slot->entry, slot->device) && now_ms() - slot->stored_ms < RETRY_MS) {
        return false;
    }
    forget(own_memo, (struct memo_slot *)slot);
    return true;
}

static struct memo_slot *make_room(struct memo *memo, uint64_t key)
{
    struct memo_slot *set = memo->sets[key % MEMO_SETS];
    for (struct memo_slot *slot = set; slot < set + MEMO_WAYS; slot++) {
        if (slot->serial == 0) {
            return slot;
        }
    }
    struct memo_slot *slot = &set[memo->evictions++ % MEMO_WAYS];
    forget(memo, slot);
    return slot;
}

void memo_store(const struct query *query, const struct answer *answer, tc_status status,
                tc_kernel *kernel)
{
    if (!own_memo) {
        own_memo = make_memo();
    }
    struct memo *memo = own_memo;
    char *miss_text = memo && status != TC_OK ? strdup(tc_last_error()) : NULL;
    if (!memo || (status != TC_OK && !miss_text)) {
        return;
    }
    if (memo->miss_text_bytes > MAX_MISS_TEXT_BYTES) {
        forget_misses(memo);
    }
    memo->miss_text_bytes += miss_text ? strlen(miss_text) : 0;
    uint64_t key = memo_key(query);
    *make_room(memo, key) = (struct memo_slot){
        .key = key,
        .serial = answer->serial,
        .name = answer->name->text,
        .entry = answer->entry,
        .kernel = kernel,
        .miss_text = miss_text,
        .stored_ms = miss_text ? now_ms() : 0,
        .status = status,
        .device = (int16_t)answer->device,
        .context_device = (int16_t)answer->context_device,
    };
}
