/* The channel is a named pipe, as no other kind can be waited for with a limit. */
#include "platform/child.h"

#include "platform/windows/installed.h"
#include "platform/windows/wide.h"

#include <psapi.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* How a child knows that its input is a channel, and not a shell's pipe. */
#define CHILD_MARK "--child-of-caption"

enum { PIPE_BYTES = 1 << 18, MOST_BYTES_AT_ONCE = 1 << 20 };

static HANDLE as_handle(intptr_t number) {
    return (HANDLE)number; // NOLINT(performance-no-int-to-ptr)
}

/* One transfer is under way at a time, so the pipe itself signals its end. */
static bool transfer(HANDLE pipe, char *bytes, size_t size, bool is_sending) {
    for (size_t done = 0; done < size;) {
        OVERLAPPED progress = {0};
        DWORD count = (DWORD)min(size - done, MOST_BYTES_AT_ONCE);
        bool is_done = is_sending ? WriteFile(pipe, bytes + done, count, NULL, &progress)
                                  : ReadFile(pipe, bytes + done, count, NULL, &progress);
        if (!is_done && GetLastError() != ERROR_IO_PENDING)
            return false;
        if (!GetOverlappedResult(pipe, &progress, &count, TRUE))
            return false;
        done += count;
    }
    return true;
}

bool channel_send(channel channel, const void *bytes, size_t size) {
    return transfer(as_handle(channel.out), (char *)bytes, size, true);
}

bool channel_receive(channel channel, void *bytes, size_t size) {
    return transfer(as_handle(channel.in), bytes, size, false);
}

static HANDLE open_to_hand_on(const wchar_t *name, DWORD sharing) {
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    return CreateFileW(name, GENERIC_READ | GENERIC_WRITE, sharing, &inherited, OPEN_EXISTING, 0,
                       NULL);
}

/* It takes one connection, so if anyone else gets there first, ours fails. */
static bool open_pipe(HANDLE *ours, HANDLE *theirs) {
    static atomic_uint count;
    char name[80];
    snprintf(name, sizeof name, "\\\\.\\pipe\\caption-%lx-%lx-%x", GetCurrentProcessId(),
             GetTickCount(), count++);
    FREED wchar_t *wide = widen(name);
    if (!wide)
        return false;
    *ours = CreateNamedPipeW(
        wide, PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
        PIPE_REJECT_REMOTE_CLIENTS, 1, PIPE_BYTES, PIPE_BYTES, 0, NULL);
    if (*ours == INVALID_HANDLE_VALUE)
        return false;
    *theirs = open_to_hand_on(wide, 0);
    if (*theirs == INVALID_HANDLE_VALUE)
        CloseHandle(*ours);
    return *theirs != INVALID_HANDLE_VALUE;
}

/* Backslashes are doubled only where a quotation mark follows them. */
static char *put_quoted(char *end, const char *argument) {
    *end++ = '"';
    for (const char *at = argument; *at; at++) {
        char after = at[strspn(at, "\\")];
        if (*at == '"' || (*at == '\\' && (after == '"' || after == '\0')))
            *end++ = '\\';
        *end++ = *at;
    }
    *end++ = '"';
    return end;
}

static wchar_t *command_line(const char *const *arguments) {
    size_t room = 1;
    for (const char *const *argument = arguments; *argument; argument++)
        room += 2 * strlen(*argument) + 3;
    FREED char *line = calloc(room, 1);
    char *end = line;
    for (const char *const *argument = arguments; line && *argument; argument++) {
        if (end > line)
            *end++ = ' ';
        end = put_quoted(end, *argument);
    }
    return widen(line);
}

typedef struct {
    const char *const *arguments;
    DWORD stream, flags; /* the child's stream that is the channel, and how to create it */
    child *child;
} launch;

/* It inherits these two handles alone, and none that another thread has ready for another child. */
static bool spawn(const wchar_t *program, const launch *launch, HANDLE pipe, HANDLE nowhere,
                  PROCESS_INFORMATION *started) {
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    FREED LPPROC_THREAD_ATTRIBUTE_LIST list = malloc(size);
    FREED wchar_t *line = command_line(launch->arguments);
    if (!list || !line || !InitializeProcThreadAttributeList(list, 1, 0, &size))
        return false;
    HANDLE handles[] = {pipe, nowhere};
    STARTUPINFOEXW startup = {{.cb = sizeof startup,
                               .dwFlags = STARTF_USESTDHANDLES,
                               .hStdInput = launch->stream == STD_INPUT_HANDLE ? pipe : nowhere,
                               .hStdOutput = launch->stream == STD_OUTPUT_HANDLE ? pipe : nowhere,
                               .hStdError = launch->stream == STD_ERROR_HANDLE ? pipe : nowhere},
                              list};
    bool has_started = UpdateProcThreadAttribute(list, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                                 handles, sizeof handles, NULL, NULL) &&
                       CreateProcessW(program, line, NULL, NULL, TRUE,
                                      launch->flags | EXTENDED_STARTUPINFO_PRESENT, NULL, NULL,
                                      &startup.StartupInfo, started);
    DeleteProcThreadAttributeList(list);
    return has_started;
}

