/* Doing work, now or from a graph, which has to know the sizes of a kernel's arguments. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/fake_driver/internal.h"

enum { MAX_DECLARED = 32 };

static struct fake_kernel declared[MAX_DECLARED];
static size_t declared_count;

static _Thread_local fake_launch_watcher watcher;
static _Thread_local void *watcher_context;
static _Thread_local struct fake_memset last_memset;

void fake_watch_launches(fake_launch_watcher new_watcher, void *context)
{
    watcher = new_watcher;
    watcher_context = context;
}

struct fake_memset fake_last_memset(void)
{
    return last_memset;
}

void fake_declare_kernel(struct fake_kernel kernel)
{
    if (declared_count == MAX_DECLARED) {
        abort();
    }
    declared[declared_count++] = kernel;
}

const struct fake_kernel *find_declaration(const char *name)
{
    for (size_t i = 0; i < declared_count; i++) {
        if (strcmp(declared[i].name, name) == 0) {
            return &declared[i];
        }
    }
    return NULL;
}

void keep_arguments(struct work *work, struct arguments *kept)
{
    if (work->type != DRIVER_NODE_KERNEL) {
        return;
    }
    const struct fake_kernel *kernel = find_declaration(work->launch.name);
    if (!kernel) {
        fprintf(stderr, "declare %s to the fake driver before capturing it\n", work->launch.name);
        abort();
    }
    for (size_t i = 0; i < FAKE_MAX_PARAMS && kernel->param_sizes[i] > 0; i++) {
        kept->params[i] = memcpy(&kept->values[i], work->launch.params[i], kernel->param_sizes[i]);
    }
    work->launch.params = kept->params;
}

void perform(const struct work *work, tc_stream stream)
{
    if (work->type == DRIVER_NODE_MEMSET) {
        const struct cu_memset_node *fill = &work->fill;
        last_memset =
            (struct fake_memset){fill->address, fill->width, stream, fake_current_context()};
        memset((void *)(uintptr_t)fill->address, (int)fill->value, fill->width);
    } else if (watcher) {
        struct fake_launch launch = work->launch;
        launch.stream = stream;
        watcher(&launch, watcher_context);
    }
}
