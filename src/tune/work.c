#include "work.h"

#include <string.h>

#include "../cli/memory.h"
#include "../cli/report.h"
#include "base/os_tree.h"
#include "base/paths.h"
#include "build.h"

const struct option work_option = {
    .name = "--work",
    .value_name = "DIR",
    .help = "where builds and results are kept (default: in the cache)",
};
const struct option target_option = {
    .name = "--target",
    .value_name = "TARGET",
    .help = "what the builds are for, such as sm_90a (default: the GPU's)",
};

static tc_status find_directories(const struct command *command, struct tuning *tuning)
{
    const char *path = command_value(command, &cache_option);
    char root[PATH_MAX];
    /* This refuses a bad name or a foreign directory now, and not after all the measuring. */
    tc_change *change = NULL;
    tc_status status = tc_begin_change(path, tuning->spec.name, TC_WRITE_NEW, &change);
    tc_free_change(change);
    if (status == TC_OK) {
        status = path_for_writing(path, root);
    }
    if (status != TC_OK) {
        return status;
    }
    tuning->cache = format("%s", root);
    const char *work = command_value(command, &work_option);
    tuning->build_options.directory = work ? work : format("%s/.tuning", tuning->cache);
    return TC_OK;
}

tc_status work_locate(struct command *command, const char *path, struct tuning *tuning)
{
    struct build_options *build_options = &tuning->build_options;
    build_options->command = command;
    build_options->target = command_value(command, &target_option);
    if (build_options->target && !is_build_target(build_options->target)) {
        return fail_usage(
            command, "--target is '%s'; give one such as sm_90a, or host; AMD GPUs cannot be tuned",
            build_options->target);
    }
    const char *work = command_value(command, &work_option);
    if (work && strchr(work, ':')) {
        return fail_usage(command, "--work is '%s'; a cache's path cannot hold ':'", work);
    }
    tc_status status = spec_read(path, &tuning->spec);
    build_options->name = tuning->spec.name;
    build_options->timeout = tuning->spec.build_timeout;
    return status == TC_OK ? find_directories(command, tuning) : status;
}

void work_occupy(const struct build_options *build_options)
{
    const char *lock = format("%s/" WORK_LOCK, build_options->directory);
    int fd;
    struct stat held;
    while (os_make_directories(build_options->directory) == TC_OK &&
           os_lock(lock, LOCK_TO_USE, &fd) == TC_OK) {
        /* We may have waited for a gc, which took the file away with all the rest. */
        struct stat found;
        if (fd < 0 || fstat(fd, &held) != 0 ||
            (os_stat(lock, &found) == TC_OK && found.st_ino == held.st_ino)) {
            return;
        }
        os_close(fd);
    }
}

tc_status work_recall(struct command *command, const char *path, struct tuning *tuning)
{
    tuning->shard_count = 1;
    tuning->build_options.jobs = 1;
    tc_status status = work_locate(command, path, tuning);
    if (status != TC_OK || !tuning->spec.reference_config) {
        return status;
    }
    struct candidate *reference = &tuning->reference;
    status = tuning_plan(tuning);
    if (status == TC_OK) {
        work_occupy(&tuning->build_options);
        status = build_all(&tuning->build_options, &reference, 1);
    }
    if (status == TC_OK && reference->failure) {
        return fail(TC_ERROR_ARGUMENT, "the reference did not build: %s", reference->failure);
    }
    return status;
}
