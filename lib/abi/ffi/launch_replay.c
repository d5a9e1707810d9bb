#include "abi/ffi/launch_replay.h"

#include <string.h>

#include "base/seqlock.h"

enum {
    SLOT_BITS = 10,
    SLOT_WORDS = 125,
    MAP_WORDS = sizeof(struct cu_tensor_map) / sizeof(uint64_t)
};

/* For each launch: the index of its kernel, the extents that the host code set, the arguments. */
struct launch_replay {
    size_t length; /* over SLOT_WORDS if they did not fit */
    uint64_t words[SLOT_WORDS];
};

struct slot {
    _Alignas(64) struct seqlock lock;
    _Atomic uint64_t serial;            /* of the invocation */
    _Atomic uint64_t length;            /* of the replay */
    _Atomic uint64_t words[SLOT_WORDS]; /* the frame's, then the replay's */
};

static struct slot slots[1 << SLOT_BITS];

/* Part of the hash of each slot's latest call. A call that is not repeated costs only this. */
static _Atomic uint32_t sightings[1 << SLOT_BITS];

static void append(struct launch_replay *replay, const void *data, size_t size)
{
    size_t count = (size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    if (replay->length + count <= SLOT_WORDS) {
        replay->words[replay->length] = 0;
        memcpy(&replay->words[replay->length], data, size);
    }
    replay->length += count;
}

void launch_replay_record(struct launch_replay *replay, const struct ffi_function *function,
                          const struct gpu_launch *launch)
{
    static const size_t sizes[] = {[PASS_WORD] = sizeof(int64_t),
                                   [PASS_F32] = sizeof(float),
                                   [PASS_TENSOR_MAP] = sizeof(struct cu_tensor_map)};
    const struct blob_kernel *kernel = function->kernel;
    append(replay, &function->index, sizeof function->index);
    for (size_t i = 0; i < kernel->extent_count; i++) {
        append(replay, &launch->extents[kernel->extents[i]], sizeof(int64_t));
    }
    for (size_t i = 0; i < kernel->argument_count; i++) {
        append(replay, launch->params[i], sizes[kernel->arguments[i]]);
    }
}

static tc_status play(const struct invocation *invocation, struct launch_replay *replay,
                      tc_stream stream)
{
    uint64_t *word = replay->words;
    for (bool is_first = true; word < replay->words + replay->length; is_first = false) {
        void *params[SLOT_WORDS];
        size_t index = *word++;
        const struct blob_kernel *kernel = invocation->program->kernels[index].kernel;
        struct gpu_launch launch = kernel->launch;
        launch.function = invocation->functions[index];
        launch.params = params;
        for (size_t i = 0; i < kernel->extent_count; i++) {
            memcpy(&launch.extents[kernel->extents[i]], word++, sizeof *word);
        }
        for (size_t i = 0; i < kernel->argument_count; i++) {
            params[i] = word;
            word += kernel->arguments[i] == PASS_TENSOR_MAP ? MAP_WORDS : 1;
        }
        tc_status status = gpu_launch(&launch, stream);
        if (status != TC_OK) {
            return is_first ? status : TC_ERROR_KERNEL;
        }
    }
    return TC_OK;
}

static bool recall(struct slot *slot, const struct invocation *invocation,
                   const struct frame *frame, struct launch_replay *replay)
{
    uint64_t version;
    if (!seqlock_begin_read(&slot->lock, &version) ||
        seqlock_load(&slot->serial) != invocation->serial) {
        return false;
    }
    size_t key_length = invocation->word_count;
    size_t length = seqlock_load(&slot->length);
    if (key_length + length > SLOT_WORDS) {
        return false; /* a writer has come between */
    }
    uint64_t difference = 0;
    for (size_t i = 0; i < key_length; i++) {
        difference |= seqlock_load(&slot->words[i]) ^ (uint64_t)frame->words[i];
    }
    for (size_t i = 0; i < length; i++) {
        replay->words[i] = seqlock_load(&slot->words[key_length + i]);
    }
    replay->length = length;
    return difference == 0 && seqlock_end_read(&slot->lock, version);
}

__attribute__((noinline)) static tc_status record(struct slot *slot,
                                                  const struct invocation *invocation,
                                                  const struct frame *frame,
                                                  struct launch_replay *replay)
{
    size_t key_length = invocation->word_count;
    replay->length = 0;
    tc_status status =
        invoke_onto(invocation, frame, &(struct gpu_queue){.stream = frame_stream(frame)}, replay);
    if (status != TC_OK || key_length + replay->length > SLOT_WORDS ||
        !seqlock_begin_write(&slot->lock)) {
        return status;
    }
    seqlock_store(&slot->serial, invocation->serial);
    seqlock_store(&slot->length, replay->length);
    for (size_t i = 0; i < key_length; i++) {
        seqlock_store(&slot->words[i], (uint64_t)frame->words[i]);
    }
    for (size_t i = 0; i < replay->length; i++) {
        seqlock_store(&slot->words[key_length + i], replay->words[i]);
    }
    seqlock_end_write(&slot->lock);
    return TC_OK;
}

static uint64_t hash_of_call(const struct invocation *invocation, const struct frame *frame)
{
    const uint64_t spread = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = invocation->serial * spread;
    for (size_t i = 0; i < invocation->word_count; i++) {
        hash = (hash + (uint64_t)frame->words[i]) * spread;
    }
    return hash;
}

HOT tc_status invoke_or_replay(const void *state, const struct frame *frame)
{
    const struct invocation *invocation = state;
    const struct gpu_queue queue = {.stream = frame_stream(frame)};
    if (!invocation->sees_all_launches) {
        return invoke_onto(invocation, frame, &queue, NULL);
    }
    uint64_t hash = hash_of_call(invocation, frame);
    size_t place = hash >> (64 - SLOT_BITS);
    uint32_t mark = (uint32_t)(hash >> (32 - SLOT_BITS));
    if (atomic_load_explicit(&sightings[place], memory_order_relaxed) != mark) {
        atomic_store_explicit(&sightings[place], mark, memory_order_relaxed);
        return invoke_onto(invocation, frame, &queue, NULL);
    }
    struct launch_replay replay;
    return recall(&slots[place], invocation, frame, &replay)
               ? play(invocation, &replay, queue.stream)
               : record(&slots[place], invocation, frame, &replay);
}
