#include "support/recording.h"

#include "manifest/apf_yaml_mapping.h"
#include "support/manifest_assert.h"


typedef struct {
    void (*handler)(const apf_node_t *line);
    size_t count;
} replay_t;


static bool
replay_line(const apf_node_t *line, void *data)
{
    replay_t *replay = data;

    replay->handler(line);
    replay->count++;

    return true;
}


size_t
recording_replay(const char *path, void (*handler)(const apf_node_t *line))
{
    apf_str_t content = manifest_file(path);
    replay_t replay = { handler, 0 };
    apf_report_t report = { 0 };

    if (!apf_yaml_read(apf_str(path), content, replay_line, &replay, &report)) {
        fail_msg("%s", report.error);
    }

    free((void *) content.data);

    return replay.count;
}


const apf_node_t *
recording_member(const apf_node_t *object, const char *key)
{
    const apf_entry_t *entry = apf_yaml_find(object, apf_str(key));

    assert_non_null(entry);

    return entry->value;
}


const char *
recording_text(const apf_node_t *object, const char *key)
{
    const apf_node_t *node = recording_member(object, key);

    return node->kind != APF_NODE_NULL ? node->text.data : NULL;
}
