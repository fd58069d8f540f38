#include "platform/files.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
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
