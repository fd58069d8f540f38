#include "platform/streams.h"

#include "platform/windows/wide.h"

#include <io.h>
#include <string.h>

/* No one call waits for both a pipe and a console, so a thread reads ahead. */
static struct {
    HANDLE is_filled, is_emptied;
    char bytes[1 << 14];
    DWORD size, taken, failure;
} ahead;

/* _isatty says yes of NUL too. */
bool is_terminal(FILE *stream) {
    HANDLE handle = (HANDLE)_get_osfhandle(_fileno(stream)); // NOLINT(performance-no-int-to-ptr)
    return GetConsoleMode(handle, &(DWORD){0});
}

void hold_stream(FILE *stream) {
    _lock_file(stream);
}

void release_stream(FILE *stream) {
    _unlock_file(stream);
}

static DWORD WINAPI read_ahead(void *unused) {
    (void)unused;
    HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
    bool is_pipe = GetFileType(input) == FILE_TYPE_PIPE;
    for (;;) {
        bool is_read = ReadFile(input, ahead.bytes, sizeof ahead.bytes, &ahead.size, NULL);
        if (is_read && is_pipe && ahead.size == 0)
            continue; /* a write of nothing is not the end */
        if (!is_read && GetLastError() != ERROR_BROKEN_PIPE && GetLastError() != ERROR_HANDLE_EOF)
            ahead.failure = GetLastError();
        ahead.taken = 0;
        SetEvent(ahead.is_filled);
        WaitForSingleObject(ahead.is_emptied, INFINITE);
    }
    return 0;
}

static void start_reading_ahead(void) {
    ahead.is_filled = CreateEventW(NULL, TRUE, FALSE, NULL);
    ahead.is_emptied = CreateEventW(NULL, FALSE, FALSE, NULL);
    HANDLE thread = CreateThread(NULL, 0, read_ahead, NULL, 0, NULL);
    if (thread) {
        CloseHandle(thread);
        return;
    }
    ahead.failure = GetLastError();
    SetEvent(ahead.is_filled);
}

bool input_is_ready(int milliseconds) {
    if (!ahead.is_filled)
        start_reading_ahead();
    return WaitForSingleObject(ahead.is_filled, milliseconds) == WAIT_OBJECT_0;
}

ptrdiff_t take_input(void *bytes, size_t room) {
    if (ahead.failure) {
        SetLastError(ahead.failure);
        failed();
        return -1;
    }
    size_t left = ahead.size - ahead.taken, count = left < room ? left : room;
    memcpy(bytes, ahead.bytes + ahead.taken, count);
    ahead.taken += count;
    if (count > 0 && count == left) {
        ResetEvent(ahead.is_filled);
        SetEvent(ahead.is_emptied);
    }
    return (ptrdiff_t)count;
}
