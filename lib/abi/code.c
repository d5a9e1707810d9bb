#include "abi/code.h"

#include <stdlib.h>

#include "base/pin.h"
#include "device/module.h"

enum { BUCKET_COUNT = 256 };

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static struct code *by_hash[BUCKET_COUNT];
static struct code *by_inode[BUCKET_COUNT];

/* Until it is loaded, a record follows the file that it was last asked to load. */
static void note_file(struct code *code, const struct stat *file)
{
    struct code **link = &by_inode[code->file_inode % BUCKET_COUNT];
    while (*link && *link != code) {
        link = &(*link)->next_by_inode;
    }
    if (*link) {
        *link = code->next_by_inode;
    }

    struct code **bucket = &by_inode[file->st_ino % BUCKET_COUNT];
    code->inode_is_reused = false;
    for (const struct code *other = *bucket; other; other = other->next_by_inode) {
        code->inode_is_reused |=
            other->file_inode == file->st_ino && other->file_device == file->st_dev;
    }
    code->file_device = file->st_dev;
    code->file_inode = file->st_ino;
    code->next_by_inode = *bucket;
    *bucket = code;
}

static struct code *find_or_add(const struct artifact *artifact, enum code_binding binding)
{
    bool is_signed = artifact->packed.is_signed;
    const struct hash hash = is_signed ? digest_shorten(artifact->packed.digest) : artifact->hash;
    struct code **bucket = &by_hash[hash.bytes[0] % BUCKET_COUNT];
    for (struct code *code = *bucket; code; code = code->next_by_hash) {
        if (code->is_signed == is_signed && code->binding == binding &&
            hash_equal(&code->hash, &hash)) {
            return code;
        }
    }
    struct code *code = malloc(sizeof *code);
    if (code) {
        *code = (struct code){hash, is_signed, binding, .next_by_hash = *bucket,
                              .lock.mutex = PTHREAD_MUTEX_INITIALIZER};
        *bucket = code;
    }
    return code;
}

static struct code_site *find_or_add_site(struct code *code, const struct device *device)
{
    for (struct code_site *site = code->sites; site; site = site->next) {
        if (site->device == device) {
            return site;
        }
    }
    struct code_site *site = malloc(sizeof *site);
    if (site) {
        *site = (struct code_site){.device = device, .next = code->sites};
        code->sites = site;
    }
    return site;
}

tc_status code_lock(const struct load_request *request, enum code_binding binding,
                    struct code **code)
{
    const struct binary *binary = request->binary;
    pin_library();
    pthread_mutex_lock(&registry_lock);
    *code = find_or_add(binary->artifact, binding);
    pthread_mutex_unlock(&registry_lock);
    if (!*code) {
        return fail_no_memory();
    }
    slow_lock_take(&(*code)->lock);
    (*code)->here = find_or_add_site(*code, request->device);
    if (!(*code)->here) {
        code_unlock(*code);
        return fail_no_memory();
    }
    if (!(*code)->library) {
        pthread_mutex_lock(&registry_lock);
        note_file(*code, &binary->file);
        pthread_mutex_unlock(&registry_lock);
    }
    return TC_OK;
}

tc_status code_module(struct code *code, const void *image, cu_module *module)
{
    *module = code->here->module;
    TRY(*module ? TC_OK : code->here->device->runtime->load_module(image, module));
    code->here->module = *module;
    return TC_OK;
}

void code_unlock(struct code *code)
{
    slow_lock_release(&code->lock);
}
