/*
 * The path of a request, as nginx sees it when it looks for a location.
 */

#include "classify/apf_request.h"

#include "base/apf_text.h"


/*
 * Drops the last segment of the path if it is "." or "..", the latter with the
 * one before it. Returns false if that would leave the root.
 */
static bool
apf_target_end_segment(apf_target_t *target)
{
    apf_str_t *path = &target->path;
    size_t dots = 0;

    /* The slash at the front ends this loop. */
    while (dots < 2 && path->data[path->len - 1 - dots] == '.') {
        dots++;
    }

    if (dots == 0 || path->data[path->len - 1 - dots] != '/') {
        return true;
    }

    target->dot_segments = true;
    path->len -= dots;

    if (dots == 2) {
        do {
            path->len--;
        } while (path->len != 0 && !apf_str_ends_in(*path, '/'));
    }

    return path->len != 0;
}


/* Servlet containers read "/..;" as "/..", and Windows a backslash as "/". */
bool
apf_target_has_dot_segments(const apf_target_t *target)
{
    apf_str_t path = target->path;

    for (size_t i = 1; i + 1 < path.len; i++) {
        apf_str_t rest = apf_str_skip(path, i + 2);

        if (path.data[i] == '.' && path.data[i + 1] == '.'
            && apf_str_holds(APF_STR("/\\"), path.data[i - 1])
            && (rest.len == 0 || apf_str_holds(APF_STR("/\\;"), rest.data[0])))
        {
            return true;
        }
    }

    return target->dot_segments;
}


bool
apf_target_parse(apf_target_t *target, apf_str_t raw, char *buffer)
{
    *target = (apf_target_t) { .path = { 1, buffer }, .query = APF_STR("") };
    buffer[0] = '/';

    for (size_t i = 0; i < raw.len; i++) {
        if ((unsigned char) raw.data[i] <= ' ' || raw.data[i] == '\x7f') {
            return false;
        }
    }

    if (!apf_str_starts_with(raw, APF_STR("/"))) {
        return false;
    }

    /* nginx passes a fragment on, and Go takes it for more path or query. */
    target->query = raw;

    apf_str_t path = apf_str_cut(&target->query, '?');

    target->dot_segments = apf_str_holds(path, '#');
    raw = apf_str_cut(&path, '#');

    for (size_t i = 1; i < raw.len; i++) {
        char c = raw.data[i];

        if (c == '%') {
            int byte = apf_hex_byte(apf_str_skip(raw, i + 1));

            if (byte <= 0) {
                return false;
            }

            c = (char) byte;
            i += 2;
        }

        if (c == '/' && !apf_target_end_segment(target)) {
            return false;
        }

        if (c != '/' || !apf_str_ends_in(target->path, '/')) {
            buffer[target->path.len++] = c;
        }
    }

    return apf_target_end_segment(target);
}
