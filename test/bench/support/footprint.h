#ifndef TEST_BENCH_FOOTPRINT_H
#define TEST_BENCH_FOOTPRINT_H

/*
 * The resident memory of this process in KiB. A memory file that is mapped takes up its whole size,
 * touched or not, so each counts as `memory_file_kib`, besides the pages copied from it.
 */
double footprint_kib(double memory_file_kib);

#endif
