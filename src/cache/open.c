#include "open.h"

#include <string.h>

#include "../cli/memory.h"
#include "../cli/report.h"
#include "../cli/text_file.h"
#include "base/minisign.h"

const struct option trust_option = {
    .name = "--trust-world-writable",
    .help = "load code that anyone here could have written",
};
const struct option copy_option = {
    .name = "--copy-if-noexec",
    .help = "on a noexec mount, load a copy held in memory",
};
const struct option trusted_key_option = {
    .name = "--trusted-key",
    .value_name = "FILE",
    .help = "use only bundles that this minisign public key signed; may be repeated",
    .is_repeatable = true,
};

static const struct {
    const struct option *option;
    uint32_t flag;
    const char *flag_name;
} flag_options[] = {
    {&trust_option, TC_OPEN_TRUST_WORLD_WRITABLE, "TC_OPEN_TRUST_WORLD_WRITABLE"},
    {&copy_option, TC_OPEN_COPY_IF_NOEXEC, "TC_OPEN_COPY_IF_NOEXEC"},
};

const char *option_advice(const char *message)
{
    for (size_t i = 0; i < COUNT_OF(flag_options); i++) {
        if (strstr(message, flag_options[i].flag_name)) {
            return format("\nTo run it anyway, give %s.", flag_options[i].option->name);
        }
    }
    return "";
}

/* Each file is checked alone, so that the message can name the one at fault. */
static tc_status read_trusted_keys(const struct command *command, const char **keys)
{
    const char *path;
    for (size_t i = 0; (path = command_nth_value(command, &trusted_key_option, i)) != NULL; i++) {
        char *text;
        tc_status status = text_file_read(path, MAX_KEY_FILE_SIZE, &text);
        if (status != TC_OK) {
            return status;
        }
        struct arena arena = {0};
        struct keyring keyring;
        status = keyring_parse(text, &arena, &keyring);
        arena_free(&arena);
        if (status != TC_OK) {
            return fail_within(status, "%s", path);
        }
        *keys = format("%s%s\n", *keys ? *keys : "", text);
    }
    return TC_OK;
}

static void print_warning(tc_log_level level, const char *message, void *context)
{
    (void)context;
    if (level == TC_LOG_WARNING) {
        print_message("warning: %s", message);
    }
}

tc_status command_open_logged(struct command *command, const char *path, tc_log_fn log,
                              void *context)
{
    tc_options options = TC_OPTIONS_INIT;
    options.target = command->target;
    options.log = log;
    options.log_context = context;
    for (size_t i = 0; i < COUNT_OF(flag_options); i++) {
        if (command_has(command, flag_options[i].option)) {
            options.flags |= flag_options[i].flag;
        }
    }
    TRY(read_trusted_keys(command, &options.trusted_keys));
    return tc_open_cache(path, &options, &command->cache);
}

tc_status command_open_path(struct command *command, const char *path)
{
    return command_open_logged(command, path, print_warning, NULL);
}

tc_status command_open_cache(struct command *command)
{
    return command_open_path(command, command_value(command, &cache_option));
}

tc_status command_open_another(const struct command *command, const char *path, tc_cache **cache)
{
    struct command *own = allocate(1, sizeof *own);
    *own = *command;
    tc_status status = command_open_path(own, path);
    *cache = own->cache;
    return status;
}
