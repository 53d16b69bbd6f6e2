/*
 * Telling words, integers and decimals from other unquoted text.
 */

#include "manifest/apf_yaml_scalar.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>


#define APF_WORD_BYTES 5 /* the longest below */


static const struct {
    const char *spellings; /* each between spaces */
    apf_node_kind_t kind;
    double number;
} apf_yaml_words[] = {
    { "  ~ null Null NULL ", APF_NODE_NULL, 0 },
    { " y Y yes Yes YES true True TRUE on On ON ", APF_NODE_BOOLEAN, 1 },
    { " n N no No NO false False FALSE off Off OFF ", APF_NODE_BOOLEAN, 0 },
    { " .inf .Inf .INF +.inf +.Inf +.INF ", APF_NODE_NUMBER, INFINITY },
    { " -.inf -.Inf -.INF ", APF_NODE_NUMBER, -INFINITY },
    { " .nan .NaN .NAN ", APF_NODE_NUMBER, NAN },
};


static bool
apf_yaml_resolve_word(apf_node_t *scalar)
{
    apf_str_t text = scalar->text;

    if (text.len > APF_WORD_BYTES || strcspn(text.data, " ") != text.len) {
        return false;
    }

    char spaced[APF_WORD_BYTES + 3] = " ";

    memcpy(spaced + 1, text.data, text.len);
    spaced[text.len + 1] = ' ';

    for (size_t i = 0; i < APF_COUNT(apf_yaml_words); i++) {
        if (strstr(apf_yaml_words[i].spellings, spaced) != NULL) {
            scalar->kind = apf_yaml_words[i].kind;
            scalar->number = apf_yaml_words[i].number;
            return true;
        }
    }

    return false;
}


static bool
apf_made_of(const char *text, const char *alphabet)
{
    return text[0] != '\0' && text[strspn(text, alphabet)] == '\0';
}


static bool
apf_yaml_integer(const char *text, double *number)
{
    static const struct {
        const char *prefix;
        const char *digits;
        int base;
    } bases[] = {
        { "0x", "0123456789abcdefABCDEF", 16 },
        { "0X", "0123456789abcdefABCDEF", 16 },
        { "0o", "01234567", 8 },
        { "0O", "01234567", 8 },
        { "0b", "01", 2 },
        { "0B", "01", 2 },
        { "0", "01234567", 8 },
    };

    const char *magnitude = text + (text[0] == '-' || text[0] == '+');

    for (size_t i = 0; i < APF_COUNT(bases); i++) {
        size_t skip = strlen(bases[i].prefix);

        if (strncmp(magnitude, bases[i].prefix, skip) == 0
            && apf_made_of(magnitude + skip, bases[i].digits))
        {
            errno = 0;
            *number = (double) strtoull(magnitude + skip, NULL, bases[i].base);
            *number *= text[0] == '-' ? -1 : 1;

            return errno == 0;
        }
    }

    return false;
}


/* A double holds every 32-bit integer, and no field takes a larger one. */
static bool
apf_yaml_decimal(const char *text, double *number)
{
    char *end;

    if (!apf_made_of(text, "0123456789+-.eE")) {
        return false;
    }

    *number = strtod(text, &end);

    return *end == '\0' && isfinite(*number);
}


bool
apf_yaml_resolve(apf_node_t *scalar)
{
    apf_str_t text = scalar->text;

    scalar->kind = APF_NODE_STRING;

    if (apf_yaml_resolve_word(scalar)
        || strspn(text.data, "0123456789+-.") == 0) {
        return true;
    }

    char *digits = calloc(text.len + 1, 1);
    if (digits == NULL) {
        return false;
    }

    /* Underscores are ignored, but for Kubernetes "._5" is a string. */
    for (size_t i = 0, len = 0; i < text.len; i++) {
        if (text.data[i] != '_' || text.data[0] == '.') {
            digits[len++] = text.data[i];
        }
    }

    if (apf_yaml_integer(digits, &scalar->number)
        || apf_yaml_decimal(digits, &scalar->number))
    {
        scalar->kind = APF_NODE_NUMBER;
    }

    free(digits);

    return true;
}
