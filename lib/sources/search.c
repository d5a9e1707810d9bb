#include "sources/search.h"

tc_status search_offer(struct search *search, struct variant_set *set, const char *subject)
{
    tc_status status = search->prefix ? variant_set_narrow(set, search->prefix) : TC_OK;
    if (status == TC_OK && set->variants.count > 0) {
        return search->found(search, set);
    }
    variant_set_free(set);
    return status == TC_OK ? TC_OK : search_pass_over(search, subject, status);
}

tc_status search_pass_over(struct search *search, const char *subject, tc_status status)
{
    if (status == TC_ERROR_NO_MEMORY) {
        return status;
    }
    search->damaged(search, subject, status);
    return TC_OK;
}
