#include "platform/folders.h"

#include "platform/files.h"
#include "platform/process.h"
#include "platform/windows/wide.h"

#include <string.h>
#include <wchar.h>

bool make_folder(const char *path) {
    FREED wchar_t *wide = system_path(path);
    return (wide && CreateDirectoryW(wide, NULL)) || failed_to_make();
}

static HANDLE start_listing(const char *path, WIN32_FIND_DATAW *entry) {
    FREED wchar_t *folder = system_path(path);
    size_t length = folder ? wcslen(folder) : 0;
    FREED wchar_t *pattern = folder ? calloc(length + 3, sizeof *pattern) : NULL;
    if (!pattern)
        return INVALID_HANDLE_VALUE;
    wmemcpy(pattern, folder, length + 1);
    wmemcpy(pattern + length - (folder[length - 1] == L'\\'), L"\\*", 3);
    return FindFirstFileExW(pattern, FindExInfoBasic, entry, FindExSearchNameMatch, NULL,
                            FIND_FIRST_EX_LARGE_FETCH);
}

bool visit_folder(const char *path, entry_visitor *visit, void *user) {
    WIN32_FIND_DATAW entry;
    HANDLE search = start_listing(path, &entry);
    if (search == INVALID_HANDLE_VALUE) /* an empty drive lacks even "." */
        return GetLastError() == ERROR_FILE_NOT_FOUND ? file_exists(path) : failed();
    do {
        FREED char *name = narrow(entry.cFileName);
        if (name && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            visit(user, name, entry.dwFileAttributes & FILE_ATTRIBUTE_HIDDEN);
    } while (FindNextFileW(search, &entry));
    bool is_whole = GetLastError() == ERROR_NO_MORE_FILES || failed();
    FindClose(search);
    return is_whole;
}

/* The program may have been started through a link, as winget makes. */
const char *folder_of_code(const void *address, char *path) {
    HMODULE module;
    wchar_t wide[LONGEST_PATH];
    if (!GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                                GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                            address, &module))
        return NULL;
    DWORD length = GetModuleFileNameW(module, wide, LONGEST_PATH);
    FREED char *named = length > 0 && length < LONGEST_PATH ? our_path(wide) : NULL;
    FREED char *real = named && is_link(named) ? real_path(named) : NULL;
    const char *file = real ? real : named;
    if (!file || snprintf(path, LONGEST_PATH, "%s", file) >= LONGEST_PATH)
        return NULL;
    path[path_name(path) - path - 1] = '\0';
    return path;
}

static bool place_under(const char *variable, const char *between, const char *below, char *path) {
    const char *base = environment(variable);
    if (!base || root_length(base) == 0)
        return false;
    if (snprintf(path, LONGEST_PATH, "%s%s/%s", base, between, below) >= LONGEST_PATH)
        return false;
    use_slashes(path);
    return true;
}

bool cache_path(const char *below, char *path) {
    return place_under("XDG_CACHE_HOME", "", below, path) ||
           place_under("LOCALAPPDATA", "", below, path);
}

bool dot_cache_path(const char *below, char *path) {
    return place_under("XDG_CACHE_HOME", "", below, path) ||
           place_under("USERPROFILE", "/.cache", below, path);
}

/* It inherits the access list of the user's profile, which admits no other user. */
void keep_private(const char *folder) {
    (void)folder;
}

/* They are in the system's store. */
bool find_certificates(char *path) {
    (void)path;
    return false;
}

void make_scratch_folder(const char *name, char *path) {
    static const wchar_t *const VARIABLES[] = {L"TMP", L"TEMP", L"TMPDIR",
                                               L"MAGICK_TEMPORARY_PATH"};
    wchar_t wide_base[MAX_PATH + 2];
    DWORD length = GetTempPathW(ARRAYSIZE(wide_base), wide_base);
    FREED char *base = length > 0 && length < ARRAYSIZE(wide_base) ? our_path(wide_base) : NULL;
    if (base)
        snprintf(path, LONGEST_PATH, "%s%s-%lx-%lx", base, name, GetCurrentProcessId(),
                 GetTickCount());
    FREED wchar_t *wide = base && make_folder(path) ? module_path(path) : NULL;
    if (!wide)
        *path = '\0';
    for (size_t i = 0; wide && i < ARRAYSIZE(VARIABLES); i++)
        SetEnvironmentVariableW(VARIABLES[i], wide);
}

/* Without waiting: a file that the decoder still holds goes when the library tidies up after it. */
static void remove_entry(void *folder, const char *name, bool is_marked_hidden) {
    (void)is_marked_hidden;
    FREED char *path = concatenate(folder, "/", name);
    FREED wchar_t *wide = path ? system_path(path) : NULL;
    if (wide)
        DeleteFileW(wide);
}

void remove_scratch_folder(const char *path) {
    FREED wchar_t *wide = system_path(path);
    if (!wide || RemoveDirectoryW(wide) || GetLastError() != ERROR_DIR_NOT_EMPTY)
        return;
    visit_folder(path, remove_entry, (void *)path);
    RemoveDirectoryW(wide);
}
