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

static json_t *find_or_add(json_t *findings, struct finding finding)
{
    const char *problem = escape(finding.problem);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *row = json_array_get(findings, i);
        if (same_text(text_of(row, "problem"), problem)) {
            return row;
        }
    }
    json_t *row = add_row(findings);
    set_text(row, "check", finding.check);
    set_text(row, "problem", problem);
    set_text(row, "remedy", escape(finding.remedy));
    json_object_set_new(row, "subjects", json_array());
    return row;
}

void findings_add(json_t *findings, struct finding finding)
{
    json_t *subjects = json_object_get(find_or_add(findings, finding), "subjects");
    const char *subject = escape(finding.subject);
    for (size_t i = 0; i < json_array_size(subjects); i++) {
        if (same_text(json_string_value(json_array_get(subjects, i)), subject)) {
            return;
        }
    }
    json_array_append_new(subjects, json_string(subject));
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
