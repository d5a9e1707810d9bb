/* Every function that the library calls is swept, or is known not to need it. */
#include <fnmatch.h>
#include <string.h>

#include "support/test.h"

/* Shell patterns. These fail only if an allocation does, which the sweep sees. */
#define ALLOCATING "malloc calloc realloc reallocarray free strdup tsearch qsort qsort_r json_* "

/* No fault can make these fail, as we call them. */
#define INFALLIBLE                                                                                 \
    "bcmp memc* memm* memrchr memset str* snprintf vsnprintf basename bsearch tfind tdestroy "     \
    "secure_getenv time clock_gettime geteuid getpid getrlimit sigfillset sigdelset "              \
    "__sched_cpucount dladdr1 dlerror dlinfo dlsym newlocale uselocale nl_langinfo fe[gs]etenv "   \
    "pthread_cond_* pthread_mutex_* pthread_join pthread_once pthread_setcancelstate "             \
    "pthread_sigmask XXH* sodium_* crypto_generichash_* crypto_hash_* crypto_sign_* "

/* It maps a gigabyte to decrypt a key, and says so if it cannot. */
#define NOT_SWEPT "crypto_pwhash_* "

#define OF_THE_TOOLCHAIN                                                                           \
    "_ITM_* __cxa_finalize __gmon_start__ __errno_location __tls_get_addr __stack_chk_* "          \
    "__*san_* __sanitizer_* __*printf_chk __mem*_chk __str*_chk __isoc*_str* __ctype_* "           \
    "__aarch64_* __gcov_* __cpu_* __getauxval __read_chk __pread_chk _GLOBAL_OFFSET_TABLE_"

static bool is_among(const char *name, const char *patterns)
{
    for (char *rest = format("%s", patterns); rest;) {
        if (fnmatch(strsep(&rest, " "), name, 0) == 0) {
            return true;
        }
    }
    return false;
}

/* Lines of an object's path, a space, and a function that none of the library's objects defines. */
static char *list_imports(void)
{
    const char *filter = "$2 ~ /^[Uw]$/ { used[++n] = $1 \" \" $3; name[n] = $3; next } "
                         "{ defined[$3] = 1 } "
                         "END { for (i = 1; i <= n; i++) if (!defined[name[i]]) print used[i] }";
    const char *objects = shell_output("find lib -name '*.[cS]' -printf '%p.o '");
    return format("%s", shell_output(format("cd '%s' && nm -gA %s | awk '%s'", build_path("obj"),
                                            objects, filter)));
}

static void for_each_import(void (*check)(const char *object, const char *function))
{
    int count = 0;
    for (char *rest = list_imports(); *rest != '\0'; count++) {
        const char *object = strsep(&rest, " ");
        check(object, strsep(&rest, "\n"));
    }
    assert_true(count > 100);
}

static void check_is_known(const char *object, const char *function)
{
    if (!is_among(function, SWEPT_CALLS " " ALLOCATING INFALLIBLE NOT_SWEPT OF_THE_TOOLCHAIN)) {
        fail_test("%s calls %s. If that can fail, wrap it and add it to SWEPT_CALLS in "
                  "test/robustness/faults/rules.mk; if not, list it here",
                  object, function);
    }
}

static void no_call_escapes_the_sweep(void **state)
{
    (void)state;
    for_each_import(check_is_known);
}

static void check_is_in_seam(const char *object, const char *function)
{
    bool is_for_threads = is_among(function, "pthread_* sched_*");
    if (is_among(function, SWEPT_CALLS) && !is_for_threads &&
        !is_among(object, "lib/base/os* lib/base/pin.c*")) {
        fail_test("%s calls %s, which belongs in lib/base/os*.c", object, function);
    }
    if (is_among(function, "json_load*")) {
        fail_test("%s calls %s; see lib/base/json_parse.h for why not", object, function);
    }
}

static void no_call_goes_round_the_seam(void **state)
{
    (void)state;
    for_each_import(check_is_in_seam);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_call_escapes_the_sweep),
        cmocka_unit_test(no_call_goes_round_the_seam),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
