#include "sources/tilelang/imply.h"

#include "abi/abi.h"

static bool has_64_bits(struct symbol *symbol, void *context)
{
    (void)context;
    return symbol->info.dtype.bits == 64;
}

void imply_product_fits(const char *product, struct findings *findings)
{
    const struct expr *expr;
    if (signature_parse_expression(findings->entry->signature, product, false, &findings->arena,
                                   &expr) != TC_OK ||
        expr_any_symbol(expr, has_64_bits, NULL)) {
        return;
    }
    struct text subject = {0};
    text_add(&subject, "in its host code, the 32-bit product ");
    expr_print(expr, &subject);
    findings_need_range(findings, NULL, product, (struct range){INT64_MIN, INT32_MAX},
                        text_finish(&subject, &findings->arena));
}

tc_status tilelang_imply(const struct bytes *binary, const char *source, struct findings *findings)
{
    const tc_entry *entry = findings->entry;
    if (target_is_host(&entry->target)) {
        return TC_OK;
    }
    imply_accesses(source, findings);
    if (same_text(entry->info.abi, ffi_abi.name) ||
        same_text(entry->info.abi, ffi_function_abi.name)) {
        return imply_tvm_ffi_launches(binary, source, findings);
    }
    if (same_text(entry->info.abi, call_abi.name)) {
        imply_cython_launches(source, findings);
    }
    return TC_OK;
}
