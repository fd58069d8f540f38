#include "report/files.h"

#include "platform/files.h"
#include "report/paths.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

bool replacement_begin(replacement *file, const char *path) {
    *file = (replacement){.path = real_path(path)};
    bool exists = file->path != NULL;
    if (!exists)
        file->path = format("%s", path);
    SCOPED char *folder = path_folder(file->path);
    /* One name for each target, so the next run clears what a killed one left. */
    file->aside = format("%s/.caption-%016" PRIx64, folder, path_hash(path_name(file->path)));
    remove_file(file->aside);
    if (create_folders(folder))
        file->stream = open_file(file->aside, TO_CREATE);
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
        written = sync_stream(file->stream);
    written &= fclose(file->stream) == 0;
    file->stream = NULL;
    if (written && file->aside)
        written = move_file(file->aside, file->path);
    return written;
}

void replacement_discard(replacement *file) {
    int failure = errno;
    if (file->stream)
        fclose(file->stream);
    if (file->aside)
        remove_file(file->aside);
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
    file_info info;
    return inspect_file(path, &info) && info.is_regular ? open_file(path, TO_READ) : NULL;
}

char *read_start(const char *path, size_t limit) {
    FILE *stream = open_regular(path);
    if (!stream)
        return NULL;
    char *bytes = read_stream(stream, limit, &(size_t){0});
    fclose(stream);
    return bytes;
}
