#include <string.h>
#include <unistd.h>

#include <tilecache/write.h>

#include "../cache/entries.h"
#include "../cache/open.h"
#include "../cli/memory.h"
#include "../cli/report.h"
#include "../cli/text_file.h"
#include "model/target.h"
#include "verbs.h"

static const struct option target_option = {
    .name = "--target",
    .value_name = "TARGET",
    .help = "take only what runs on this, such as sm_90 or host; may be repeated",
    .is_repeatable = true,
};
static const struct option sign_option = {
    .name = "--sign",
    .value_name = "FILE",
    .help = "also write a .minisig, with this minisign secret key",
};
static const struct option passphrase_option = {
    .name = "--passphrase-file",
    .value_name = "FILE",
    .help = "take the key's passphrase from this file's first line",
};
static const struct option *const options[] = {
    &target_option, &sign_option, &passphrase_option, &trusted_key_option, NULL,
};

static const struct field summary_fields[] = {
    {"bundle", "bundle", NULL},
    {"entries", "entry_count", NULL},
    {"signature", "signature_file", NULL},
    {"trusted comment", "trusted_comment", NULL},
    {0},
};

static tc_status list_names(const struct command *command, struct entries *found)
{
    if (command->operand_count == 1) {
        return entries_list(command->cache, NULL, found);
    }
    for (size_t i = 1; i < command->operand_count; i++) {
        struct entries named;
        TRY(entries_list(command->cache, command->operands[i], &named));
        for (size_t j = 0; j < named.count; j++) {
            entries_add(found, named.items[j]);
        }
    }
    return TC_OK;
}

static bool runs_on(const tc_entry *entry, int arch)
{
    struct target target;
    return target_parse(tc_entry_describe(entry)->target, &target) == TC_OK &&
           target_affinity(&target, arch) > 0;
}

static bool has_name(const struct entries *entries, const char *name)
{
    for (size_t i = 0; i < entries->count; i++) {
        if (same_text(tc_entry_describe(entries->items[i])->name, name)) {
            return true;
        }
    }
    return false;
}

/* An entry that runs on several targets is taken for each, and packed once. */
static tc_status take_targets(struct command *command, const struct entries *found,
                              struct entries *taken)
{
    const char *text;
    for (size_t i = 0; (text = command_nth_value(command, &target_option, i)) != NULL; i++) {
        int arch;
        if (target_parse_arch(text, &arch) != TC_OK) {
            return fail_usage(command, "%s: %s", target_option.name, tc_last_error());
        }
        size_t count_before = taken->count;
        for (size_t j = 0; j < found->count; j++) {
            if (runs_on(found->items[j], arch)) {
                entries_add(taken, found->items[j]);
            }
        }
        if (taken->count == count_before) {
            return fail(TC_ERROR_NO_MATCH, "nothing to pack runs on %s; 'ls' shows the targets",
                        text);
        }
    }
    for (size_t i = 1; i < command->operand_count; i++) {
        if (!has_name(taken, command->operands[i])) {
            return fail(TC_ERROR_NO_MATCH, "'%s' runs on none of the targets; 'ls' shows its own",
                        command->operands[i]);
        }
    }
    return TC_OK;
}

static tc_status choose_entries(struct command *command, struct entries *taken)
{
    struct entries found = {0};
    tc_status status = list_names(command, &found);
    if (status == TC_OK && found.count == 0) {
        return fail(TC_ERROR_NO_MATCH, "the cache is empty; add or import something to pack");
    }
    /* Narrowing by target must not make a producer's name seem to stand for one entry. */
    for (size_t i = 0; status == TC_OK && i < found.count; i++) {
        const tc_entry_info *info = tc_entry_describe(found.items[i]);
        status = info->is_filed ? TC_OK : entries_check_variants(command->cache, info->name);
    }
    if (status == TC_OK && command_has(command, &target_option)) {
        return take_targets(command, &found, taken);
    }
    *taken = found;
    return status;
}

