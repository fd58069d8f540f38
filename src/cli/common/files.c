#include "cli/common/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static atomic_bool out_of_space;

bool write_failed(const char *path) {
    if (errno == ENOSPC || errno == EDQUOT)
        out_of_space = true;
    return complain(path, "cannot be written: %s", strerror(errno));
}

bool flush_stream(FILE *stream, const char *name) {
    if (fflush(stream) != 0 || ferror(stream))
        return write_failed(name);
    return true;
}

bool disk_is_full(void) {
    return out_of_space;
}

bool make_folders(const char *path) {
    SCOPED char *partial = path_join(path, "");
    struct stat info;
    for (char *slash = partial; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (stat(partial, &info) != 0 && mkdir(partial, 0777) != 0 && errno != EEXIST)
            return write_failed(path);
    }
    if (stat(partial, &info) != 0)
        return write_failed(path);
    return true;
}

bool replacement_open(replacement *file, const char *path) {
    *file = (replacement){0};
    struct stat info;
    bool exists = stat(path, &info) == 0;
    if (exists && !S_ISREG(info.st_mode))
        return complain(path, "cannot be written: it is not a regular file");
    file->path = realpath(path, NULL);
    if (!file->path)
        file->path = format("%s", path);
    SCOPED char *folder = path_folder(file->path);
    /* One name for each target, so the next run clears what a killed one left. */
    file->aside = format("%s/.caption-%016" PRIx64, folder, path_hash(path_name(file->path)));
    unlink(file->aside);
    if (make_folders(folder)) {
        file->stream = fopen(file->aside, "wxe");
        if (!file->stream)
            write_failed(path);
    }
    if (!file->stream) {
        replacement_discard(file);
        return false;
    }
    /* Only root may give a file away, but a member of its group can keep that. */
    if (exists && fchown(fileno(file->stream), info.st_uid, info.st_gid) != 0)
        (void)!fchown(fileno(file->stream), (uid_t)-1, info.st_gid);
    if (exists)
        fchmod(fileno(file->stream), info.st_mode & 0777);
    return true;
}

bool replacement_commit(replacement *file, bool durable) {
    bool written = fflush(file->stream) == 0 && !ferror(file->stream);
    if (written && durable)
        written = fsync(fileno(file->stream)) == 0;
    written &= fclose(file->stream) == 0;
    file->stream = NULL;
    if (written && file->aside)
        written = rename(file->aside, file->path) == 0;
    if (!written)
        write_failed(file->path);
    replacement_discard(file);
    return written;
}

void replacement_discard(replacement *file) {
    if (file->stream)
        fclose(file->stream);
    if (file->aside)
        unlink(file->aside);
    free(file->path);
    free(file->aside);
    *file = (replacement){0};
}

bool write_file(const char *path, const void *bytes, size_t size) {
    replacement file;
    if (!replacement_open(&file, path))
        return false;
    fwrite(bytes, 1, size, file.stream);
    return replacement_commit(&file, false);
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

bool is_known_to_exceed(FILE *stream, size_t limit) {
    struct stat info;
    return fstat(fileno(stream), &info) == 0 && S_ISREG(info.st_mode) &&
           info.st_size - ftello(stream) > (off_t)limit;
}

char *read_input(const char *path, size_t *size) {
    FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    char *bytes = NULL;
    *size = 0;
    if (stream && is_known_to_exceed(stream, LARGEST_INPUT))
        *size = LARGEST_INPUT + 1;
    else if (stream)
        bytes = read_stream(stream, LARGEST_INPUT, size);
    if (*size > LARGEST_INPUT) {
        complain(path, "is over the limit of 1 GiB");
        free(bytes);
        bytes = NULL;
    } else if (!bytes) {
        complain(path, "%s", strerror(errno));
    }
    if (stream && stream != stdin)
        fclose(stream);
    return bytes;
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

bool is_written_since(const char *path, time_t time) {
    struct stat info;
    return stat(path, &info) == 0 && info.st_mtime >= time;
}
