#include "report/sidecar.h"

#include "report/tags.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

char *with_prefix(const char *prefix, const char *caption) {
    if (!prefix || !*prefix)
        return format("%s", caption);
    char last = prefix[strlen(prefix) - 1];
    if (last == ' ')
        return format("%s%s", prefix, caption);
    return format("%s%s%s", prefix, strchr(",.:;", last) ? " " : ", ", caption);
}

bool suits_sidecars(const cJSON *record) {
    const char *doubt = json_text(record, "doubt");
    return !doubt || strcmp(doubt, "unfamiliar") == 0;
}

char *sidecar_text(sidecar_content content) {
    const char *text = content.bytes + mark_length(content.bytes);
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return format("%.*s", (int)length, text);
}

/* As an entry of a list, a sentence has no full stop, not even inside a closing quotation. */
static char *as_entry(const char *sentence) {
    size_t length = strlen(sentence);
    size_t end = length > 0 && sentence[length - 1] == '"' ? length - 1 : length;
    size_t kept = end > 0 && sentence[end - 1] == '.' ? end - 1 : end;
    return format("%.*s%s", (int)kept, sentence, sentence + end);
}

static bool has_entry(const char *list, const char *entry, size_t length) {
    for (const char *at = list; at; at = strchr(at, ',')) {
        at += strspn(at, ", ");
        if (strncasecmp(at, entry, length) == 0 && strchr(",", at[length]))
            return true;
    }
    return false;
}

/* `tags` has commas between them, and may be NULL. */
static char *with_tags(const char *text, const char *tags) {
    char *list = format("%s", text);
    for (const char *tag = tags; tag && *tag; tag += strspn(tag, ", ")) {
        size_t length = strcspn(tag, ",");
        SCOPED char *so_far = as_entry(list);
        if (!has_entry(so_far, tag, length)) {
            free(list);
            list = format("%s, %.*s", so_far, (int)length, tag);
        }
        tag += length;
    }
    return list;
}

/* To the first line, since trainers read only that or take the lines for alternatives. */
static char *appended(const char *theirs, const char *caption, const char *tags,
                      const char *prefix) {
    const char *start = theirs + strspn(theirs, " \t\r\n");
    const char *rest = start + strcspn(start, "\r\n");
    SCOPED char *first = format("%.*s", (int)(rest - start), start);
    SCOPED char *line = sidecar_text((sidecar_content){first, strlen(first)});
    bool has_prefix = prefix && strncmp(line, prefix, strcspn(prefix, ",")) == 0;
    SCOPED char *prefixed = with_prefix(has_prefix ? NULL : prefix, line);
    const char *gap = *line && !strchr(",.!?", line[strlen(line) - 1]) ? ", " : " ";
    SCOPED char *entry = as_entry(caption);
    SCOPED char *listed = format("%s,", entry);
    bool has_caption = strstr(theirs, caption) || strstr(theirs, listed);
    SCOPED char *text =
        has_caption ? format("%s", prefixed) : format("%s%s%s", prefixed, gap, caption);
    SCOPED char *tagged = with_tags(text, tags);
    return format("%s%s", tagged, rest);
}

static bool is_ours(const char *text, const char *prefix, const char *caption, const char *tags) {
    if (!caption)
        return false;
    SCOPED char *bare = with_prefix(prefix, caption);
    SCOPED char *tagged = with_tags(bare, tags);
    SCOPED char *as_released = format("%s, %s", bare, tags ? tags : ""); /* by e2d3e5e */
    return strcmp(text, bare) == 0 || strcmp(text, tagged) == 0 || strcmp(text, as_released) == 0;
}

bool plan_text_sidecar(sidecar_content old, const cJSON *record, const char *corrected,
                       const sidecar_style *style, sidecar_change *change, bool *keeps_theirs,
                       caption_error *error) {
    bool is_binary = strlen(old.bytes) < old.size;
    const char *caption = json_text(record, "caption");
    const cJSON *notes = json_member(record, RECORD_NOTES);
    SCOPED char *theirs = sidecar_text(old);
    SCOPED char *tags = tags_joined(record);
    SCOPED char *released_tags = tags_joined_as_released(record);
    bool is_free = !*theirs || is_ours(theirs, style->prefix, caption, tags) ||
                   is_ours(theirs, style->prefix, caption, released_tags) ||
                   is_ours(theirs, style->prefix, json_text(notes, "replaces"),
                           json_text(notes, "replaces_tags"));
    bool replacing = style->overwrite || (is_free && !is_binary);
    if (corrected)
        caption = corrected;
    *keeps_theirs = !*caption || (!replacing && !style->append);
    if (*keeps_theirs)
        return true;
    if (!replacing && is_binary)
        return BAD_INPUT(error,
                         "it is UTF-16 or binary, and cannot be appended to; save it as UTF-8");
    const char *wanted = style->has_tags ? tags : NULL;
    SCOPED char *ours = with_prefix(style->prefix, caption);
    SCOPED char *line =
        replacing ? with_tags(ours, wanted) : appended(theirs, caption, wanted, style->prefix);
    SCOPED char *text = format("%s%s", line, strchr(line, '\r') ? "\r\n" : "\n");
    if (is_binary || strcmp(text, old.bytes) != 0) {
        change->text = format("%s", text);
        change->summary = format("%s", line);
    }
    return true;
}
