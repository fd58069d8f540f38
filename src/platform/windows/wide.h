/* Between our UTF-8 and errno, and the UTF-16 and error codes of Windows. The narrow calls would go
 * by the program's code page, which a library cannot choose. */
#ifndef WIDE_H
#define WIDE_H

#include <stdbool.h>
#include <windows.h>

/* The caller frees every text that these return. They are NULL on failure, with its cause in
 * GetLastError. A name may hold half a surrogate pair, which both carry over unchanged. */
wchar_t *widen(const char *text);
char *narrow(const wchar_t *text);
char *concatenate(const char *first, const char *second, const char *third);

/* Absolute, without "." and "..", by its spelling alone. */
char *full_path(const char *path);
/* With the prefix that lifts the limit of 260 characters, and makes "con.jpg" an ordinary name. */
wchar_t *system_path(const char *path);
/* For a program or library, which may work out paths from its own: unprefixed where it can be. */
wchar_t *module_path(const char *path);
/* Without the prefix, and with "/". */
char *our_path(const wchar_t *path);
/* Of a device or a named pipe. */
bool is_device_path(const wchar_t *path);

/* Others may read, write, replace and remove the file meanwhile. */
HANDLE open_handle(const wchar_t *path, DWORD access, DWORD disposition, DWORD flags);

/* Both set errno from GetLastError, and are false. The second is for a file that was to be made. */
bool failed(void);
bool failed_to_make(void);
/* The system's words, until this thread asks again. */
const char *system_message(DWORD code);

static inline void free_keeping_error(void *variable) {
    DWORD code = GetLastError();
    free(*(void **)variable);
    SetLastError(code);
}
#define FREED __attribute__((cleanup(free_keeping_error)))

#endif
