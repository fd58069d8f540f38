#include "report/sidecar.h"

#include "report/tags.h"

#include <ctype.h>
#include <string.h>

char *with_prefix(const char *prefix, const char *caption) {
    if (!prefix || !*prefix)
        return format("%s", caption);
    char last = prefix[strlen(prefix) - 1];
    if (last == ' ')
        return format("%s%s", prefix, caption);
    return format("%s%s%s", prefix, strchr(",.:;", last) ? " " : ", ", caption);
}

static char *trimmed(const char *text) {
    text += mark_length(text);
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return format("%.*s", (int)length, text);
}

static char *with_tags(const char *caption, const char *tags) {
    return tags && *tags ? format("%s, %s", caption, tags) : format("%s", caption);
}

/* On the same line, since trainers read one line or take the lines for alternatives. */
static char *appended(const char *theirs, const char *caption, const char *tags,
                      const char *prefix) {
    bool has_prefix = prefix && strncmp(theirs, prefix, strcspn(prefix, ",")) == 0;
    SCOPED char *start = with_prefix(has_prefix ? NULL : prefix, theirs);
    const char *gap = strchr(",.!?", theirs[strlen(theirs) - 1]) ? " " : ", ";
    SCOPED char *text =
        strstr(theirs, caption) ? format("%s", start) : format("%s%s%s", start, gap, caption);
    return with_tags(text, tags && !strstr(theirs, tags) ? tags : NULL);
}

static bool is_ours(const char *text, const char *prefix, const char *caption, const char *tags) {
    if (!caption)
        return false;
    SCOPED char *bare = with_prefix(prefix, caption);
    SCOPED char *tagged = with_tags(bare, tags);
    return strcmp(text, bare) == 0 || strcmp(text, tagged) == 0;
}

bool plan_text_sidecar(sidecar_content old, const cJSON *record, const sidecar_style *style,
                       sidecar_change *change, caption_error *error) {
    bool is_binary = strlen(old.bytes) < old.size;
    const char *caption = json_text(record, "caption");
    const cJSON *notes = json_member(record, RECORD_NOTES);
    SCOPED char *theirs = trimmed(old.bytes);
    SCOPED char *tags = tags_joined(record);
    bool is_free = !*theirs || is_ours(theirs, style->prefix, caption, tags) ||
                   is_ours(theirs, style->prefix, json_text(notes, "replaces"),
                           json_text(notes, "replaces_tags"));
    bool replacing = style->overwrite || (is_free && !is_binary);
    change->keeps_theirs = !replacing && !style->append;
    if (change->keeps_theirs)
        return true;
    if (!replacing && is_binary)
        return BAD_INPUT(error,
                         "it is UTF-16 or binary, and cannot be appended to; save it as UTF-8");
    const char *wanted = style->has_tags ? tags : NULL;
    SCOPED char *ours = with_prefix(style->prefix, caption);
    SCOPED char *line =
        replacing ? with_tags(ours, wanted) : appended(theirs, caption, wanted, style->prefix);
    SCOPED char *text = format("%s\n", line);
    if (is_binary || strcmp(text, old.bytes) != 0) {
        change->text = format("%s", text);
        change->summary = format("%s", line);
    }
    return true;
}
