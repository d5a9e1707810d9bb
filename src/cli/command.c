/* Not getopt_long: it accepts abbreviations, which a new option would break, and prints unescaped.
 */
#include "command.h"

#include <inttypes.h>
#include <string.h>

#include "memory.h"
#include "number.h"

const struct option cache_option = {
    .name = "--cache",
    .value_name = "PATH",
    .help = "the cache, or layers joined by ':' (default: $TILECACHE_DIR)",
};
const struct option json_option = {.name = "--json", .help = "print JSON instead of tables"};
const struct option help_option = {.name = "--help", .help = "print help and exit"};
const struct option version_option = {.name = "--version", .help = "print the version and exit"};

const struct option *const global_options[] = {
    &cache_option, &json_option, &help_option, &version_option, NULL,
};

static const struct option *find_in(const struct option *const options[], const char *name)
{
    for (size_t i = 0; options && options[i]; i++) {
        if (same_text(options[i]->name, name)) {
            return options[i];
        }
    }
    return NULL;
}

static const struct option *find_option(const struct command *command, const char *name)
{
    if (same_text(name, "-h")) {
        return &help_option;
    }
    const struct option *own = command->verb ? find_in(command->verb->options, name) : NULL;
    return own ? own : find_in(global_options, name);
}

/* Takes the option at argv[*index], and moves on to its value if that is a word of its own. */
static tc_status take_option(struct command *command, char *const argv[], int *index)
{
    const char *word = argv[*index];
    size_t name_length = strcspn(word, "=");
    const char *name = format("%.*s", (int)name_length, word);
    const char *value = word[name_length] == '=' ? word + name_length + 1 : NULL;

    const struct option *option = find_option(command, name);
    if (!option) {
        return fail_usage(command, "unknown option '%s'%s", name,
                          command->verb ? "" : "; a verb's options go after the verb");
    }
    if (!option->value_name && value) {
        return fail_usage(command, "%s takes no value", name);
    }
    if (option->value_name && !value) {
        value = argv[++*index];
        if (!value || starts_with(value, "--")) {
            return fail_usage(command, "%s needs a value: %s %s", name, name, option->value_name);
        }
    }
    if (value && !option->is_repeatable && command_has(command, option)) {
        return fail_usage(command, "%s is given twice; keep one", name);
    }
    command->settings[command->setting_count++] = (struct setting){option, value ? value : ""};
    return TC_OK;
}

static tc_status take_verb(struct command *command, const struct verb *const verbs[],
                           const char *word)
{
    struct text names = {0};
    for (size_t i = 0; verbs[i]; i++) {
        if (same_text(verbs[i]->name, word)) {
            command->verb = verbs[i];
        }
        text_separate(&names, ", ");
        text_add(&names, "%s", verbs[i]->name);
    }
    const char *known = finish(&names);
    return command->verb ? TC_OK
                         : fail_usage(command, "unknown verb '%s'; use one of %s", word, known);
}

static tc_status check_complete(struct command *command)
{
    const struct verb *verb = command->verb;
    if (!verb) {
        return fail_usage(command, "no verb given");
    }
    if (command->operand_count < verb->min_operands) {
        return fail_usage(command, "%s needs %s", verb->name, verb->operands);
    }
    if (command->operand_count > verb->max_operands) {
        return fail_usage(command, "unexpected '%s'; quote values that contain spaces",
                          command->operands[verb->max_operands]);
    }
    for (size_t i = 0; verb->options && verb->options[i]; i++) {
        const struct option *option = verb->options[i];
        if (option->is_required && !command_has(command, option)) {
            return fail_usage(command, "%s needs %s %s", verb->name, option->name,
                              option->value_name);
        }
    }
    return TC_OK;
}

tc_status command_parse(struct command *command, const struct verb *const verbs[], int argc,
                        char *const argv[])
{
    *command = (struct command){
        .operands = allocate((size_t)argc + 1, sizeof *command->operands),
        .settings = allocate((size_t)argc + 1, sizeof *command->settings),
    };
    bool options_ended = false;
    tc_status status = TC_OK;
    for (int i = 1; status == TC_OK && i < argc; i++) {
        bool is_option = !options_ended && argv[i][0] == '-' && argv[i][1] != '\0';
        if (is_option && same_text(argv[i], "--")) {
            options_ended = true;
        } else if (is_option) {
            status = take_option(command, argv, &i);
        } else if (!command->verb) {
            status = take_verb(command, verbs, argv[i]);
        } else {
            command->operands[command->operand_count++] = argv[i];
        }
    }
    if (status != TC_OK || command_has(command, &help_option) ||
        command_has(command, &version_option)) {
        return status;
    }
    return check_complete(command);
}

const char *command_nth_value(const struct command *command, const struct option *option,
                              size_t index)
{
    size_t seen = 0;
    for (size_t i = 0; i < command->setting_count; i++) {
        if (command->settings[i].option == option && seen++ == index) {
            return command->settings[i].value;
        }
    }
    return NULL;
}

const char *command_value(const struct command *command, const struct option *option)
{
    return command_nth_value(command, option, 0);
}

bool command_has(const struct command *command, const struct option *option)
{
    return command_value(command, option) != NULL;
}

tc_status command_number(struct command *command, const struct option *option, int64_t max,
                         int64_t *number)
{
    const char *value = command_value(command, option);
    if (value && (!parse_integer(value, number) || *number < 0 || *number > max)) {
        return fail_usage(command, "%s is '%s'; give a whole number from 0 to %" PRId64,
                          option->name, value, max);
    }
    return TC_OK;
}

tc_status command_at_most_one(struct command *command, const struct option *const options[])
{
    const struct option *first = NULL;
    for (size_t i = 0; options[i]; i++) {
        if (!command_has(command, options[i])) {
            continue;
        }
        if (first) {
            return fail_usage(command, "%s and %s exclude each other; keep one", first->name,
                              options[i]->name);
        }
        first = options[i];
    }
    return TC_OK;
}
