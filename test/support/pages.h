/* The manual's own commands and examples, so that tests run what readers are shown. */
#ifndef TEST_SUPPORT_PAGES_H
#define TEST_SUPPORT_PAGES_H

/* The fenced blocks of a language, such as "sh", with NULL after the last. */
const char **page_blocks(const char *page, const char *language);

/* The first of those that contains `fragment`. */
const char *page_block(const char *page, const char *language, const char *fragment);

/* Runs commands in `directory`, each of which must succeed. Returns their standard output. */
const char *run_block(const char *directory, const char *commands);

#endif