static bool start(const char *path, const launch *launch) {
    FREED wchar_t *program = module_path(path);
    HANDLE ours, theirs;
    if (!program || GetFileAttributesW(program) == INVALID_FILE_ATTRIBUTES ||
        !open_pipe(&ours, &theirs))
        return false;
    HANDLE nowhere = open_to_hand_on(L"\\\\.\\NUL", FILE_SHARE_READ | FILE_SHARE_WRITE);
    PROCESS_INFORMATION started;
    bool has_started = spawn(program, launch, theirs, nowhere, &started);
    CloseHandle(nowhere);
    CloseHandle(theirs);
    if (!has_started) {
        CloseHandle(ours);
        return false;
    }
    CloseHandle(started.hThread);
    *launch->child = (child){(intptr_t)started.hProcess, {(intptr_t)ours, (intptr_t)ours}};
    return true;
}

/* Without a console, it hears no Ctrl-C. */
bool child_start(child *child, const char *program) {
    const char *const arguments[] = {program, CHILD_MARK, NULL};
    return start(program, &(launch){arguments, STD_INPUT_HANDLE, DETACHED_PROCESS, child});
}

static bool start_from(const char *folder, bool is_own, void *data) {
    (void)is_own;
    const launch *launch = data;
    char path[LONGEST_PATH + 100];
    snprintf(path, sizeof path, "%s/" PROGRAM_FILE("%s"), folder, launch->arguments[0]);
    return start(path, launch);
}

/* A package manager's stand-in starts the real program, which would open a window if it found no
 * console. So this one gets a hidden console of its own. */
bool child_run(child *child, const char *const *arguments, child_stream stream) {
    DWORD which = stream == CHILD_OUTPUT ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE;
    return search_installed(start_from, &(launch){arguments, which, CREATE_NO_WINDOW, child});
}

/* A read of no bytes waits until there are some, and takes none. */
bool child_is_ready(const child *child, int milliseconds) {
    HANDLE pipe = as_handle(child->channel.in);
    OVERLAPPED progress = {0};
    if (ReadFile(pipe, &(char){0}, 0, NULL, &progress) || GetLastError() != ERROR_IO_PENDING)
        return true;
    if (WaitForSingleObject(pipe, milliseconds) == WAIT_TIMEOUT)
        CancelIoEx(pipe, &progress);
    return GetOverlappedResult(pipe, &progress, &(DWORD){0}, TRUE) ||
           GetLastError() != ERROR_OPERATION_ABORTED;
}

void child_kill(const child *child) {
    TerminateProcess(as_handle(child->process), EXIT_FAILURE);
}

void child_finish(const child *child) {
    WaitForSingleObject(as_handle(child->process), INFINITE);
    CloseHandle(as_handle(child->process));
    CloseHandle(as_handle(child->channel.in));
}

uint64_t system_memory_limit(void) {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION job;
    if (!QueryInformationJobObject(NULL, JobObjectExtendedLimitInformation, &job, sizeof job, NULL))
        return 0;
    if (job.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_PROCESS_MEMORY)
        return job.ProcessMemoryLimit;
    return job.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_JOB_MEMORY ? job.JobMemoryLimit
                                                                              : 0;
}

static LONG WINAPI end_quietly(EXCEPTION_POINTERS *crash) {
    TerminateProcess(GetCurrentProcess(), crash->ExceptionRecord->ExceptionCode);
    return EXCEPTION_EXECUTE_HANDLER;
}

bool become_child(channel *parent) {
    HANDLE pipe = GetStdHandle(STD_INPUT_HANDLE);
    if (!wcsstr(GetCommandLineW(), L"" CHILD_MARK) || GetFileType(pipe) != FILE_TYPE_PIPE)
        return false;
    /* A crash must end it, and not wait on a window. */
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    SetUnhandledExceptionFilter(end_quietly);
    SetHandleInformation(pipe, HANDLE_FLAG_INHERIT, 0);
    *parent = (channel){(intptr_t)pipe, (intptr_t)pipe};
    return true;
}

bool parent_is_gone(channel parent, int milliseconds) {
    Sleep(milliseconds);
    return !PeekNamedPipe(as_handle(parent.in), NULL, 0, NULL, &(DWORD){0}, NULL);
}

static double seconds_of(FILETIME time) {
    return (double)((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) * 1e-7;
}

double own_processor_seconds(void) {
    FILETIME start, end, system = {0}, user = {0};
    GetProcessTimes(GetCurrentProcess(), &start, &end, &system, &user);
    return seconds_of(system) + seconds_of(user);
}

uint64_t own_memory_bytes(void) {
    PROCESS_MEMORY_COUNTERS memory;
    return GetProcessMemoryInfo(GetCurrentProcess(), &memory, sizeof memory) ? memory.WorkingSetSize
                                                                             : 0;
}
