/* Replacing and removing files that may be open. Virus scanners and the search index open each new
 * file for a moment, so a refusal counts only once it has lasted. */
#include "platform/files.h"
#include "platform/windows/wide.h"

#include <errno.h>
#include <string.h>

enum { LONGEST_WAIT_MILLISECONDS = 512, MOST_SET_ASIDE = 10 };

static bool may_pass(void) {
    return GetLastError() == ERROR_SHARING_VIOLATION || GetLastError() == ERROR_ACCESS_DENIED;
}

/* On Linux the folder's permissions decide, and not the file's. */
static bool delete_file(const wchar_t *path) {
    if (DeleteFileW(path))
        return true;
    if (GetLastError() != ERROR_ACCESS_DENIED)
        return false;
    DWORD attributes = GetFileAttributesW(path);
    if (attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_READONLY))
        SetFileAttributesW(path, attributes & ~FILE_ATTRIBUTE_READONLY);
    return DeleteFileW(path);
}

bool remove_file(const char *path) {
    FREED wchar_t *wide = system_path(path);
    for (int wait = 1; wide && wait <= LONGEST_WAIT_MILLISECONDS; wait *= 2) {
        if (delete_file(wide))
            return true;
        if (GetLastError() != ERROR_SHARING_VIOLATION)
            return failed();
        Sleep(wait);
    }
    if (wide)
        SetLastError(ERROR_SHARING_VIOLATION);
    return failed();
}

/* In one step, as on Linux. Only NTFS can, from Windows 10 on. */
static bool rename_over_open(const wchar_t *from, const wchar_t *to) {
    enum { RENAME_INFO_EX = 22, REPLACE_IF_EXISTS = 1, POSIX_SEMANTICS = 2 };
    struct rename_info { /* FILE_RENAME_INFO, whose flags MinGW's headers lack */
        DWORD flags;
        HANDLE root;
        DWORD name_bytes;
        wchar_t name[];
    };
    size_t name_bytes = wcslen(to) * sizeof *to;
    size_t size = sizeof(struct rename_info) + name_bytes + sizeof *to;
    FREED struct rename_info *info = calloc(1, size);
    if (!info)
        return false;
    info->flags = REPLACE_IF_EXISTS | POSIX_SEMANTICS;
    info->name_bytes = (DWORD)name_bytes;
    memcpy(info->name, to, name_bytes + sizeof *to);
    HANDLE file = open_handle(from, DELETE, OPEN_EXISTING, 0);
    if (file == INVALID_HANDLE_VALUE)
        return false;
    bool is_renamed = SetFileInformationByHandle(file, (FILE_INFO_BY_HANDLE_CLASS)RENAME_INFO_EX,
                                                 info, (DWORD)size);
    CloseHandle(file);
    return is_renamed;
}

static bool swap_through(const wchar_t *from, const wchar_t *to, const wchar_t *aside) {
    if (!MoveFileExW(to, aside, 0))
        return false;
    bool is_moved = MoveFileExW(from, to, 0);
    DWORD cause = GetLastError();
    if (is_moved)
        delete_file(aside);
    else
        MoveFileExW(aside, to, 0);
    SetLastError(cause);
    return is_moved;
}

/* An open file can still be renamed. One that is mapped, as a model is, cannot be deleted, and
 * stays under its new name until the next time. */
static bool set_aside_and_rename(const char *from, const wchar_t *wide_from, const wchar_t *to) {
    for (int i = 0; i < MOST_SET_ASIDE; i++) {
        FREED char *name = concatenate(from, ".old", (char[]){(char)('0' + i), '\0'});
        FREED wchar_t *aside = name ? system_path(name) : NULL;
        if (!aside)
            return false;
        delete_file(aside);
        if (GetFileAttributesW(aside) == INVALID_FILE_ATTRIBUTES &&
            GetLastError() == ERROR_FILE_NOT_FOUND)
            return swap_through(wide_from, to, aside);
    }
    SetLastError(ERROR_SHARING_VIOLATION);
    return false;
}

bool move_file(const char *from, const char *to) {
    FREED wchar_t *source = system_path(from);
    FREED wchar_t *target = source ? system_path(to) : NULL;
    if (!target)
        return failed_to_make();
    for (int wait = 1;; wait *= 2) {
        if (MoveFileExW(source, target, MOVEFILE_REPLACE_EXISTING))
            return true;
        if (!may_pass())
            return failed_to_make();
        DWORD cause = GetLastError();
        file_info info;
        if (inspect_file(to, &info) && info.is_folder) {
            errno = EISDIR;
            return false;
        }
        SetLastError(cause);
        if (info.is_regular &&
            (rename_over_open(source, target) || set_aside_and_rename(from, source, target)))
            return true;
        if (!may_pass() || wait > LONGEST_WAIT_MILLISECONDS)
            return failed();
        Sleep(wait);
    }
}
