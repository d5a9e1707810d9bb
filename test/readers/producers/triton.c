/* Caches that real Triton releases have just written, named by $TRITON_CACHE_LIST. */
#include <stdlib.h>
#include <string.h>

#include "readers/producers/support/written_cache.h"
#include "readers/producers/triton/expectations.h"

int main(void)
{
    const char *list = getenv("TRITON_CACHE_LIST");
    if (!list || !list[0]) {
        print_error("TRITON_CACHE_LIST names no cache; run `make test-producers`\n");
        return EXIT_FAILURE;
    }
    int failures = 0;
    for (char *rest = format("%s", list); rest;) {
        failures += run_triton_tests(read_written_cache(strsep(&rest, " ")));
    }
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
