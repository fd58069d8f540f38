#include "platform/files.h"

#include "platform/posix/variants.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

const char *failure_text(int code) {
    return strerror(code);
}

bool means_no_space(int code) {
    return code == ENOSPC || code == EDQUOT;
}

static file_info info_from(const struct stat *info) {
    struct timespec modified = time_modified(info);
    return (file_info){.is_regular = S_ISREG(info->st_mode),
                       .is_folder = S_ISDIR(info->st_mode),
                       .is_pipe = S_ISFIFO(info->st_mode),
                       .size = info->st_size,
                       .modified = modified.tv_sec,
                       .modified_nanoseconds = (int)modified.tv_nsec,
                       .changed = info->st_ctime};
}

bool inspect_file(const char *path, file_info *info) {
    struct stat own;
    bool is_known = stat(path, &own) == 0;
    *info = is_known ? info_from(&own) : (file_info){0};
    return is_known;
}

bool inspect_stream(FILE *stream, file_info *info) {
    struct stat own;
    bool is_known = fstat(fileno(stream), &own) == 0;
    *info = is_known ? info_from(&own) : (file_info){0};
    return is_known;
}

bool file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool is_link(const char *path) {
    struct stat info;
    return lstat(path, &info) == 0 && S_ISLNK(info.st_mode);
}

bool is_readable(const char *path) {
    return access(path, R_OK) == 0;
}

bool is_read_only(const char *path) {
    struct stat info;
    if (stat(path, &info) != 0)
        return false;
    /* Root may write to anything, and should heed the mode all the same. */
    return !(info.st_mode & 0222) || (access(path, W_OK) != 0 && errno == EACCES);
}

char *file_identity(const char *path) {
    struct stat info;
    if (stat(path, &info) != 0)
        return NULL;
    char text[48];
    snprintf(text, sizeof text, "%ju:%ju", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino);
    return strdup(text);
}

bool is_still_at(FILE *stream, const char *path) {
    struct stat named, opened;
    return stat(path, &named) == 0 && fstat(fileno(stream), &opened) == 0 &&
           named.st_ino == opened.st_ino;
}

bool names_open_stream(const char *path) {
    return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0;
}

static FILE *stream_of(int descriptor, const char *mode) {
    if (descriptor < 0)
        return NULL;
    FILE *stream = fdopen(descriptor, mode);
    if (!stream)
        close(descriptor);
    return stream;
}

FILE *open_file(const char *path, open_purpose purpose) {
    static const struct {
        int flags;
        const char *mode;
    } WAYS[] = {[TO_READ] = {O_RDONLY, "r"},
                [TO_WRITE] = {O_WRONLY | O_CREAT | O_TRUNC, "w"},
                [TO_CREATE] = {O_WRONLY | O_CREAT | O_EXCL, "w"},
                [TO_APPEND] = {O_WRONLY | O_CREAT | O_APPEND, "a"},
                [TO_READ_AND_APPEND] = {O_RDWR | O_CREAT | O_APPEND, "a+"}};
    return stream_of(open(path, WAYS[purpose].flags | O_CLOEXEC, 0666), WAYS[purpose].mode);
}

FILE *open_without_hanging(const char *path, int patience_ms) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return NULL;
    if (patience_ms > 0)
        poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, patience_ms);
    fcntl(descriptor, F_SETFL, 0);
    return stream_of(descriptor, "r");
}

size_t read_at(FILE *stream, void *bytes, size_t size, int64_t offset) {
    ssize_t count = pread(fileno(stream), bytes, size, offset);
    return count > 0 ? (size_t)count : 0;
}

bool truncate_stream(FILE *stream, int64_t size) {
    return ftruncate(fileno(stream), size) == 0;
}

bool sync_stream(FILE *stream) {
    return fsync(fileno(stream)) == 0;
}

bool move_file(const char *from, const char *to) {
    return rename(from, to) == 0;
}

bool remove_file(const char *path) {
    return unlink(path) == 0;
}

void inherit_attributes(FILE *stream, const char *path) {
    struct stat info;
    if (stat(path, &info) != 0)
        return;
    int descriptor = fileno(stream);
    copy_extended_attributes(descriptor, path);
    /* Only root may give a file away, but a member of its group can keep that. */
    if (fchown(descriptor, info.st_uid, info.st_gid) != 0)
        (void)!fchown(descriptor, (uid_t)-1, info.st_gid);
    fchmod(descriptor, info.st_mode & 0777);
}

const void *map_file(FILE *stream, size_t size) {
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(stream), 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}

void prefer_huge_pages(const void *bytes, size_t size) {
#ifdef MADV_HUGEPAGE
    madvise((void *)bytes, size, MADV_HUGEPAGE);
#else
    (void)bytes, (void)size;
#endif
}

void unmap_file(const void *bytes, size_t size) {
    munmap((void *)bytes, size);
}

lock_outcome try_lock(FILE *stream) {
    if (flock(fileno(stream), LOCK_EX | LOCK_NB) == 0)
        return LOCK_TAKEN;
    return errno == EWOULDBLOCK ? LOCK_BUSY : LOCK_UNAVAILABLE;
}

lock_outcome try_lock_folder(const char *path, FILE **holder) {
    *holder = stream_of(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), "r");
    return *holder ? try_lock(*holder) : LOCK_UNAVAILABLE;
}
