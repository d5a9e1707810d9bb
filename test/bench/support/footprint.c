#include "bench/support/footprint.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/test.h"

double footprint_kib(double memory_file_kib)
{
    FILE *mappings = fopen("/proc/self/smaps", "r");
    if (!mappings) {
        fail_test("cannot read /proc/self/smaps");
    }
    double total = 0;
    const char *counted_field = "Rss:";
    char line[1024];
    while (fgets(line, sizeof line, mappings)) {
        bool starts_mapping = line[strspn(line, "0123456789abcdef")] == '-';
        if (starts_mapping) {
            bool is_memory_file = strstr(line, "memfd:tilecache") != NULL;
            counted_field = is_memory_file ? "Anonymous:" : "Rss:";
            total += is_memory_file && strstr(line, "p 00000000 ") ? memory_file_kib : 0;
        } else if (strncmp(line, counted_field, strlen(counted_field)) == 0) {
            total += strtod(line + strlen(counted_field), NULL);
        }
    }
    fclose(mappings);
    return total;
}
