#include <string.h>

#include "../cache/writing.h"
#include "../process/link_object.h"
#include "base/text.h"
#include "verbs.h"

static const struct option name_option = {
    .name = "--name",
    .value_name = "NAME",
    .help = "the name that programs look up",
    .is_required = true,
};
static const struct option signature_option = {
    .name = "--signature",
    .value_name = "TEXT",
    .help = "what the kernel takes; every launch is checked against it",
    .is_required = true,
};
static const struct option launch_option = {
    .name = "--launch",
    .value_name = "TEXT",
    .help = "how to launch device code, or which function to call and how",
};
static const struct option target_option = {
    .name = "--target",
    .value_name = "TARGET",
    .help = "for a library that uses a GPU but holds no device code",
};
static const struct option source_option = {
    .name = "--source",
    .value_name = "FILE",
    .help = "a text file to keep with the entry",
};
static const struct option config_option = {
    .name = "--config",
    .value_name = "JSON",
    .help = "an object of the tuning parameters it was built with",
};
static const struct option default_option = {
    .name = "--default",
    .help = "prefer this variant where measurements do not decide",
};
static const struct option *const options[] = {
    &name_option,   &signature_option, &launch_option, &target_option,  &source_option,
    &config_option, &default_option,   &append_option, &replace_option, NULL,
};

static tc_status add_file(const struct command *command, tc_change *change, char id[TC_ID_SIZE])
{
    tc_kernel_file file = TC_KERNEL_FILE_INIT;
    const char *path = command->operands[0];
    TRY(link_if_object(path, &file.path));
    file.signature = command_value(command, &signature_option);
    file.launch = command_value(command, &launch_option);
    file.target = command_value(command, &target_option);
    file.source_path = command_value(command, &source_option);
    file.config = command_value(command, &config_option);
    tc_status status = tc_change_add_file(change, &file, id);
    if (status != TC_OK) {
        /* The message should name the user's file, and not a library that we have made of it. */
        const char *reason = tc_last_error();
        return starts_with(reason, file.path)
                   ? fail(status, "%s%s", path, reason + strlen(file.path))
                   : status;
    }
    if (command_has(command, &default_option)) {
        TRY(tc_change_set_default(change, id));
    }
    return TC_OK;
}

static tc_status add(struct command *command)
{
    const char *name = command_value(command, &name_option);
    tc_change *change = NULL;
    char id[TC_ID_SIZE];
    int64_t revision = 0;
    tc_write_mode mode;
    tc_status status = command_write_mode(command, &mode);
    if (status == TC_OK) {
        status = tc_begin_change(command_value(command, &cache_option), name, mode, &change);
    }
    if (status == TC_OK) {
        status = add_file(command, change, id);
    }
    if (status == TC_OK) {
        status = tc_commit_change(change, &revision);
    }
    if (status == TC_OK) {
        outcome_print(command, name, id, "added", revision);
    }
    tc_free_change(change);
    return status;
}

const struct verb add_verb = {
    .name = "add",
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .summary = "store a compiled kernel under a name",
    .description =
        "Stores a shared library, an object file of CuTe DSL, a cubin, a fat binary or\n"
        "PTX, creating the cache if need be. Without --launch, a library's call()\n"
        "receives the parameters, the symbols that are a whole dimension, those that are\n"
        "a whole stride, and then the stream. A name that holds other code needs --append\n"
        "or --replace.\n",
    .examples =
        "  tilecache add scale.so --name scale --signature 'x: f32[n], out y: f32[n]'\n"
        "  tilecache add fixed.so --name scale --signature 'x: f32[n], out y: f32[n]' \\\n"
        "      --launch 'int call(int64_t n, float *y, const float *x)' --replace\n"
        "  tilecache add scale.cubin --name scale --signature 'x: f32[n], out y: f32[n]' \\\n"
        "      --launch 'scale<<<ceildiv(n, 256), 256>>>(x, y, n)'\n"
        "  tilecache add norm.o --name norm --signature 'x: f32[n], out y: f32[n]' \\\n"
        "      --launch 'func(x, none, y, 1e-5)'\n",
    .run = add,
};
