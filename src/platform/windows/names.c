#include "platform/names.h"

#include "platform/windows/wide.h"

#include <string.h>

#define FORBIDDEN "<>:\"|?*"

/* In UTF-16. A folder's path must leave room under MAX_PATH for a name of 12 characters. */
enum { LONGEST_NAME = 255, LONGEST_PLAIN_PATH = MAX_PATH - 13 };

static bool is_separator(char letter) {
    return letter == '/' || letter == '\\';
}

static bool has_drive(const char *path) {
    return (*path | 0x20) >= 'a' && (*path | 0x20) <= 'z' && path[1] == ':';
}

static void drop_start(char *text, size_t length) {
    memmove(text, text + length, strlen(text + length) + 1);
}

void use_slashes(char *path) {
    char *end = path;
    for (; *end; end++)
        if (*end == '\\')
            *end = '/';
    /* In "C:\My photos\", as a shell completes it, the last backslash escapes the quotation mark.
     */
    if (end > path + 1 && end[-1] == '"' && *path != '"')
        end[-1] = '/';
    if (_strnicmp(path, "//?/UNC/", 8) == 0)
        drop_start(path + 2, 6);
    else if (strncmp(path, "//?/", 4) == 0 && has_drive(path + 4))
        drop_start(path, 4);
}

size_t root_length(const char *path) {
    if (has_drive(path))
        return 2 + is_separator(path[2]);
    if (!is_separator(path[0]) || !is_separator(path[1]))
        return is_separator(path[0]);
    size_t length = 2;
    for (int part = 0; part < 2; part++) { /* the server, and the share */
        length += strcspn(path + length, "/\\");
        length += path[length] != '\0';
    }
    return length;
}

const char *path_name(const char *path) {
    const char *name = has_drive(path) ? path + 2 : path;
    for (const char *at = name; *at; at++)
        if (is_separator(*at))
            name = at + 1;
    return name;
}

void make_name_legal(char *name) {
    for (; *name; name++)
        if ((unsigned char)*name < ' ' || strchr(FORBIDDEN "/\\", *name))
            *name = '_';
}

char *our_path(const wchar_t *path) {
    char *own = narrow(path);
    if (!own)
        return NULL;
    use_slashes(own);
    if (has_drive(own))
        *own &= ~0x20;
    return own;
}

/* Where a path with this root starts. Windows is not shown the rest, as it would take "con.jpg" for
 * the console and drop the dot from "etc.". */
static char *starting_folder(const char *root) {
    if (root[0] == '/' && root[1] == '/')
        return concatenate(root, *path_name(root) ? "/" : "", "");
    FREED char *dot = concatenate(root, ".", "");
    FREED wchar_t *wide = widen(dot);
    DWORD room = wide ? GetFullPathNameW(wide, 0, NULL, NULL) : 0;
    FREED wchar_t *full = room > 0 ? calloc(room, sizeof *full) : NULL;
    if (!full || GetFullPathNameW(wide, room, full, NULL) == 0)
        return NULL;
    FREED char *folder = our_path(full);
    return folder ? concatenate(folder, *path_name(folder) ? "/" : "", "") : NULL;
}

/* Rewrites what follows the root in place. */
static void drop_dots(char *path) {
    char *first = path + root_length(path), *end = first;
    for (const char *name = first; *name;) {
        size_t length = strcspn(name, "/");
        if (length == 2 && strncmp(name, "..", 2) == 0) {
            while (end > first && *--end != '/')
                continue;
        } else if (length > 1 || (length == 1 && *name != '.')) {
            if (end > first)
                *end++ = '/';
            memmove(end, name, length);
            end += length;
        }
        name += length + (name[length] == '/');
    }
    *end = '\0';
}

char *full_path(const char *path) {
    FREED char *slashed = concatenate(path, "", "");
    if (!slashed)
        return NULL;
    use_slashes(slashed);
    FREED char *root = concatenate(slashed, "", "");
    if (!root)
        return NULL;
    root[root_length(slashed)] = '\0';
    FREED char *start = starting_folder(root);
    char *full = start ? concatenate(start, slashed + strlen(root), "") : NULL;
    if (full)
        drop_dots(full);
    return full;
}

static bool names_device(const char *path) {
    static const char *const NAMES[] = {"nul", "con", "conin$", "conout$"};
    for (size_t i = 0; i < ARRAYSIZE(NAMES); i++)
        if (_stricmp(path, NAMES[i]) == 0)
            return true;
    return false;
}

static wchar_t *with_backslashes(const char *prefix, const char *path) {
    FREED char *whole = concatenate(prefix, path, "");
    wchar_t *wide = widen(whole);
    for (wchar_t *slash = wide; slash && (slash = wcschr(slash, L'/'));)
        *slash = L'\\';
    return wide;
}

