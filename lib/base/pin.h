#ifndef TC_BASE_PIN_H
#define TC_BASE_PIN_H

/*
 * Keeps our code mapped for good, even if it was linked statically into a plugin that is later
 * closed. Call it before handing a pointer to our code to anything that outlives a cache.
 */
void pin_library(void);

#endif
