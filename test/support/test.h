/* What a test program includes: cmocka, the public API and the helpers of this directory. */
#ifndef TEST_SUPPORT_TEST_H
#define TEST_SUPPORT_TEST_H

#include <tilecache.h>
#include <tilecache/inspect.h>
#include <tilecache/write.h>

#include "support/assertions.h"
#include "support/caches.h"
#include "support/files.h"
#include "support/kernels.h"
#include "support/process.h"
#include "support/scratch.h"

#endif
