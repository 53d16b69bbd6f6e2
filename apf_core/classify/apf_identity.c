/*
 * Parsing a list of groups, and a certificate's subject.
 */

#include "classify/apf_identity.h"


size_t
apf_groups_split(apf_str_t list, apf_str_t *items)
{
    size_t count = 0;

    for (apf_str_t name; apf_groups_take(&list, &name); count++) {
        if (items != NULL) {
            items[count] = name;
        }
    }

    return count;
}


/* The shortest attribute that gives a group is "O=x,". */
static size_t
apf_subject_most_groups(apf_str_t subject)
{
    return subject.len / 4 + 1;
}


size_t
apf_subject_bytes(apf_str_t subject)
{
    return apf_subject_most_groups(subject) * sizeof(apf_str_t) + subject.len;
}


/*
 * Takes an attribute's value, and the "," or "+" after it, off the front and
 * unescapes it into out. Returns false if it is malformed.
 */
static bool
apf_subject_take_value(apf_str_t *subject, char *out, apf_str_t *value)
{
    apf_str_t text = *subject;

    *value = (apf_str_t) { 0, out };

    for (size_t i = 0; i < text.len; i++) {
        char c = text.data[i];

        if (c == ',' || c == '+') {
            *subject = apf_str_skip(text, i + 1);
            return subject->len != 0;
        }

        if (c == '\\') {
            int byte = apf_hex_byte(apf_str_skip(text, ++i));

            if (byte >= 0) {
                c = (char) byte;
                i++;

            } else if (i < text.len
                       && apf_str_holds(APF_STR(",+\"\\<>;#= "), text.data[i]))
            {
                c = text.data[i];

            } else {
                return false;
            }
        }

        out[value->len++] = c;
    }

    subject->len = 0;

    return true;
}


/*
 * OpenSSL prints a certificate's attributes from last to first, those within
 * one RDN too. Go keeps the last CN, and lists each O from first to last.
 */
void
apf_subject_parse(apf_identity_t *identity, apf_str_t subject, void *memory)
{
    apf_str_t *groups_end =
        (apf_str_t *) memory + apf_subject_most_groups(subject);

    apf_identity_t found = { .groups.items = groups_end };
    char *out = (char *) groups_end;

    *identity = (apf_identity_t) { .user = APF_STR("") };

    while (subject.len != 0) {
        size_t len = subject.len;
        apf_str_t type = apf_str_cut(&subject, '=');
        apf_str_t value;

        /* A value that is not a string is printed as "#" and its encoding. */
        bool text = !apf_str_starts_with(subject, APF_STR("#"));

        if (type.len == 0 || type.len == len || apf_str_holds(type, ',')
            || apf_str_holds(type, '+')
            || !apf_subject_take_value(&subject, out, &value))
        {
            return;
        }

        out += value.len;

        if (text && apf_str_equal(type, APF_STR("CN"))
            && found.user.data == NULL) {
            found.user = value;

        } else if (text && apf_str_equal(type, APF_STR("O")) && value.len) {
            *--found.groups.items = value;
            found.groups.count++;
        }
    }

    if (found.user.len != 0) {
        *identity = found;
    }
}
