#include "report/sidecar.h"

#include "report/files.h"
#include "report/tags.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum { LARGEST_SIDECAR = 16 << 20 };

char *with_prefix(const char *prefix, const char *caption) {
    if (!prefix || !*prefix)
        return format("%s", caption);
    char last = prefix[strlen(prefix) - 1];
    return format("%s%s%s", prefix, last == ' ' ? "" : strchr(",.:;", last) ? " " : ", ", caption);
}

char *read_sidecar(const char *path, bool *is_binary) {
    struct stat info;
    *is_binary = false;
    if (stat(path, &info) != 0)
        return format("%s", "");
    if (!S_ISREG(info.st_mode) || info.st_size > LARGEST_SIDECAR) {
        complain(path, "is in the way of a sidecar: it is not a regular file under 16 MiB");
        return NULL;
    }
    size_t size = 0;
    FILE *stream = fopen(path, "re");
    char *text = stream ? read_stream(stream, LARGEST_SIDECAR, &size) : NULL;
    if (text)
        *is_binary = strlen(text) < size;
    else
        complain(path, "cannot be read: %s", strerror(errno));
    if (stream)
        fclose(stream);
    return text;
}

sidecar_outcome save_sidecar(const char *path, const char *old_text, const char *text) {
    bool is_there = strcmp(old_text, text) == 0;
    return is_there || write_file(path, text, strlen(text)) ? SIDECAR_WRITTEN : SIDECAR_FAILED;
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

sidecar_outcome write_text_sidecar(const char *path, const cJSON *record,
                                   const sidecar_style *style) {
    bool is_binary;
    SCOPED char *old_text = read_sidecar(path, &is_binary);
    if (!old_text)
        return SIDECAR_FAILED;
    const char *caption = json_text(record, "caption");
    const cJSON *notes = json_member(record, RECORD_NOTES);
    SCOPED char *theirs = trimmed(old_text);
    SCOPED char *tags = tags_joined(record);
    bool is_free = !*theirs || is_ours(theirs, style->prefix, caption, tags) ||
                   is_ours(theirs, style->prefix, json_text(notes, "replaces"),
                           json_text(notes, "replaces_tags"));
    bool replacing = style->overwrite || (is_free && !is_binary);
    if (!replacing && !style->append)
        return SIDECAR_KEPT;
    if (!replacing && is_binary) {
        complain(path, "cannot be appended to: it is UTF-16 or binary; save it as UTF-8");
        return SIDECAR_FAILED;
    }
    const char *wanted = style->has_tags ? tags : NULL;
    SCOPED char *ours = with_prefix(style->prefix, caption);
    SCOPED char *line =
        replacing ? with_tags(ours, wanted) : appended(theirs, caption, wanted, style->prefix);
    SCOPED char *text = format("%s\n", line);
    return save_sidecar(path, old_text, text);
}
