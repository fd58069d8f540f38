#include "report/files.h"

#include "platform/files.h"
#include "report/paths.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool create_folders(const char *path) {
    SCOPED char *partial = path_join(path, "");
    struct stat info;
    for (char *slash = partial; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (stat(partial, &info) != 0 && mkdir(partial, 0777) != 0 && errno != EEXIST)
            return false;
    }
    return stat(partial, &info) == 0;
}

bool replacement_begin(replacement *file, const char *path) {
    *file = (replacement){.path = realpath(path, NULL)};
    bool exists = file->path != NULL;
    if (!exists)
        file->path = format("%s", path);
    SCOPED char *folder = path_folder(file->path);
    /* One name for each target, so the next run clears what a killed one left. */
    file->aside = format("%s/.caption-%016" PRIx64, folder, path_hash(path_name(file->path)));
    unlink(file->aside);
    if (create_folders(folder))
        file->stream = fopen(file->aside, "wxe");
    if (!file->stream) {
        replacement_discard(file);
        return false;
    }
    if (exists)
        inherit_attributes(file->stream, path);
    return true;
}

bool replacement_finish(replacement *file, bool durable) {
    bool written = fflush(file->stream) == 0 && !ferror(file->stream);
    if (written && durable)
        written = fsync(fileno(file->stream)) == 0;
    written &= fclose(file->stream) == 0;
    file->stream = NULL;
    if (written && file->aside)
        written = rename(file->aside, file->path) == 0;
    return written;
}

void replacement_discard(replacement *file) {
    int failure = errno;
    if (file->stream)
        fclose(file->stream);
    if (file->aside)
        unlink(file->aside);
    free(file->path);
    free(file->aside);
    *file = (replacement){0};
    errno = failure;
}

bool write_whole_file(const char *path, const void *bytes, size_t size, bool durable) {
    replacement file;
    if (!replacement_begin(&file, path))
        return false;
    fwrite(bytes, 1, size, file.stream);
    bool written = replacement_finish(&file, durable);
    replacement_discard(&file);
    return written;
}

char *read_stream(FILE *stream, size_t limit, size_t *size) {
    *size = 0;
    return read_further(stream, NULL, limit, size);
}

char *read_further(FILE *stream, char *bytes, size_t limit, size_t *size) {
    size_t room = MAX(*size, 2048);
    do {
        room = MIN(room * 2, limit + 1);
        bytes = must(realloc(bytes, room + 1));
        *size += fread(bytes + *size, 1, room - *size, stream);
    } while (*size == room && room <= limit);
    bytes[*size] = '\0';
    if (!ferror(stream))
        return bytes;
    free(bytes);
    return NULL;
}

FILE *open_regular(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "re") : NULL;
}

char *read_start(const char *path, size_t limit) {
    FILE *stream = open_regular(path);
    if (!stream)
        return NULL;
    char *bytes = read_stream(stream, limit, &(size_t){0});
    fclose(stream);
    return bytes;
}
