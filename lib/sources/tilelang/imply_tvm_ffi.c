/* The launches and tensor maps of the default backend, from the calls in its host source. */
#include <stdlib.h>
#include <string.h>

#include "abi/ffi/blob.h"
#include "sources/tilelang/host_code.h"
#include "sources/tilelang/imply.h"

enum { MAX_PENDING_MAPS = 64 };

struct survey {
    struct findings *findings;
    struct blob blob;
    struct elf cubin;                               /* with no data if the image is a fat binary */
    const struct host_call *maps[MAX_PENDING_MAPS]; /* made since the last launch */
    size_t map_count;
};

/* The values are as the runtime's makers take them: see abi/ffi/builtins.c. */
static void add_map(struct findings *findings, const struct host_call *call, const char *is_used)
{
    enum { TYPE = 1, RANK, ADDRESS, SHAPE };
    const char *const *values = call->values;
    if (call->value_count <= SHAPE || !values[TYPE] || !values[RANK] || !values[ADDRESS]) {
        return;
    }
    struct map_outline map = {values[ADDRESS],
                              call->condition,
                              is_used,
                              (int)(strtol(values[TYPE], NULL, 10) % 256),
                              strtoul(values[RANK], NULL, 10),
                              .has_idle_strides_settled = true};
    if (map.rank <= TENSOR_MAP_MAX_RANK && SHAPE + 2 * map.rank <= call->value_count) {
        memcpy(map.shape, &values[SHAPE], map.rank * sizeof *values);
        memcpy(map.strides, &values[SHAPE + map.rank], map.rank * sizeof *values);
        findings_add_map(findings, &map);
    }
}

static void add_launch(struct survey *survey, const struct host_call *call,
                       const struct blob_kernel *kernel)
{
    struct cubin_kernel facts;
    struct launch_outline launch = {kernel->launch.name, call->condition, .skips_empty_grid = true};
    if (survey->cubin.data && cubin_read_kernel(&survey->cubin, launch.kernel, &facts) == TC_OK) {
        launch.facts = &facts;
    }
    for (size_t i = 0; i < EXTENT_COUNT; i++) {
        launch.extents[i] = kernel->launch.extents[i] == 1 ? "1" : NULL;
    }
    launch.extents[EXTENT_SHARED] = "0";
    for (size_t i = 0; i < kernel->extent_count; i++) {
        launch.extents[kernel->extents[i]] = call->values[kernel->argument_count + i];
    }
    const char *works = findings_add_launch(survey->findings, &launch);
    for (size_t i = 0; i < survey->map_count; i++) {
        add_map(survey->findings, survey->maps[i], works);
    }
    survey->map_count = 0;
}

static void add_call(struct survey *survey, const struct host_call *call)
{
    if (starts_with(call->function, "__tvm_tensormap_create_") &&
        survey->map_count < MAX_PENDING_MAPS) {
        survey->maps[survey->map_count++] = call;
    }
    for (size_t i = 0; i < survey->blob.kernel_count; i++) {
        const struct blob_kernel *kernel = &survey->blob.kernels[i];
        if (same_text(kernel->launch.name, call->function) &&
            call->value_count == kernel->argument_count + kernel->extent_count) {
            add_launch(survey, call, kernel);
        }
    }
}

static tc_status read_calls(const char *source, struct findings *findings, struct host_code *code)
{
    const struct signature *signature = findings->entry->signature;
    struct variables known = {0};
    for (size_t i = 0; i < signature->symbol_count; i++) {
        const tc_symbol_info *symbol = &signature->symbols[i]->info;
        TRY(symbol->is_param ? TC_OK : variables_set(&known, symbol->name, "", &findings->arena));
    }
    return host_code_read(source, &known, HOST_READ_CALLS, &findings->arena, code);
}

tc_status imply_tvm_ffi_launches(const struct bytes *binary, const char *source,
                                 struct findings *findings)
{
    struct survey survey = {.findings = findings};
    struct host_code code;
    struct elf library;
    TRY(read_calls(source, findings, &code));
    TRY(elf_parse(binary, &library));
    tc_status status = blob_read(&library, &findings->arena, &survey.blob);
    if (status == TC_OK && !target_is_amd(&findings->entry->target) && survey.blob.image.data &&
        elf_has_magic(&survey.blob.image)) {
        status = elf_parse(&survey.blob.image, &survey.cubin);
    }
    for (size_t i = 0; status == TC_OK && i < code.product_count; i++) {
        imply_product_fits(code.products[i], findings);
    }
    for (size_t i = 0; status == TC_OK && i < code.call_count; i++) {
        add_call(&survey, &code.calls[i]);
    }
    free(survey.blob.image.data);
    return status;
}
