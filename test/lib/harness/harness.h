/* What a test of the library includes. */
#ifndef TEST_LIB_HARNESS_H
#define TEST_LIB_HARNESS_H

/* The library and cmocka both define fail(). Only this header of the library uses it inline. */
#include "base/arena.h"
#undef fail

#include "lib/harness/calls.h"
#include "lib/harness/deploying.h"
#include "lib/harness/launches.h"
#include "lib/harness/probe.h"
#include "lib/harness/random.h"
#include "lib/harness/setup.h"
#include "support/fake_driver/fake_driver.h"
#include "support/test.h"

/* Sanitizers own the allocator, and make system calls and mappings of their own. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define IS_SANITIZED 1
#elif defined(__has_feature)
#define IS_SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define IS_SANITIZED 0
#endif

#endif
