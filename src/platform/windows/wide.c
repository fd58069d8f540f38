#include "platform/windows/wide.h"

#include "platform/files.h"

#include <errno.h>
#include <string.h>

enum { REPLACEMENT_CHARACTER = 0xfffd, FIRST_PAIRED = 0x10000, LAST_CHARACTER = 0x10ffff };

static void *allocate(size_t count, size_t size) {
    void *memory = malloc(count * size);
    if (!memory)
        SetLastError(ERROR_NOT_ENOUGH_MEMORY);
    return memory;
}

static uint32_t take_character(const uint8_t **at) {
    static const uint32_t LEAST[] = {0, 0x80, 0x800, FIRST_PAIRED};
    uint32_t first = *(*at)++;
    if (first < 0x80)
        return first;
    if (first < 0xc0 || first >= 0xf8)
        return REPLACEMENT_CHARACTER;
    int more = 1 + (first >= 0xe0) + (first >= 0xf0);
    uint32_t character = first & (0x3f >> more);
    for (int i = 0; i < more; i++) {
        if ((**at & 0xc0) != 0x80)
            return REPLACEMENT_CHARACTER;
        character = character << 6 | (*(*at)++ & 0x3f);
    }
    bool is_valid = character >= LEAST[more] && character <= LAST_CHARACTER;
    return is_valid ? character : REPLACEMENT_CHARACTER;
}

wchar_t *widen(const char *text) {
    wchar_t *wide = text ? allocate(strlen(text) + 1, sizeof *wide) : NULL, *end = wide;
    if (!wide)
        return NULL;
    for (const uint8_t *at = (const uint8_t *)text; *at;) {
        uint32_t character = take_character(&at);
        if (character >= FIRST_PAIRED) {
            *end++ = HIGH_SURROGATE_START + ((character - FIRST_PAIRED) >> 10);
            character = LOW_SURROGATE_START + (character & 0x3ff);
        }
        *end++ = character;
    }
    *end = L'\0';
    return wide;
}

char *narrow(const wchar_t *text) {
    static const uint8_t LEADS[] = {0, 0xc0, 0xe0, 0xf0};
    uint8_t *bytes = allocate(wcslen(text) + 1, 3), *end = bytes;
    if (!bytes)
        return NULL;
    for (; *text; text++) {
        uint32_t character = *text;
        if (IS_SURROGATE_PAIR(text[0], text[1]))
            character = FIRST_PAIRED + ((character & 0x3ff) << 10 | (*++text & 0x3ff));
        int more = (character >= 0x80) + (character >= 0x800) + (character >= FIRST_PAIRED);
        *end++ = LEADS[more] | character >> 6 * more;
        while (more-- > 0)
            *end++ = 0x80 | (character >> 6 * more & 0x3f);
    }
    *end = '\0';
    return (char *)bytes;
}

char *concatenate(const char *first, const char *second, const char *third) {
    size_t room = strlen(first) + strlen(second) + strlen(third) + 1;
    char *text = allocate(room, 1);
    if (text)
        snprintf(text, room, "%s%s%s", first, second, third);
    return text;
}

HANDLE open_handle(const wchar_t *path, DWORD access, DWORD disposition, DWORD flags) {
    if (!path)
        return INVALID_HANDLE_VALUE;
    return CreateFileW(path, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                       disposition, flags, NULL);
}

enum { QUOTA_EXCEEDED = 1295 }; /* MinGW lacks ERROR_DISK_QUOTA_EXCEEDED */

static const struct {
    DWORD code;
    int number;
} CAUSES[] = {
    {ERROR_FILE_NOT_FOUND, ENOENT},
    {ERROR_PATH_NOT_FOUND, ENOENT},
    {ERROR_INVALID_DRIVE, ENOENT},
    {ERROR_INVALID_NAME, ENOENT},
    {ERROR_BAD_PATHNAME, ENOENT},
    {ERROR_BAD_NET_NAME, ENOENT},
    {ERROR_DELETE_PENDING, ENOENT},
    {ERROR_BAD_NETPATH, EHOSTUNREACH},
    {ERROR_NETNAME_DELETED, EHOSTUNREACH},
    {ERROR_NOT_READY, ENODEV},
    {ERROR_ACCESS_DENIED, EACCES},
    {ERROR_NETWORK_ACCESS_DENIED, EACCES},
    {ERROR_LOGON_FAILURE, EACCES},
    {ERROR_WRITE_PROTECT, EROFS},
    {ERROR_SHARING_VIOLATION, EBUSY},
    {ERROR_LOCK_VIOLATION, EBUSY},
    {ERROR_USER_MAPPED_FILE, EBUSY},
    {ERROR_PIPE_BUSY, EBUSY},
    {ERROR_FILE_EXISTS, EEXIST},
    {ERROR_ALREADY_EXISTS, EEXIST},
    {ERROR_DIRECTORY, ENOTDIR},
    {ERROR_DIR_NOT_EMPTY, ENOTEMPTY},
    {ERROR_DISK_FULL, ENOSPC},
    {ERROR_HANDLE_DISK_FULL, ENOSPC},
    {QUOTA_EXCEEDED, ENOSPC},
    {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG},
    {ERROR_CANT_RESOLVE_FILENAME, ELOOP},
    {ERROR_TOO_MANY_OPEN_FILES, EMFILE},
    {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
    {ERROR_OUTOFMEMORY, ENOMEM},
    {ERROR_NOT_SAME_DEVICE, EXDEV},
};

bool failed(void) {
    DWORD code = GetLastError();
    errno = EIO;
    for (size_t i = 0; i < ARRAYSIZE(CAUSES); i++)
        if (CAUSES[i].code == code)
            errno = CAUSES[i].number;
    return false;
}

bool failed_to_make(void) {
    if (GetLastError() != ERROR_INVALID_NAME)
        return failed();
    errno = EILSEQ;
    return false;
}

const char *failure_text(int code) {
    switch (code) {
    case EBUSY:
        return "another program has it open";
    case EILSEQ:
        return "on Windows, a name cannot hold any of < > : \" | ? *";
    case EHOSTUNREACH:
        return "the computer that shares it cannot be reached";
    case ELOOP:
        return "Too many levels of symbolic links";
    case ENAMETOOLONG:
        return "File name too long";
    case EINVAL: /* which the C library says of any cause that it does not know */
        return _doserrno == ERROR_NO_DATA || _doserrno == ERROR_PIPE_NOT_CONNECTED ? "Broken pipe"
                                                                                   : strerror(code);
    default:
        return strerror(code);
    }
}

bool means_no_space(int code) {
    return code == ENOSPC;
}

const char *system_message(DWORD code) {
    static _Thread_local char text[200];
    wchar_t wide[256] = L"";
    FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL, code, 0, wide,
                   ARRAYSIZE(wide), NULL);
    wide[wcscspn(wide, L".\r\n")] = L'\0';
    FREED char *words = narrow(wide);
    if (words && *words)
        snprintf(text, sizeof text, "%s", words);
    else
        snprintf(text, sizeof text, "Windows error %lu", code);
    return text;
}
