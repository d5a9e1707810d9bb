#include "linkage.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "../cache/entries.h"
#include "../cli/memory.h"
#include "../cli/values.h"
#include "abi/program/parts.h"
#include "base/elf.h"

/* Tables may overlap, and their items may form long chains. No real library comes near these. */
enum { MAX_ITEMS = 4096, MAX_STRING_SIZE = 64 * 1024 };

struct reader {
    struct elf elf;
    size_t item_count;
};

/* elf_parse has checked that the section lies within the file. */
static bool read_item(struct reader *reader, const Elf64_Shdr *section, uint64_t offset, void *item,
                      size_t size)
{
    if (offset > section->sh_size || size > section->sh_size - offset ||
        ++reader->item_count > MAX_ITEMS) {
        return false;
    }
    memcpy(item, reader->elf.data + section->sh_offset + offset, size);
    return true;
}

static const char *copy_string(struct reader *reader, const Elf64_Shdr *section, uint64_t offset)
{
    const char *string = elf_linked_string(&reader->elf, section, (uint32_t)offset);
    return format("%.*s", MAX_STRING_SIZE, string);
}

static void add_need(struct linkage *linkage, const char *library, const char *version)
{
    linkage->needs = grow(linkage->needs, linkage->need_count, sizeof *linkage->needs);
    linkage->needs[linkage->need_count++] = (struct need){library, version};
}

static void read_dynamic(struct reader *reader, const Elf64_Shdr *section, struct linkage *linkage)
{
    Elf64_Dyn item;
    for (uint64_t at = 0;
         read_item(reader, section, at, &item, sizeof item) && item.d_tag != DT_NULL;
         at += sizeof item) {
        if (item.d_tag == DT_NEEDED) {
            add_need(linkage, copy_string(reader, section, item.d_un.d_val), NULL);
        } else if (item.d_tag == DT_RPATH) {
            linkage->rpath = copy_string(reader, section, item.d_un.d_val);
        } else if (item.d_tag == DT_RUNPATH) {
            linkage->runpath = copy_string(reader, section, item.d_un.d_val);
        }
    }
}

static void read_needed_versions(struct reader *reader, const Elf64_Shdr *section,
                                 struct linkage *linkage)
{
    Elf64_Verneed file;
    for (uint64_t at = 0; read_item(reader, section, at, &file, sizeof file); at += file.vn_next) {
        const char *library = copy_string(reader, section, file.vn_file);
        Elf64_Vernaux version;
        for (uint64_t next = at + file.vn_aux;
             read_item(reader, section, next, &version, sizeof version); next += version.vna_next) {
            if (!(version.vna_flags & VER_FLG_WEAK)) {
                add_need(linkage, library, copy_string(reader, section, version.vna_name));
            }
            if (version.vna_next == 0) {
                break;
            }
        }
        if (file.vn_next == 0) {
            break;
        }
    }
}

static void read_offered_versions(struct reader *reader, const Elf64_Shdr *section,
                                  struct linkage *linkage)
{
    Elf64_Verdef version;
    for (uint64_t at = 0; read_item(reader, section, at, &version, sizeof version);
         at += version.vd_next) {
        Elf64_Verdaux name;
        if (read_item(reader, section, at + version.vd_aux, &name, sizeof name)) {
            linkage->versions =
                grow(linkage->versions, linkage->version_count, sizeof *linkage->versions);
            linkage->versions[linkage->version_count++] =
                copy_string(reader, section, name.vda_name);
        }
        if (version.vd_next == 0) {
            break;
        }
    }
}

static void read_symbols(const struct elf *elf, struct linkage *linkage)
{
    linkage->exports = linkage->exports ? linkage->exports : new_object();
    linkage->imports = linkage->imports ? linkage->imports : new_object();
    for (size_t i = 0; i < elf->symbol_count; i++) {
        const Elf64_Sym *symbol = &elf->symbols[i];
        const char *name = elf_symbol_name(elf, symbol);
        if (symbol->st_shndx != SHN_UNDEF) {
            json_object_set_new_nocheck(linkage->exports, name, json_true());
        } else if (ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL) {
            json_object_set_new_nocheck(linkage->imports, name, json_true());
        }
    }
}

/* Frees the file. */
static bool read_linkage(struct bytes file, struct linkage *linkage)
{
    struct reader reader = {0};
    struct elf *elf = &reader.elf;
    bool is_usable = elf_parse(&file, elf) == TC_OK && same_text(elf_cpu(elf), elf_own_cpu());
    for (size_t i = 0; is_usable && i < elf->header->e_shnum; i++) {
        const Elf64_Shdr *section = &elf->sections[i];
        if (section->sh_type == SHT_DYNAMIC) {
            read_dynamic(&reader, section, linkage);
        } else if (section->sh_type == SHT_GNU_verneed) {
            read_needed_versions(&reader, section, linkage);
        } else if (section->sh_type == SHT_GNU_verdef) {
            read_offered_versions(&reader, section, linkage);
        }
    }
    if (is_usable) {
        read_symbols(elf, linkage);
    }
    free(file.data);
    return is_usable;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct linkage *)a)->path, ((const struct linkage *)b)->path);
}

const struct linkage *linkage_read(const char *path)
{
    static void *known;
    struct linkage read = {.path = path};
    const struct linkage *const *found = tfind(&read, &known, compare_paths);
    if (found) {
        return *found;
    }
    struct bytes file;
    if (os_read_file(path, SSIZE_MAX, &file) != TC_OK || !read_linkage(file, &read)) {
        return NULL;
    }
    struct linkage *linkage = allocate(1, sizeof *linkage);
    *linkage = read;
    linkage->path = format("%s", path);
    tsearch(linkage, &known, compare_paths); /* if this fails, the file is only read again */
    return linkage;
}

/* A program needs all that its libraries do. Frees the file. */
static bool read_program_linkage(struct bytes file, struct linkage *linkage)
{
    struct arena arena = {0};
    struct parts parts;
    bool is_usable = parts_read(&file, &arena, &parts) == TC_OK;
    for (size_t i = 0; is_usable && i < parts.count; i++) {
        struct bytes library;
        is_usable = parts.items[i].kernel || (part_copy(&parts.items[i], &library) == TC_OK &&
                                              read_linkage(library, linkage));
    }
    arena_free(&arena);
    free(file.data);
    return is_usable;
}

const struct linkage *linkage_of_entry(const tc_entry_info *info)
{
    bool is_a_program = same_text(info->abi, "program");
    if (info->binary_offset == 0 && !is_a_program) {
        return linkage_read(info->binary_path);
    }
    struct linkage *linkage = allocate(1, sizeof *linkage);
    linkage->path = info->binary_path;
    struct bytes file;
    if (entry_read_binary(info, &file) != TC_OK) {
        return NULL;
    }
    return (is_a_program ? read_program_linkage : read_linkage)(file, linkage) ? linkage : NULL;
}

bool linkage_offers(const struct linkage *linkage, const char *version)
{
    for (size_t i = 0; i < linkage->version_count; i++) {
        if (same_text(linkage->versions[i], version)) {
            return true;
        }
    }
    return linkage->version_count == 0;
}
