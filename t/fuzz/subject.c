/*
 * Any bytes are read as a certificate's subject or a list of groups within the
 * memory asked for, and any name comes back whole once it is escaped.
 */

#include "base/apf_text.h"
#include "classify/apf_identity.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>


int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);


static void
check_subject(apf_str_t subject)
{
    size_t bytes = apf_subject_bytes(subject);
    char *memory = malloc(bytes);
    apf_identity_t identity;

    apf_subject_parse(&identity, subject, memory);
    assert(identity.user.len != 0 || identity.groups.count == 0);

    for (size_t i = 0; i < identity.groups.count; i++) {
        apf_str_t group = identity.groups.items[i];

        assert(group.len != 0 && group.data + group.len <= memory + bytes);
    }

    free(memory);
}


static void
check_escaped_name(apf_str_t name)
{
    char *text;
    size_t len;
    FILE *out = open_memstream(&text, &len);

    (void) fputs("CN=", out);

    for (size_t i = 0; i < name.len; i++) {
        unsigned char c = name.data[i];

        if (apf_str_holds(APF_STR(",+\"\\<>;#"), name.data[i])) {
            (void) fprintf(out, "\\%c", c);

        } else {
            (void) fprintf(out, c < ' ' || c > '~' ? "\\%02X" : "%c", c);
        }
    }

    (void) fclose(out);

    apf_str_t subject = { len, text };
    char *memory = malloc(apf_subject_bytes(subject));
    apf_identity_t identity;

    apf_subject_parse(&identity, subject, memory);
    assert(apf_str_equal(identity.user, name) && identity.groups.count == 0);

    free(memory);
    free(text);
}


static void
check_group_list(apf_str_t list)
{
    size_t count = apf_groups_split(list, NULL);
    apf_str_t *groups = calloc(count, sizeof(apf_str_t));

    (void) apf_groups_split(list, groups);

    for (size_t i = 0; i < count; i++) {
        assert(groups[i].len != 0 && !apf_str_holds(groups[i], ','));
    }

    free(groups);
}


int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    apf_str_t text = { size, (const char *) data };

    check_subject(text);
    check_escaped_name(text);
    check_group_list(text);

    return 0;
}
