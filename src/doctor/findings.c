#include "findings.h"

#include <stdio.h>
#include <string.h>

#include "../cli/escape.h"
#include "../cli/memory.h"
#include "../cli/values.h"

#define REMEDY_SEPARATOR "; "

enum { MAX_SUBJECTS_SHOWN = 3 };

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static json_t *add_problem(json_t *findings, struct finding finding)
{
    json_t *row = add_row(findings);
    set_text(row, "check", finding.check);
    set_text(row, "problem", escape(finding.problem));
    set_text(row, "remedy", escape(finding.remedy));
    json_object_set_new(row, "subjects", json_array());
    return row;
}

void findings_add(json_t *findings, struct finding finding)
{
    /* Every entry of a cache may have a finding, and the tool makes only one list of them. */
    static json_t *rows; /* by problem, and again by problem and subject */
    rows = rows ? rows : new_object();
    const char *problem = escape(finding.problem);
    const char *subject = escape(finding.subject);
    const char *pair = format("%s\n%s", problem, subject);
    if (!json_object_get(rows, problem)) {
        json_object_set(rows, problem, add_problem(findings, finding));
    }
    json_t *row = json_object_get(rows, problem);
    if (!json_object_get(rows, pair)) {
        json_object_set(rows, pair, row);
        json_array_append_new(json_object_get(row, "subjects"), json_string(subject));
    }
}

void findings_add_message(json_t *findings, struct finding finding)
{
    const char *message = finding.problem;
    const char *last = NULL;
    for (const char *next = message; (next = strstr(next, REMEDY_SEPARATOR)) != NULL; next++) {
        last = next;
    }
    if (last) {
        finding.problem = format("%.*s", (int)(last - message), message);
        finding.remedy = last + strlen(REMEDY_SEPARATOR);
    }
    findings_add(findings, finding);
}

static void print_subjects(const json_t *subjects)
{
    size_t count = json_array_size(subjects);
    for (size_t i = 0; i < count && i < MAX_SUBJECTS_SHOWN; i++) {
        printf("  affects: %s\n", json_string_value(json_array_get(subjects, i)));
    }
    if (count > MAX_SUBJECTS_SHOWN) {
        printf("  and %zu more, which --json lists\n", count - MAX_SUBJECTS_SHOWN);
    }
}

void findings_print(const json_t *findings)
{
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *row = json_array_get(findings, i);
        printf("\n%s: %s\n", text_of(row, "check"), text_of(row, "problem"));
        print_subjects(json_object_get(row, "subjects"));
        printf("  remedy:  %s\n", text_of(row, "remedy"));
    }
}

const char *entry_subject(const tc_entry *entry)
{
    const tc_entry_info *info = tc_entry_describe(entry);
    return format("%s@%s", info->name, info->id);
}
