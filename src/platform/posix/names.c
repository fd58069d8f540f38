#include "platform/names.h"

#include "platform/posix/variants.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void use_slashes(char *path) {
    (void)path;
}

size_t root_length(const char *path) {
    return *path == '/';
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *real_path(const char *path) {
    return realpath(path, NULL);
}

/* It takes over `folder`. */
static char *step_from(char *folder, const char *name, size_t length) {
    size_t room = strlen(folder) + length + 2;
    char *longer = malloc(room);
    if (longer)
        snprintf(longer, room, "%s/%.*s", folder[1] ? folder : "", (int)length, name);
    free(folder);
    char *resolved = longer && strcmp(path_name(longer), "..") == 0 ? real_path(longer) : NULL;
    if (!resolved)
        return longer;
    free(longer);
    return resolved;
}

char *absolute_path(const char *path) {
    char *result = *path == '/' ? NULL : getcwd(NULL, 0);
    if (!result)
        result = strdup("/");
    while (result && *path) {
        size_t length = strcspn(path, "/");
        if (length > 1 || (length == 1 && *path != '.'))
            result = step_from(result, path, length);
        path += length + (path[length] == '/');
    }
    if (result)
        spell_as_stored(result);
    return result;
}
