/*
 * Checking the names in manifests and in label selectors.
 */

#include "base/apf_names.h"

#include "base/apf_text.h"


#define APF_MAX_LABEL_BYTES     63
#define APF_MAX_SUBDOMAIN_BYTES 253


/* Letters and digits, with some punctuation allowed between them. */
static bool
apf_is_word(apf_str_t text, apf_str_t punctuation, bool any_case)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.data[i];

        bool alphanumeric = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')
                            || (any_case && c >= 'A' && c <= 'Z');

        if (!alphanumeric
            && (i == 0 || i == text.len - 1 || !apf_str_holds(punctuation, c)))
        {
            return false;
        }
    }

    return text.len != 0;
}


bool
apf_is_dns_label(apf_str_t text)
{
    return text.len <= APF_MAX_LABEL_BYTES
           && apf_is_word(text, APF_STR("-"), false);
}


bool
apf_is_subdomain(apf_str_t text, bool any_case)
{
    if (text.len > APF_MAX_SUBDOMAIN_BYTES || apf_str_ends_in(text, '.')) {
        return false;
    }

    do {
        if (!apf_is_word(apf_str_cut(&text, '.'), APF_STR("-"), any_case)) {
            return false;
        }
    } while (text.len != 0);

    return true;
}


bool
apf_is_label_name(apf_str_t text)
{
    return text.len <= APF_MAX_LABEL_BYTES
           && apf_is_word(text, APF_STR("-_."), true);
}


bool
apf_is_label_key(apf_str_t key, bool any_case)
{
    if (apf_str_holds(key, '/')
        && !apf_is_subdomain(apf_str_cut(&key, '/'), any_case))
    {
        return false;
    }

    return apf_is_label_name(key);
}
