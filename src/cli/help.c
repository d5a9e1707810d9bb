#include "help.h"

#include <stdio.h>

#include "memory.h"

enum { TERM_WIDTH = 24 };

static const char *spelling(const struct option *option)
{
    return option->value_name ? format("%s %s", option->name, option->value_name) : option->name;
}

static void print_options(const char *heading, const struct option *const options[])
{
    if (options) {
        printf("\n%s:\n", heading);
    }
    for (size_t i = 0; options && options[i]; i++) {
        printf("  %-*s %s\n", TERM_WIDTH, spelling(options[i]), options[i]->help);
    }
}

void help_print_tool(const struct verb *const verbs[])
{
    puts("Usage: tilecache [--cache PATH] VERB ...\n"
         "\n"
         "Keeps compiled kernels in a versioned cache, for C programs to launch.\n"
         "\n"
         "Verbs:");
    for (size_t i = 0; verbs[i]; i++) {
        printf("  %-*s %s\n", TERM_WIDTH, verbs[i]->name, verbs[i]->summary);
    }
    print_options("Options", global_options);
    puts("\n"
         "Without --cache or $TILECACHE_DIR, the cache is $XDG_CACHE_HOME/tilecache, or else\n"
         "~/.cache/tilecache. The exit status is 0, 1 for a failure or a finding, or 2 for wrong\n"
         "usage. 'tilecache VERB --help' says more about a verb.\n"
         "\n"
         "Examples:\n"
         "  tilecache --cache ~/.tilelang/cache ls\n"
         "  tilecache import ~/.tilelang/cache --select 6aae26 --name matmul\n"
         "  tilecache run matmul m=128 --out C=c.npy\n"
         "  tilecache show matmul --code");
}

static void print_usage(const struct verb *verb)
{
    printf("Usage: tilecache %s", verb->name);
    if (verb->operands) {
        printf(" %s", verb->operands);
    }
    for (size_t i = 0; verb->options && verb->options[i]; i++) {
        if (verb->options[i]->is_required) {
            printf(" %s", spelling(verb->options[i]));
        }
    }
    puts(" [OPTION]...");
}

void help_print_verb(const struct verb *verb)
{
    print_usage(verb);
    printf("\n%s", verb->description);
    print_options("Options", verb->options);
    print_options("Options of every verb", global_options);
    printf("\nExamples:\n%s", verb->examples);
}
