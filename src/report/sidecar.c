#include "report/sidecar.h"

#include "report/files.h"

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

/* On the same line, since trainers read one line or take the lines for alternatives. */
static char *appended(const char *theirs, const char *caption, const char *prefix) {
    bool has_prefix = prefix && strncmp(theirs, prefix, strcspn(prefix, ",")) == 0;
    SCOPED char *start = with_prefix(has_prefix ? NULL : prefix, theirs);
    if (strstr(theirs, caption))
        return format("%s\n", start);
    return format("%s%s%s\n", start, strchr(",.!?", theirs[strlen(theirs) - 1]) ? " " : ", ",
                  caption);
}

sidecar_outcome write_text_sidecar(const char *path, const cJSON *record,
                                   const sidecar_style *style) {
    bool is_binary;
    SCOPED char *old_text = read_sidecar(path, &is_binary);
    if (!old_text)
        return SIDECAR_FAILED;
    const char *caption = json_text(record, "caption");
    const char *replaced = json_text(json_member(record, RECORD_NOTES), "replaces");
    SCOPED char *theirs = trimmed(old_text);
    SCOPED char *ours = with_prefix(style->prefix, caption);
    SCOPED char *ours_before = with_prefix(style->prefix, replaced ? replaced : caption);
    bool is_free = !*theirs || strcmp(theirs, ours) == 0 || strcmp(theirs, ours_before) == 0;
    bool replacing = style->overwrite || (is_free && !is_binary);
    if (!replacing && !style->append)
        return SIDECAR_KEPT;
    if (!replacing && is_binary) {
        complain(path, "cannot be appended to: it is UTF-16 or binary; save it as UTF-8");
        return SIDECAR_FAILED;
    }
    SCOPED char *text = replacing ? format("%s\n", ours) : appended(theirs, caption, style->prefix);
    return save_sidecar(path, old_text, text);
}