/* `given` is the passphrase from a file, or NULL. */
static const char *get_passphrase(void *given)
{
    if (given || !isatty(STDIN_FILENO)) {
        return given;
    }
    return getpass("Passphrase: ");
}

static tc_status prepare_signer(const struct command *command, tc_signer *signer)
{
    const char *passphrase_path = command_value(command, &passphrase_option);
    char *key = NULL;
    char *passphrase = NULL;
    tc_status status =
        text_file_read(command_value(command, &sign_option), MAX_KEY_FILE_SIZE, &key);
    if (status == TC_OK && passphrase_path) {
        status = text_file_read(passphrase_path, MAX_KEY_FILE_SIZE, &passphrase);
    }
    if (status == TC_OK && passphrase) {
        passphrase[strcspn(passphrase, "\n")] = '\0';
    }
    signer->secret_key = key;
    signer->passphrase = get_passphrase;
    signer->context = passphrase;
    return status;
}

static void print_summary(const struct command *command, const char *comment,
                          const struct entries *taken)
{
    const char *path = command->operands[0];
    json_t *distinct = json_object();
    for (size_t i = 0; i < taken->count; i++) {
        const tc_entry_info *info = tc_entry_describe(taken->items[i]);
        set_flag(distinct, format("%s@%s", info->name, info->id), true);
    }
    json_t *summary = json_object();
    set_text(summary, "bundle", path);
    set_integer(summary, "entry_count", (int64_t)json_object_size(distinct));
    set_text(summary, "signature_file",
             command_has(command, &sign_option) ? format("%s.minisig", path) : NULL);
    set_text(summary, "trusted_comment", comment);
    if (command_has(command, &json_option)) {
        print_json(summary);
    } else {
        print_fields(summary_fields, summary);
    }
    json_decref(summary);
    json_decref(distinct);
}

static tc_status check_usage(struct command *command)
{
    if (command_has(command, &passphrase_option) && !command_has(command, &sign_option)) {
        return fail_usage(command, "%s needs %s", passphrase_option.name, sign_option.name);
    }
    for (size_t i = 1; i < command->operand_count; i++) {
        if (command->operands[i][0] == '@') {
            return fail_usage(command, "pack takes names, not ids; import %s under a name first",
                              command->operands[i]);
        }
    }
    return TC_OK;
}

static tc_status pack(struct command *command)
{
    bool is_signed = command_has(command, &sign_option);
    tc_signer signer = TC_SIGNER_INIT;
    struct entries taken = {0};
    char comment[TC_BUNDLE_COMMENT_SIZE];
    tc_status status = check_usage(command);
    if (status == TC_OK && is_signed) {
        status = prepare_signer(command, &signer);
    }
    if (status == TC_OK) {
        status = command_open_cache(command);
    }
    if (status == TC_OK) {
        status = choose_entries(command, &taken);
    }
    if (status == TC_OK) {
        status = tc_write_bundle(command->operands[0], taken.items, taken.count,
                                 is_signed ? &signer : NULL, comment);
    }
    if (status != TC_OK && ends_with(tc_last_error(), "give its passphrase")) {
        error_append(" with %s, since there is no terminal to ask on", passphrase_option.name);
    }
    if (status == TC_OK) {
        print_summary(command, comment, &taken);
    }
    return status;
}

const struct verb pack_verb = {
    .name = "pack",
    .operands = "FILE [NAME]...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .options = options,
    .summary = "write names to one file, which can be signed",
    .description =
        "Writes the current entries of each NAME, or of every name, to a bundle, with their\n"
        "sources, measurements and defaults. The same entries always give the same bytes.\n"
        "--cache opens a bundle in place, and import unpacks it. An encrypted key's\n"
        "passphrase is asked for on the terminal, unless a file gives it.\n",
    .examples = "  tilecache pack kernels.tcb\n"
                "  tilecache pack kernels.tcb matmul norm --target sm_90 --sign release.key\n"
                "  tilecache --cache kernels.tcb verify --trusted-key release.pub\n",
    .run = pack,
};
