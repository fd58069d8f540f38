#include "platform/child.h"

#include "platform/posix/variants.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

extern char **environ;

static pid_t first_parent;

/* A socket stands in for the pipe, since a library cannot ignore SIGPIPE for its program. */
bool channel_send(channel channel, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count =
            send((int)channel.out, (const char *)bytes + done, size - done, QUIET_SENDING);
        if (count < 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

bool channel_receive(channel channel, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = recv((int)channel.in, (char *)bytes + done, size - done, MSG_WAITALL);
        if (count == 0 || (count < 0 && errno != EINTR))
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

/* The socket becomes the child's descriptor `stream`, and its other two lead nowhere. */
static bool connect_streams(posix_spawn_file_actions_t *actions, int socket, int stream) {
    int failure = posix_spawn_file_actions_adddup2(actions, socket, stream);
    for (int other = STDIN_FILENO; other <= STDERR_FILENO; other++) {
#ifdef __SANITIZE_ADDRESS__ /* whose reports from a program of ours must be seen */
        if (other == STDERR_FILENO && stream == STDIN_FILENO)
            continue;
#endif
        if (other != stream)
            failure |= posix_spawn_file_actions_addopen(actions, other, "/dev/null", O_RDWR, 0);
    }
    return failure == 0;
}

/* A new process spends a tenth of a photo's time on page faults, unless glibc's allocator asks for
 * huge pages. The caller frees the list, and none of its texts. */
static char **child_environment(void) {
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **variables = calloc(count + 2, sizeof *variables);
    if (!variables)
        return NULL;
    for (size_t i = 0; i < count; i++)
        variables[i] = environ[i];
    if (!getenv("GLIBC_TUNABLES"))
        variables[count] = "GLIBC_TUNABLES=glibc.malloc.hugetlb=1";
    return variables;
}

/* In a group of its own, it outlives a signal to the parent's group for long enough to tidy up. */
static bool spawn(pid_t *process, char *const *arguments, int socket, int stream) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | SPAWN_FLAGS);
    char **variables = child_environment();
    bool started = variables && connect_streams(&actions, socket, stream);
    if (started)
        started =
            posix_spawnp(process, *arguments, &actions, &attributes, arguments, variables) == 0;
    free(variables);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return started;
}

static bool start(child *child, const char *const *arguments, int stream) {
    int ends[2];
    if (!open_socket_pair(ends))
        return false;
    pid_t process = 0;
    bool started = spawn(&process, (char *const *)arguments, ends[1], stream);
    close(ends[1]);
    if (!started)
        close(ends[0]);
    child->process = process;
    child->channel = (channel){ends[0], ends[0]};
    return started;
}

bool child_start(child *child, const char *program) {
    return start(child, (const char *[]){program, NULL}, STDIN_FILENO);
}

bool child_run(child *child, const char *const *arguments, child_stream stream) {
    return start(child, arguments, stream == CHILD_OUTPUT ? STDOUT_FILENO : STDERR_FILENO);
}

/* A program that reaps every child itself makes waitid fail, and that too is an end. */
static bool has_ended(const child *child) {
    siginfo_t info = {0};
    int failure = waitid(P_PID, (id_t)child->process, &info, WEXITED | WNOHANG | WNOWAIT);
    return failure != 0 || info.si_pid != 0;
}

bool child_is_ready(const child *child, int milliseconds) {
    int socket = (int)child->channel.in;
    if (poll(&(struct pollfd){socket, POLLIN, 0}, 1, milliseconds) > 0)
        return true;
    if (!has_ended(child))
        return false;
    shutdown(socket, SHUT_RD); /* a fork of this program may hold the child's end open */
    return true;
}

void child_kill(const child *child) {
    if (!has_ended(child))
        kill((pid_t)child->process, SIGKILL);
}

void child_finish(const child *child) {
    while (waitpid((pid_t)child->process, NULL, 0) < 0 && errno == EINTR)
        continue;
    close((int)child->channel.in);
}

uint64_t system_memory_limit(void) {
    struct rlimit space, data;
    if (getrlimit(RLIMIT_AS, &space) != 0 || getrlimit(RLIMIT_DATA, &data) != 0)
        return 0;
    rlim_t least = space.rlim_cur < data.rlim_cur ? space.rlim_cur : data.rlim_cur;
    return least == RLIM_INFINITY ? 0 : least;
}

bool become_child(channel *parent) {
    struct stat info;
    if (fstat(STDIN_FILENO, &info) != 0 || !S_ISSOCK(info.st_mode))
        return false;
    first_parent = getppid();
    /* A service manager signals every process at once, and the parent may want to finish. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    close_inherited_files();
    *parent = (channel){STDIN_FILENO, STDIN_FILENO};
    return true;
}

bool parent_is_gone(channel parent, int milliseconds) {
    return has_hung_up((int)parent.in, milliseconds) || getppid() != first_parent;
}

double own_processor_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}
