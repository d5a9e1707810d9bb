#include "support/program.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/test.h"

const char *program_with_table(const char *table, const void *code, size_t size)
{
    const char *path = scratch_path("program");
    uint64_t table_size = strlen(table);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs("\x89TCPROG\n", file);
    fwrite(&table_size, sizeof table_size, 1, file);
    fputs(table, file);
    fwrite(code, 1, size, file);
    assert_int_equal(fclose(file), 0);
    return path;
}

const char *program_file(const struct part_file *parts)
{
    char *rows;
    char *code;
    size_t rows_size;
    size_t code_size;
    FILE *rows_stream = open_memstream(&rows, &rows_size);
    FILE *code_stream = open_memstream(&code, &code_size);
    assert_true(rows_stream && code_stream);
    for (const struct part_file *part = parts; part->name; part++) {
        size_t size;
        const char *bytes = read_file(part->path, &size);
        fwrite(bytes, 1, size, code_stream);
        fprintf(rows_stream, "%s{\"name\": \"%s\", \"size\": %zu, \"%s\": \"%s\"}",
                part == parts ? "" : ", ", part->name, size,
                part->signature ? "signature" : "kernel",
                part->signature ? part->signature : part->name);
    }
    fclose(rows_stream);
    fclose(code_stream);
    const char *path = program_with_table(format("{\"parts\": [%s]}", rows), code, code_size);
    free(rows);
    free(code);
    return path;
}
