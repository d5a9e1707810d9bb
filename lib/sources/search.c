#include "sources/search.h"

tc_status search_offer(struct search *search, struct family *family, const char *subject)
{
    tc_status status = search->prefix ? family_narrow(family, search->prefix) : TC_OK;
    if (status == TC_OK && family->roster.count > 0) {
        return search->found(search, family);
    }
    family_free(family);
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