static bool has_overlong_name(const wchar_t *path) {
    for (size_t length; *path; path += length + (path[length] != L'\0')) {
        length = wcscspn(path, L"\\");
        if (length > LONGEST_NAME)
            return true;
    }
    return false;
}

static wchar_t *prefixed(const char *full) {
    if (has_drive(full))
        return with_backslashes("//?/", full);
    if (strncmp(full, "//./", 4) == 0 || strncmp(full, "//?/", 4) == 0)
        return with_backslashes("", full);
    return with_backslashes("//?/UNC/", full + 2);
}

wchar_t *system_path(const char *path) {
    if (names_device(path))
        return with_backslashes("//./", path);
    FREED char *full = full_path(path);
    if (!full)
        return NULL;
    /* A colon would lead to a hidden stream of another file. */
    if (!*path || strpbrk(full + root_length(full), FORBIDDEN)) {
        SetLastError(ERROR_INVALID_NAME);
        return NULL;
    }
    wchar_t *wide = prefixed(full);
    if (!wide || !has_overlong_name(wide))
        return wide;
    free(wide);
    SetLastError(ERROR_FILENAME_EXCED_RANGE);
    return NULL;
}

wchar_t *module_path(const char *path) {
    FREED char *full = full_path(path);
    if (!full)
        return NULL;
    return strlen(full) <= LONGEST_PLAIN_PATH ? with_backslashes("", full) : prefixed(full);
}

bool is_device_path(const wchar_t *path) {
    return path && wcsncmp(path, L"\\\\.\\", 4) == 0 && path[4] && path[5] != L':';
}

/* A folder that heeds case may hold the name in several spellings, and then this one is meant. */
static char *stored_name(const char *path) {
    FREED wchar_t *wide = system_path(path);
    WIN32_FIND_DATAW entry;
    HANDLE search = INVALID_HANDLE_VALUE;
    if (wide && !is_device_path(wide))
        search = FindFirstFileExW(wide, FindExInfoBasic, &entry, FindExSearchNameMatch, NULL, 0);
    if (search == INVALID_HANDLE_VALUE)
        return concatenate(path_name(path), "", "");
    WIN32_FIND_DATAW another;
    bool is_alone = !FindNextFileW(search, &another);
    FindClose(search);
    return is_alone ? narrow(entry.cFileName) : concatenate(path_name(path), "", "");
}

/* `folder` is the stored spelling of the one that holds `path`. */
static char *spell_in(const char *folder, const char *path) {
    FREED char *name = folder ? stored_name(path) : NULL;
    return name ? concatenate(folder, *path_name(folder) ? "/" : "", name) : NULL;
}

static char *spell_folder(char *folder) {
    size_t root = root_length(folder);
    char *stored = concatenate(folder, "", "");
    if (stored)
        stored[root] = '\0';
    for (char *slash = folder + root; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        FREED char *above = stored;
        stored = spell_in(above, folder);
    }
    return stored;
}

/* Photos come folder by folder, so the last one's spelling is kept. */
static char *stored_folder(const char *full) {
    static SRWLOCK lock = SRWLOCK_INIT;
    static char *last, *last_stored;
    FREED char *folder = concatenate(full, "", "");
    if (!folder)
        return NULL;
    folder[path_name(full) - full] = '\0';
    AcquireSRWLockExclusive(&lock);
    if (!last || !last_stored || strcmp(last, folder) != 0) {
        free(last);
        free(last_stored);
        last = concatenate(folder, "", "");
        last_stored = spell_folder(folder);
    }
    char *stored = last_stored ? concatenate(last_stored, "", "") : NULL;
    ReleaseSRWLockExclusive(&lock);
    return stored;
}

char *absolute_path(const char *path) {
    char *full = full_path(path);
    if (!full)
        failed();
    if (!full || !*path_name(full))
        return full;
    FREED char *folder = stored_folder(full);
    char *stored = spell_in(folder, full);
    if (!stored)
        return full;
    free(full);
    return stored;
}

char *real_path(const char *path) {
    FREED wchar_t *wide = system_path(path);
    HANDLE file = open_handle(wide, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    if (file == INVALID_HANDLE_VALUE) {
        failed();
        return NULL;
    }
    DWORD room = GetFinalPathNameByHandleW(file, NULL, 0, 0) + 1;
    FREED wchar_t *final = calloc(room, sizeof *final);
    DWORD length = final ? GetFinalPathNameByHandleW(file, final, room, 0) : 0;
    CloseHandle(file);
    /* Some RAM disks and cloud drives cannot say, and those have no links. */
    FREED char *real = length > 0 && length < room ? our_path(final) : NULL;
    return absolute_path(real ? real : path);
}
