/*
 * Serves the operator "scale" from a signed bundle, and takes up new versions while it runs.
 *
 *     cc server.c $(pkg-config --cflags --libs tilecache) -o server
 *     ./server kernels.tcb "$(cat release.pub)"
 *
 * Each line of input is a request.
 */
#include <stdio.h>
#include <tilecache.h>

static void serve_request(tc_cache *cache)
{
    float x[] = {1, 2, 3, 4};
    float y[] = {0, 0, 0, 0};
    const int64_t shape[] = {4};
    tc_tensor input = tc_host_tensor(x, TC_F32, 1, shape);
    tc_tensor output = tc_host_tensor(y, TC_F32, 1, shape);
    tc_arg args[] = {tc_arg_tensor(&input), tc_arg_float(10), tc_arg_tensor(&output)};
    if (tc_dispatch(cache, "scale", args, 3, NULL) == TC_OK) {
        printf("%g %g %g %g\n", y[0], y[1], y[2], y[3]);
    } else {
        printf("failed: %s\n", tc_last_error());
    }
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: server BUNDLE PUBLIC_KEY\n");
        return 2;
    }
    tc_cache *cache;
    tc_options options = TC_OPTIONS_INIT;
    options.trusted_keys = argv[2];
    if (tc_open_cache(argv[1], &options, &cache) != TC_OK) {
        fprintf(stderr, "%s\n", tc_last_error());
        return 1;
    }
    char line[80];
    while (fgets(line, sizeof line, stdin)) {
        /* A real server would do this on a timer, in a thread of its own. */
        if (tc_refresh(cache, NULL, NULL) != TC_OK) {
            fprintf(stderr, "%s\n", tc_last_error());
        }
        serve_request(cache);
        fflush(stdout);
    }
    tc_close_cache(cache);
    return 0;
}
