/*
 * Text that grows as it is written. A zeroed apf_writer_t is empty.
 *
 * Once memory has run out, writing does nothing, so only the end needs a check.
 */

#ifndef APF_WRITER_H
#define APF_WRITER_H

#include "base/apf_string.h"


typedef struct {
    char *data;
    size_t len;
    size_t capacity;
    bool failed;
} apf_writer_t;


static inline apf_str_t
apf_written(const apf_writer_t *out)
{
    return (apf_str_t) { out->len, out->data };
}


void apf_write(apf_writer_t *out, apf_str_t text);

void apf_writef(apf_writer_t *out, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/*
 * A JSON string, with its quotes. Invalid UTF-8 becomes U+FFFD. "<", ">" and
 * "&" are escaped too, so that the result may stand in HTML.
 */
void apf_write_json(apf_writer_t *out, apf_str_t text);

/* A Prometheus label value, with its quotes. Invalid UTF-8 becomes U+FFFD. */
void apf_write_label(apf_writer_t *out, apf_str_t text);

/*
 * A cell of a dump. "%XX" stands for each byte of a comma, a double quote, a
 * "%", a control character, invalid UTF-8, and a space at either end.
 */
void apf_write_cell(apf_writer_t *out, apf_str_t text);

void apf_writer_free(apf_writer_t *out);


#endif /* APF_WRITER_H */
