#include "platform/posix/variants.h"

#include "platform/child.h"
#include "platform/folders.h"
#include "platform/names.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <linux/limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

const int QUIET_SENDING = MSG_NOSIGNAL, SPAWN_FLAGS = 0;
const char *const LIBRARY_FOLDERS[] = {"", NULL};

struct timespec time_modified(const struct stat *info) {
    return info->st_mtim;
}

/* Access lists are among them. */
void copy_extended_attributes(int descriptor, const char *path) {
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

void spell_as_stored(char *absolute) {
    (void)absolute;
}

void make_name_legal(char *name) {
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '_';
}

bool find_file_of_code(const void *address, char *path) {
    Dl_info info;
    struct link_map *object = NULL;
    dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP);
    return realpath(object && *object->l_name ? object->l_name : "/proc/self/exe", path) != NULL;
}

/* A bundled libcurl cannot know where this distribution keeps them. For a system that has none, a
 * package brings its own. */
bool find_certificates(char *path) {
    static const char *const FILES[] = {"/etc/ssl/certs/ca-certificates.crt",
                                        "/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
                                        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};
    for (size_t i = 0; i < sizeof FILES / sizeof *FILES; i++) {
        snprintf(path, LONGEST_PATH, "%s", FILES[i]);
        if (access(path, R_OK) == 0)
            return true;
    }
    char buffer[LONGEST_PATH];
    const char *own = own_folder(buffer);
    if (!own || snprintf(path, LONGEST_PATH, "%s/lib/cacert.pem", own) >= LONGEST_PATH)
        return false;
    return access(path, R_OK) == 0;
}

bool open_socket_pair(int ends[2]) {
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
}

int open_listening_socket(int family) {
    return socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

bool has_hung_up(int socket, int milliseconds) {
    return poll(&(struct pollfd){socket, POLLRDHUP, 0}, 1, milliseconds) > 0;
}

void close_inherited_files(void) {
    enum { CLOSE_RANGE = 436 }; /* on x86-64 and Arm alike; older headers lack it */
    syscall(CLOSE_RANGE, STDERR_FILENO + 1, ~0U, 0);
}

/* getrusage would count the parent's peak as well. The second number is the pages in RAM. */
uint64_t own_memory_bytes(void) {
    char numbers[64] = "", *second;
    int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    ssize_t size = read(file, numbers, sizeof numbers - 1);
    close(file);
    if (size <= 0)
        return 0;
    strtoull(numbers, &second, 10);
    return strtoull(second, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
}
