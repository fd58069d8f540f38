#include "import/hub_settings.h"

#include "base/input.h"
#include "platform/files.h"
#include "platform/folders.h"
#include "platform/process.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *hub_setting(const char *name, const char *otherwise) {
    const char *value = environment(name);
    return value && *value ? value : otherwise;
}

bool hub_is_switched_on(const char *name) {
    static const char *const YES[] = {"1", "on", "yes", "true"};
    for (int i = 0; i < COUNT_OF(YES); i++)
        if (strcasecmp(hub_setting(name, ""), YES[i]) == 0)
            return true;
    return false;
}

static bool home_path(const char *below, char *path) {
    char home[LONGEST_PATH] = "";
    dot_cache_path("huggingface", home);
    return snprintf(path, LONGEST_PATH, "%s/%s", hub_setting("HF_HOME", home), below) <
           LONGEST_PATH;
}

/* The token that `hf auth login` stored. */
static void read_stored_token(char *token) {
    char path[LONGEST_PATH];
    home_path("token", path);
    FILE *stream = open_file(hub_setting("HF_TOKEN_PATH", path), TO_READ);
    if (!stream)
        return;
    token[fread(token, 1, LONGEST_SECRET - 1, stream)] = '\0';
    fclose(stream);
}

const char *hub_token(char text[LONGEST_SECRET]) {
    if (hub_is_switched_on("HF_HUB_DISABLE_IMPLICIT_TOKEN"))
        return NULL;
    const char *given = hub_setting("HF_TOKEN", hub_setting("HUGGING_FACE_HUB_TOKEN", ""));
    snprintf(text, LONGEST_SECRET, "%s", given);
    if (!*text)
        read_stored_token(text);
    return strtok_r(text, " \t\r\n", &(char *){NULL});
}

static FILE *open_in_cache(const hub_file *file, const char *below) {
    char usual[LONGEST_PATH], path[LONGEST_PATH];
    const char *slash = strchr(file->repository, '/');
    if (!slash || !home_path("hub", usual))
        return NULL;
    const char *cache = hub_setting("HF_HUB_CACHE", hub_setting("HUGGINGFACE_HUB_CACHE", usual));
    int length = snprintf(path, sizeof path, "%s/models--%.*s--%s/%s", cache,
                          (int)(slash - file->repository), file->repository, slash + 1, below);
    if (length >= LONGEST_PATH)
        return NULL;
    size_t size;
    FILE *stream = input_open(path, &size, CAPTION_BAD_INPUT, NULL);
    if (stream && size != file->bytes) {
        fclose(stream);
        return NULL;
    }
    return stream;
}

/* A large file is also stored by its checksum, which finds it whatever revision brought it. */
FILE *hub_open_cached(const hub_file *file) {
    char below[LONGEST_PATH];
    snprintf(below, sizeof below, "snapshots/%s/%s", file->revision, file->name);
    FILE *stream = open_in_cache(file, below);
    if (stream)
        return stream;
    snprintf(below, sizeof below, "blobs/%s", file->sha256);
    return open_in_cache(file, below);
}
