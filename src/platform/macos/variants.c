#include "platform/posix/variants.h"

#include "platform/child.h"
#include "platform/folders.h"
#include "platform/names.h"

#include <copyfile.h>
#include <ctype.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <mach/mach.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/event.h>
#include <sys/socket.h>
#include <unistd.h>

/* Here the socket is told not to raise signals, and spawning closes what the parent left open. */
const int QUIET_SENDING = 0, SPAWN_FLAGS = POSIX_SPAWN_CLOEXEC_DEFAULT;
/* dlopen searches none of Homebrew's folders, and some formulae stay out of the common one. The
 * system's libraries open by their paths in /usr/lib, though no files are there. */
const char *const LIBRARY_FOLDERS[] = {"/opt/homebrew/lib/",
                                       "/opt/homebrew/opt/openblas/lib/",
                                       "/opt/homebrew/opt/libxml2/lib/",
                                       "/opt/homebrew/opt/sqlite/lib/",
                                       "/opt/local/lib/",
                                       "/usr/local/lib/",
                                       "/usr/lib/",
                                       NULL};

struct timespec time_modified(const struct stat *info) {
    return info->st_mtimespec;
}

/* The Finder's tags are among them. */
void copy_extended_attributes(int descriptor, const char *path) {
    int old = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (old < 0)
        return;
    fcopyfile(old, descriptor, NULL, COPYFILE_XATTR | COPYFILE_ACL);
    close(old);
}

/* realpath gives the stored spelling, which serves from the end back to the last link. */
void spell_as_stored(char *absolute) {
    char *real = real_path(absolute);
    if (!real)
        return;
    char *own = strchr(absolute, '\0'), *stored = strchr(real, '\0');
    for (size_t agreed = 1; own > absolute && stored > real; agreed++) {
        if (tolower((unsigned char)*--own) != tolower((unsigned char)*--stored))
            break;
        if (*own == '/')
            memcpy(own, stored, agreed);
    }
    free(real);
}

/* The file system takes only UTF-8, and a name that was cut short may end in half a character. */
void make_name_legal(char *name) {
    for (unsigned char *at = (unsigned char *)name; *at;) {
        int length = *at < 0x80 ? 1 : 2 + (*at >= 0xe0) + (*at >= 0xf0), found = 1;
        while (*at >= 0xc2 && found < length && (at[found] & 0xc0) == 0x80)
            found++;
        if (found < length || *at == '/')
            memset(at, '_', found);
        at += found;
    }
}

bool find_file_of_code(const void *address, char *path) {
    Dl_info info;
    return dladdr(address, &info) && realpath(info.dli_fname, path);
}

/* They are in the keychain, which the system's libcurl reads. */
bool find_certificates(char *path) {
    (void)path;
    return false;
}

static void prepare_socket(int socket) {
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    setsockopt(socket, SOL_SOCKET, SO_NOSIGPIPE, &(int){1}, sizeof(int));
}

bool open_socket_pair(int ends[2]) {
    enum { BUFFER_BYTES = 1 << 18 }; /* the usual 8 KB would pass a picture on in crumbs */
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return false;
    for (int i = 0; i < 2; i++) {
        prepare_socket(ends[i]);
        setsockopt(ends[i], SOL_SOCKET, SO_SNDBUF, &(int){BUFFER_BYTES}, sizeof(int));
        setsockopt(ends[i], SOL_SOCKET, SO_RCVBUF, &(int){BUFFER_BYTES}, sizeof(int));
    }
    return true;
}

int open_listening_socket(int family) {
    int own = socket(family, SOCK_STREAM, 0);
    if (own < 0)
        return -1;
    prepare_socket(own);
    fcntl(own, F_SETFL, O_NONBLOCK);
    return own;
}

/* kqueue tells of the end even while there is something left to read. That also wakes it, so the
 * time is slept first. */
bool has_hung_up(int socket, int milliseconds) {
    usleep(milliseconds * 1000);
    int queue = kqueue();
    if (queue < 0)
        return false;
    struct kevent wanted, event;
    EV_SET(&wanted, socket, EVFILT_READ, EV_ADD, 0, 0, NULL);
    int count = kevent(queue, &wanted, 1, &event, 1, &(struct timespec){0});
    close(queue);
    return count > 0 && (event.flags & EV_EOF);
}

/* SPAWN_FLAGS has seen to it. */
void close_inherited_files(void) {}

uint64_t own_memory_bytes(void) {
    mach_task_basic_info_data_t info;
    mach_msg_type_number_t count = MACH_TASK_BASIC_INFO_COUNT;
    if (task_info(mach_task_self(), MACH_TASK_BASIC_INFO, (task_info_t)&info, &count) !=
        KERN_SUCCESS)
        return 0;
    return info.resident_size;
}
