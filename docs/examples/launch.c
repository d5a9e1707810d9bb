/* cc launch.c $(pkg-config --cflags --libs tilecache) -o launch && ./launch [CACHE] */
#include <stdio.h>
#include <tilecache.h>

int main(int argc, char **argv)
{
    float x[] = {1, 2, 3, 4};
    float y[] = {0, 0, 0, 0};
    const int64_t shape[] = {4};
    tc_tensor input = tc_host_tensor(x, TC_F32, 1, shape);
    tc_tensor output = tc_host_tensor(y, TC_F32, 1, shape);
    tc_arg args[] = {tc_arg_tensor(&input), tc_arg_tensor(&output), tc_arg_float(10)};

    tc_cache *cache = NULL;
    const tc_entry *entry;
    tc_kernel *kernel;
    if (tc_open_cache(argc > 1 ? argv[1] : NULL, NULL, &cache) != TC_OK ||
        tc_lookup(cache, "scale", args, 3, &entry) != TC_OK ||
        tc_load(entry, 0, &kernel) != TC_OK || tc_launch(kernel, args, 3, NULL) != TC_OK) {
        fprintf(stderr, "%s\n", tc_last_error());
        tc_close_cache(cache);
        return 1;
    }
    tc_close_cache(cache);

    int is_right = y[0] == 10 && y[1] == 20 && y[2] == 30 && y[3] == 40;
    printf("y = %g %g %g %g on the host: %s\n", y[0], y[1], y[2], y[3],
           is_right ? "correct" : "WRONG");
    return is_right ? 0 : 1;
}
