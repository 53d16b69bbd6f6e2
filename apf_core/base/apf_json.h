/*
 * Writing JSON. A key is a literal of ours, or NULL outside an object.
 */

#ifndef APF_JSON_H
#define APF_JSON_H

#include "base/apf_writer.h"

#include <inttypes.h>


/* Starts a value, after a comma if it needs one. */
static inline void
apf_json_key(apf_writer_t *out, const char *key)
{
    if (out->len != 0 && strchr("{[", out->data[out->len - 1]) == NULL) {
        apf_write(out, APF_STR(","));
    }

    if (key != NULL) {
        apf_writef(out, "\"%s\":", key);
    }
}


/* Text that is JSON already, or the bracket that opens an object or array. */
static inline void
apf_json_raw(apf_writer_t *out, const char *key, const char *json)
{
    apf_json_key(out, key);
    apf_write(out, apf_str(json));
}


static inline void
apf_json_close(apf_writer_t *out, const char *brackets)
{
    apf_write(out, apf_str(brackets));
}


static inline void
apf_json_text(apf_writer_t *out, const char *key, apf_str_t text)
{
    apf_json_key(out, key);
    apf_write_json(out, text);
}


/* Empties the draft, and writes what it held as a string. */
static inline void
apf_json_take(apf_writer_t *out, const char *key, apf_writer_t *draft)
{
    apf_json_text(out, key, apf_written(draft));
    out->failed |= draft->failed;
    apf_writer_free(draft);
}


static inline void
apf_json_number(apf_writer_t *out, const char *key, uint64_t number)
{
    apf_json_key(out, key);
    apf_writef(out, "%" PRIu64, number);
}


static inline void
apf_json_flag(apf_writer_t *out, const char *key, bool flag)
{
    apf_json_raw(out, key, flag ? "true" : "false");
}


static inline void
apf_json_strings(apf_writer_t *out, const char *key, apf_strings_t strings)
{
    apf_json_raw(out, key, "[");

    for (size_t i = 0; i < strings.count; i++) {
        apf_json_text(out, NULL, strings.items[i]);
    }

    apf_json_close(out, "]");
}


#endif /* APF_JSON_H */
