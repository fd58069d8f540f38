#include "cli/common/files.h"

#include "platform/files.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

static atomic_bool out_of_space;

bool write_failed(const char *path) {
    if (means_no_space(errno))
        out_of_space = true;
    return complain(path, "cannot be written: %s", failure_text(errno));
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
    return create_folders(path) || write_failed(path);
}

bool replacement_open(replacement *file, const char *path) {
    file_info info;
    *file = (replacement){0};
    if (inspect_file(path, &info) && !info.is_regular)
        return complain(path, "cannot be written: it is not a regular file");
    return replacement_begin(file, path) || write_failed(path);
}

bool replacement_commit(replacement *file, bool durable) {
    bool written = replacement_finish(file, durable);
    if (!written)
        write_failed(file->path);
    replacement_discard(file);
    return written;
}

bool write_file(const char *path, const void *bytes, size_t size) {
    replacement file;
    if (!replacement_open(&file, path))
        return false;
    fwrite(bytes, 1, size, file.stream);
    return replacement_commit(&file, false);
}

bool is_known_to_exceed(FILE *stream, size_t limit) {
    file_info info;
    return inspect_stream(stream, &info) && info.is_regular &&
           info.size - ftello(stream) > (int64_t)limit;
}

char *read_input(const char *path, size_t *size) {
    FILE *stream = strcmp(path, "-") == 0 ? stdin : open_file(path, TO_READ);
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
        complain(path, "%s", failure_text(errno));
    }
    if (stream && stream != stdin)
        fclose(stream);
    return bytes;
}

bool is_written_since(const char *path, time_t time) {
    file_info info;
    return inspect_file(path, &info) && info.modified >= time;
}
