/* The host may have set any locale. A call whose result would depend on it goes between these. */
#ifndef TC_BASE_C_LOCALE_H
#define TC_BASE_C_LOCALE_H

#include <locale.h>

/* Affects only this thread. glibc keeps the C locale ready, so this cannot fail or allocate. */
static inline locale_t c_locale_enter(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", NULL));
}

/* NULL changes nothing. */
static inline void c_locale_leave(locale_t before)
{
    uselocale(before);
}

#endif
