#include <stdio.h>

#include "cache/open.h"
#include "cli/help.h"
#include "cli/memory.h"
#include "cli/report.h"
#include "cli/streams.h"
#include "process/cleanup_process.h"
#include "process/interrupt.h"
#include "verbs/verbs.h"

enum { EXIT_OK = 0, EXIT_FAILED = 1, EXIT_MISUSED = 2 };

static const struct verb *const verbs[] = {
    &ls_verb,     &show_verb,     &add_verb,    &import_verb, &pack_verb,
    &rm_verb,     &rollback_verb, &verify_verb, &gc_verb,     &check_verb,
    &doctor_verb, &run_verb,      &tune_verb,   &bench_verb,  NULL,
};

static tc_status execute(struct command *command)
{
    if (command_has(command, &version_option)) {
        printf("tilecache %s\n", tc_library_version());
    } else if (!command->verb) {
        help_print_tool(verbs);
    } else if (command_has(command, &help_option)) {
        help_print_verb(command->verb);
    } else {
        return command->verb->run(command);
    }
    return TC_OK;
}

static int explain(const struct command *command, tc_status status)
{
    if (status == TC_OK) {
        return EXIT_OK;
    }
    if (command->is_misused) {
        const char *topic = command->verb ? format("%s ", command->verb->name) : "";
        print_message("%s\nTry 'tilecache %s--help'.", tc_last_error(), topic);
        return EXIT_MISUSED;
    }
    if (interrupt_has_come()) {
        print_message("interrupted; run the same command again");
    } else {
        print_message("%s: %s%s", tc_status_name(status), tc_last_error(),
                      option_advice(tc_last_error()));
    }
    return EXIT_FAILED;
}

int main(int argc, char *argv[])
{
    streams_reserve();
    memory_setup();
    struct command command;
    tc_status status = command_parse(&command, verbs, argc, argv);
    if (status == TC_OK) {
        status = execute(&command);
    }
    int exit_status = explain(&command, status);

    /* A finding comes with a report, whose loss must be told too. */
    if (exit_status != EXIT_MISUSED && explain(&command, streams_check_output()) != EXIT_OK) {
        exit_status = EXIT_FAILED;
    }
    tc_close_cache(command.cache);
    cleanup_process_finish();
    interrupt_allow();
    return exit_status;
}
