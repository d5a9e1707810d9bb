/*
 * Generates tokens greedily with the model that export.py stored, and prints each with its logit.
 *
 *     cc generate.c $(pkg-config --cflags --libs tilecache) -lcudart -o generate
 *     ./generate CACHE WEIGHTS COUNT TOKEN...
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cuda_runtime_api.h>
#include <tilecache/sequence.h>

/* As in export.py. */
enum { LAYERS = 4, KV_HEADS = 4, HEAD_WIDTH = 64, VOCABULARY = 8192 };
enum { MAX_PROMPT = 128, MAX_POSITIONS = 256 };

/* The entry's parameters, as `tilecache show llama` lists them. */
enum { TOKENS, POSITIONS, KV, WEIGHTS = KV + 2 * LAYERS, LOGITS, WORKSPACE, ARGUMENTS };

static void require(int holds, const char *otherwise)
{
    if (!holds) {
        fprintf(stderr, "generate: %s\n", otherwise);
        exit(EXIT_FAILURE);
    }
}

static void check_cuda(cudaError_t error)
{
    require(error == cudaSuccess, cudaGetErrorString(error));
}

static void check(tc_status status)
{
    require(status == TC_OK, tc_last_error());
}

static void *allocate(size_t size)
{
    void *memory = NULL;
    check_cuda(cudaMalloc(&memory, size));
    check_cuda(cudaMemset(memory, 0, size));
    return memory;
}

/* A safetensors file has the size of its header, that header, and then the data. */
static void *load_weights(const char *path, int64_t *size)
{
    struct stat file;
    int fd = open(path, O_RDONLY);
    require(fd >= 0 && fstat(fd, &file) == 0 && file.st_size >= 8, "cannot read the weights");
    const uint64_t *start = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    require(start != MAP_FAILED && *start < (uint64_t)file.st_size - 8, "the weights are damaged");
    *size = file.st_size - 8 - (int64_t)*start;
    void *weights = allocate((size_t)*size);
    const char *data = (const char *)(start + 1) + *start;
    check_cuda(cudaMemcpy(weights, data, (size_t)*size, cudaMemcpyHostToDevice));
    return weights;
}

static int64_t likeliest(const float *logits)
{
    int64_t best = 0;
    for (int64_t token = 1; token < VOCABULARY; token++) {
        best = logits[token] > logits[best] ? token : best;
    }
    return best;
}

static void upload(const tc_tensor *tensor, const int64_t *values)
{
    size_t size = (size_t)tensor->shape[0] * sizeof *values;
    check_cuda(cudaMemcpy(tensor->data, values, size, cudaMemcpyHostToDevice));
}

int main(int argc, char **argv)
{
    int64_t length = argc - 4; /* of this step: first the prompt, and then one token */
    require(length >= 1 && length <= MAX_PROMPT, "usage: generate CACHE WEIGHTS COUNT TOKEN...");
    int64_t count = strtol(argv[3], NULL, 10);
    require(count >= 1 && count <= MAX_POSITIONS - length, "the count is out of range");
    int64_t tokens[MAX_POSITIONS];
    int64_t positions[MAX_POSITIONS];
    for (int64_t i = 0; i < MAX_POSITIONS; i++) {
        positions[i] = i;
        tokens[i] = i < length ? strtol(argv[4 + i], NULL, 10) : 0;
        require(tokens[i] >= 0 && tokens[i] < VOCABULARY, "a token is out of range");
    }

    static const int64_t kv_shape[] = {1, KV_HEADS, MAX_POSITIONS, HEAD_WIDTH};
    static const int64_t logits_shape[] = {VOCABULARY};
    static float logits[VOCABULARY];
    int64_t weights_size;
    tc_tensor tensors[WORKSPACE];
    tensors[TOKENS] = tc_cuda_tensor(allocate(sizeof tokens), 0, TC_I64, 1, &length);
    tensors[POSITIONS] = tc_cuda_tensor(allocate(sizeof positions), 0, TC_I64, 1, &length);
    for (int i = KV; i < WEIGHTS; i++) {
        size_t size = sizeof(uint16_t) * KV_HEADS * MAX_POSITIONS * HEAD_WIDTH;
        tensors[i] = tc_cuda_tensor(allocate(size), 0, TC_BF16, 4, kv_shape);
    }
    tensors[WEIGHTS] =
        tc_cuda_tensor(load_weights(argv[2], &weights_size), 0, TC_U8, 1, &weights_size);
    tensors[LOGITS] = tc_cuda_tensor(allocate(sizeof logits), 0, TC_F32, 1, logits_shape);
    tc_arg args[ARGUMENTS];
    for (int i = 0; i < WORKSPACE; i++) {
        args[i] = tc_arg_tensor(&tensors[i]);
    }

    /* The prompt needs the most workspace. */
    tc_cache *cache;
    size_t workspace_size;
    check(tc_open_cache(argv[1], NULL, &cache));
    check(tc_max_workspace_size(cache, "llama", args, WORKSPACE, &workspace_size));
    args[WORKSPACE] = tc_arg_workspace(allocate(workspace_size), workspace_size);

    /* The prompt is launched once. The later steps are all alike, and so replay one graph. */
    tc_sequence *decode;
    check(tc_new_sequence(cache, &decode));
    for (int64_t known = length, end = length + count; known < end; known++, length = 1) {
        upload(&tensors[TOKENS], &tokens[known - length]);
        upload(&tensors[POSITIONS], &positions[known - length]);
        if (known == length) {
            check(tc_dispatch(cache, "llama", args, ARGUMENTS, NULL));
        } else {
            check(tc_sequence_set(decode, 0, "llama", args, ARGUMENTS));
            check(tc_sequence_launch(decode, NULL));
        }
        check_cuda(cudaMemcpy(logits, tensors[LOGITS].data, sizeof logits, cudaMemcpyDeviceToHost));
        tokens[known] = likeliest(logits);
        printf("%" PRId64 " %.9g\n", tokens[known], (double)logits[tokens[known]]);
        fflush(stdout);
    }
    tc_free_sequence(decode);
    tc_close_cache(cache);
    return EXIT_SUCCESS;
}
