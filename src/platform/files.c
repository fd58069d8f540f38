#include "platform/files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

const void *map_file(FILE *stream, size_t size) {
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(stream), 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}

void unmap_file(const void *bytes, size_t size) {
    munmap((void *)bytes, size);
}

lock_outcome try_lock(int descriptor) {
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0)
        return LOCK_TAKEN;
    return errno == EWOULDBLOCK ? LOCK_BUSY : LOCK_UNAVAILABLE;
}

bool is_read_only(const char *path) {
    struct stat info;
    if (stat(path, &info) != 0)
        return false;
    /* Root may write to anything, and should heed the mode all the same. */
    return !(info.st_mode & 0222) || (access(path, W_OK) != 0 && errno == EACCES);
}

/* Access lists are among them. */
static void copy_extended_attributes(int descriptor, const char *path) {
    char *names = malloc(XATTR_LIST_MAX + XATTR_SIZE_MAX);
    if (!names)
        return;
    char *value = names + XATTR_LIST_MAX;
    ssize_t length = listxattr(path, names, XATTR_LIST_MAX);
    for (ssize_t at = 0; at < length; at += (ssize_t)strlen(names + at) + 1) {
        ssize_t size = getxattr(path, names + at, value, XATTR_SIZE_MAX);
        if (size >= 0)
            fsetxattr(descriptor, names + at, value, size, 0);
    }
    free(names);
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

FILE *open_without_hanging(const char *path, int patience_ms) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return NULL;
    if (patience_ms > 0)
        poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, patience_ms);
    fcntl(descriptor, F_SETFL, 0);
    FILE *stream = fdopen(descriptor, "rb");
    if (!stream)
        close(descriptor);
    return stream;
}

bool names_open_stream(const char *path) {
    return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0;
}
