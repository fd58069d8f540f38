#include "platform/process.h"

#include "platform/streams.h"
#include "platform/windows/wide.h"

#include <fcntl.h>
#include <io.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

enum { BUFFER_BYTES = 4096 };
typedef enum { NOBODY, THE_PROGRAM, THE_SERVER } hearer;

static _Atomic hearer next_hearer;
static atomic_int caught_signal;
static HANDLE server_may_stop;

/* A console outlives the program, so it gets its settings back. */
static struct {
    UINT input_page, output_page;
    HANDLE screen;
    DWORD mode;
} found;

/* The C library's own parser, which it does not declare. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
int __wgetmainargs(int *count, wchar_t ***arguments, wchar_t ***variables, int expands_wildcards,
                   int *new_mode);

static void restore_console(void) {
    if (found.input_page)
        SetConsoleCP(found.input_page);
    if (found.output_page)
        SetConsoleOutputCP(found.output_page);
    if (found.screen)
        SetConsoleMode(found.screen, found.mode);
}

static void leave_console(void) {
    fflush(stdout);
    fflush(stderr);
    restore_console();
}

static void prepare_console(void) {
    if (is_terminal(stdin)) {
        found.input_page = GetConsoleCP();
        SetConsoleCP(CP_UTF8);
    }
    if (is_terminal(stdout) || is_terminal(stderr)) {
        found.output_page = GetConsoleOutputCP();
        SetConsoleOutputCP(CP_UTF8);
    }
    HANDLE screen = GetStdHandle(STD_ERROR_HANDLE);
    if (GetConsoleMode(screen, &found.mode)) { /* the progress line erases itself */
        found.screen = screen;
        SetConsoleMode(screen, found.mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    }
    atexit(leave_console);
}

/* It runs on a thread of its own. Unless it answers TRUE, the process ends. */
static BOOL WINAPI hear_console(DWORD event) {
    hearer hearer = atomic_exchange(&next_hearer, NOBODY);
    if (hearer == NOBODY) {
        restore_console();
        return FALSE;
    }
    if (hearer == THE_SERVER)
        SetEvent(server_may_stop);
    else
        caught_signal = SIGINT;
    /* When the window closes, the few seconds that Windows allows last only until this returns. */
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
        Sleep(INFINITE);
    return TRUE;
}

/* main's own have lost every character that the code page lacks. */
static void read_arguments(int *argc, char ***argv) {
    int count;
    wchar_t **wide, **variables;
    if (__wgetmainargs(&count, &wide, &variables, false, &(int){0}) != 0)
        return;
    char **arguments = calloc(count + 1, sizeof *arguments);
    if (!arguments)
        return;
    for (int i = 0; i < count; i++)
        arguments[i] = narrow(wide[i]);
    *argc = count;
    *argv = arguments;
}

void prepare_process(int *argc, char ***argv) {
    read_arguments(argc, argv);
    SetErrorMode(SEM_FAILCRITICALERRORS); /* no window that asks for a disk */
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    /* There is no buffering by line, and with none a character would go out a byte at a time. */
    setvbuf(stdout, NULL, _IOFBF, BUFFER_BYTES);
    setvbuf(stderr, NULL, _IOFBF, BUFFER_BYTES);
    prepare_console();
    SetConsoleCtrlHandler(hear_console, TRUE);
}

/* Each different value is kept for good, so that no caller has to free one. It takes `text` over.
 */
static const char *keep(char *text) {
    static SRWLOCK lock = SRWLOCK_INIT;
    static struct kept {
        struct kept *next;
        char *text;
    } * all;
    AcquireSRWLockExclusive(&lock);
    struct kept *own = all;
    while (own && strcmp(own->text, text) != 0)
        own = own->next;
    if (!own && (own = malloc(sizeof *own))) {
        *own = (struct kept){all, text};
        all = own;
    } else {
        free(text);
    }
    ReleaseSRWLockExclusive(&lock);
    return own ? own->text : NULL;
}

/* getenv has a copy from when the program started, and misses what Python has set since. */
const char *environment(const char *name) {
    FREED wchar_t *wide_name = widen(name);
    DWORD room = wide_name ? GetEnvironmentVariableW(wide_name, NULL, 0) : 0;
    FREED wchar_t *value = room > 0 ? calloc(room, sizeof *value) : NULL;
    if (!value || GetEnvironmentVariableW(wide_name, value, room) >= room)
        return NULL;
    char *text = narrow(value);
    return text ? keep(text) : NULL;
}

void set_environment(const char *name, const char *value) {
    FREED wchar_t *wide_name = widen(name);
    FREED wchar_t *wide_value = widen(value);
    if (wide_name && wide_value)
        SetEnvironmentVariableW(wide_name, wide_value);
}

void catch_interruptions(void) {
    next_hearer = THE_PROGRAM;
}

int caught_interruption(void) {
    return caught_signal;
}

void yield_to_interruption(void) {
    if (!caught_signal)
        return;
    leave_console();
    ExitProcess(STATUS_CONTROL_C_EXIT);
}

double seconds_now(void) {
    LARGE_INTEGER ticks, ticks_a_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&ticks_a_second);
    return (double)ticks.QuadPart / (double)ticks_a_second.QuadPart;
}

void pause_for(int milliseconds) {
    Sleep(milliseconds);
}

void hold_interruptions(void) {
    server_may_stop = CreateEventW(NULL, TRUE, FALSE, NULL);
    next_hearer = THE_SERVER;
}

void wait_for_interruption(void) {
    WaitForSingleObject(server_may_stop, INFINITE);
}
