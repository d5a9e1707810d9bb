/*
 * Sums up the samples on standard input as one table. A line has fields separated by tabs: the
 * work, the contender, a value and its unit; or the work and a remark. Work whose title is indented
 * belongs to the last that was not.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/support/samples.h"
#include "support/test.h"

enum { MAX_WORKS = 256, MAX_ROWS = 16, MAX_SAMPLES = 256, MAX_LINE = 1024 };

struct row {
    const char *label;
    const char *unit; /* NULL for a remark */
    double values[MAX_SAMPLES];
    size_t count;
};

struct work {
    const char *title;
    const struct work *parent;
    struct row rows[MAX_ROWS];
    size_t row_count;
};

static struct work works[MAX_WORKS];
static size_t work_count;

static struct work *find_work(const char *title)
{
    static const struct work *last_unindented;
    const struct work *parent = title[0] == ' ' ? last_unindented : NULL;
    struct work *work = works;
    while (work->title && (work->parent != parent || strcmp(work->title, title) != 0)) {
        work++;
    }
    if (!work->title) {
        assert_true(++work_count < MAX_WORKS);
        work->title = format("%s", title);
        work->parent = parent;
    }
    last_unindented = parent ? parent : work;
    return work;
}

static struct row *find_row(struct work *work, const char *label, const char *unit)
{
    struct row *row = work->rows;
    while (row->label && strcmp(row->label, label) != 0) {
        row++;
    }
    if (!row->label) {
        assert_true(++work->row_count < MAX_ROWS);
        row->label = format("%s", label);
        row->unit = unit ? format("%s", unit) : NULL;
    }
    return row;
}

static void take_line(char *line)
{
    const char *title = strsep(&line, "\t");
    const char *label = strsep(&line, "\t");
    const char *value = strsep(&line, "\t");
    if (!label) {
        fprintf(stderr, "%s\n", title);
        return;
    }
    struct row *row = find_row(find_work(title), label, line);
    if (value && row->count < MAX_SAMPLES) {
        row->values[row->count++] = strtod(value, NULL);
    }
}

/* Samples that were taken in turns are compared in pairs. */
static double ratio_between(struct row row, struct row floor)
{
    if (row.count != floor.count) {
        return median_of(row.values, row.count) / median_of(floor.values, floor.count);
    }
    for (size_t i = 0; i < row.count; i++) {
        row.values[i] /= floor.values[i];
    }
    return median_of(row.values, row.count);
}

static const char *number_text(double value)
{
    int decimals = (value < 100) + (value < 10);
    return format("%.*f", value == (double)(long)value ? 0 : decimals, value);
}

static void print_row(struct row row, const struct row *floor)
{
    const char *ratio = floor ? format("%.3f", ratio_between(row, *floor)) : "";
    const char *median = number_text(median_of(row.values, row.count));
    printf("    %-46s %8s %-12s %7s", row.label, median, row.unit, ratio);
    if (row.count > 1) {
        printf("   %s to %s, of %zu", number_text(row.values[0]),
               number_text(row.values[row.count - 1]), row.count);
    }
    printf("\n");
}

static void print_work(const struct work *work)
{
    const struct row *floor = NULL;
    printf("%s%s\n", work->parent ? "" : "\n", work->title);
    for (const struct row *row = work->rows; row->label; row++) {
        if (!row->unit) {
            printf("    (%s)\n", row->label);
            continue;
        }
        bool compares = floor && floor->values[0] > 0 && strcmp(floor->unit, row->unit) == 0;
        print_row(*row, compares ? floor : NULL);
        floor = floor ? floor : row;
    }
}

int main(void)
{
    char line[MAX_LINE];
    while (fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = '\0';
        take_line(line);
    }
    printf("%-50s %8s %-12s %7s   %s\n", "", "median", "", "/ first", "range");
    for (size_t i = 0; i < work_count; i++) {
        print_work(&works[i]);
    }
    return EXIT_SUCCESS;
}
