#include "platform/files.h"

#include "platform/windows/wide.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <string.h>

/* Windows counts time from 1601. */
static const int64_t TICKS_A_SECOND = 10000000, SECONDS_BEFORE_1970 = 11644473600;

static HANDLE handle_of(FILE *stream) {
    return (HANDLE)_get_osfhandle(_fileno(stream)); // NOLINT(performance-no-int-to-ptr)
}

/* It asks for no access, so it works on a folder, and on a file that another program holds. */
static HANDLE open_to_ask(const wchar_t *path) {
    return open_handle(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
}

static bool inspect_handle(HANDLE file, file_info *info) {
    DWORD type = GetFileType(file);
    *info = (file_info){.is_pipe = type == FILE_TYPE_PIPE};
    if (type != FILE_TYPE_DISK)
        return type != FILE_TYPE_UNKNOWN || failed();
    FILE_BASIC_INFO basic;
    FILE_STANDARD_INFO standard;
    if (!GetFileInformationByHandleEx(file, FileBasicInfo, &basic, sizeof basic) ||
        !GetFileInformationByHandleEx(file, FileStandardInfo, &standard, sizeof standard))
        return failed();
    int64_t modified = basic.LastWriteTime.QuadPart, changed = basic.ChangeTime.QuadPart;
    info->is_folder = standard.Directory;
    info->is_regular = !standard.Directory;
    info->size = standard.EndOfFile.QuadPart;
    info->modified = modified / TICKS_A_SECOND - SECONDS_BEFORE_1970;
    info->modified_nanoseconds = (int)(modified % TICKS_A_SECOND * 100);
    /* FAT does not keep the other time. */
    info->changed = (changed ? changed : modified) / TICKS_A_SECOND - SECONDS_BEFORE_1970;
    return true;
}

bool inspect_file(const char *path, file_info *info) {
    FREED wchar_t *wide = system_path(path);
    *info = (file_info){0};
    if (is_device_path(wide)) { /* to open a pipe would use up its one connection */
        info->is_pipe = _wcsnicmp(wide + 4, L"pipe\\", 5) == 0;
        return true;
    }
    HANDLE file = open_to_ask(wide);
    if (file == INVALID_HANDLE_VALUE)
        return failed();
    bool is_known = inspect_handle(file, info);
    CloseHandle(file);
    return is_known;
}

bool inspect_stream(FILE *stream, file_info *info) {
    return inspect_handle(handle_of(stream), info);
}

bool file_exists(const char *path) {
    return inspect_file(path, &(file_info){0});
}

/* Junctions are links too. OneDrive's folders are reparse points of another kind. */
bool is_link(const char *path) {
    FREED wchar_t *wide = system_path(path);
    HANDLE file = open_handle(wide, FILE_READ_ATTRIBUTES, OPEN_EXISTING,
                              FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT);
    if (file == INVALID_HANDLE_VALUE)
        return false;
    FILE_ATTRIBUTE_TAG_INFO tag = {0};
    GetFileInformationByHandleEx(file, FileAttributeTagInfo, &tag, sizeof tag);
    CloseHandle(file);
    return (tag.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
           IsReparseTagNameSurrogate(tag.ReparseTag);
}

static bool may_open(const wchar_t *path, DWORD access) {
    HANDLE file = open_handle(path, access, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    return file != INVALID_HANDLE_VALUE ? CloseHandle(file) : failed();
}

bool is_readable(const char *path) {
    FREED wchar_t *wide = system_path(path);
    return is_device_path(wide) || may_open(wide, GENERIC_READ);
}

bool is_read_only(const char *path) {
    FREED wchar_t *wide = system_path(path);
    DWORD attributes = wide ? GetFileAttributesW(wide) : INVALID_FILE_ATTRIBUTES;
    if (attributes == INVALID_FILE_ATTRIBUTES)
        return false;
    return (attributes & FILE_ATTRIBUTE_READONLY) ||
           (!may_open(wide, FILE_WRITE_DATA) && errno == EACCES);
}

/* Some shares give every file the same number, and a NAS may repeat one on each of its disks. */
static bool read_number(HANDLE file, char *text, size_t room) {
    BY_HANDLE_FILE_INFORMATION info;
    if (!GetFileInformationByHandle(file, &info))
        return false;
    uint64_t number = (uint64_t)info.nFileIndexHigh << 32 | info.nFileIndexLow;
    snprintf(text, room, "%lx:%llx:%lx", info.dwVolumeSerialNumber, (unsigned long long)number,
             info.ftCreationTime.dwLowDateTime);
    return number != 0 && number != UINT64_MAX;
}

static bool read_number_at(const char *path, char *text, size_t room) {
    FREED wchar_t *wide = system_path(path);
    HANDLE file = is_device_path(wide) ? INVALID_HANDLE_VALUE : open_to_ask(wide);
    if (file == INVALID_HANDLE_VALUE)
        return false;
    bool has_number = read_number(file, text, room);
    CloseHandle(file);
    return has_number;
}

char *file_identity(const char *path) {
    char number[48];
    return read_number_at(path, number, sizeof number) ? strdup(number) : real_path(path);
}

bool is_still_at(FILE *stream, const char *path) {
    char opened[48], named[48];
    if (!read_number(handle_of(stream), opened, sizeof opened))
        return file_exists(path);
    /* Without the time, which a share may report anew after each write. */
    return read_number_at(path, named, sizeof named) &&
           strncmp(opened, named, strrchr(opened, ':') + 1 - opened) == 0;
}

bool names_open_stream(const char *path) {
    return _stricmp(path, "con") == 0 || _stricmp(path, "conout$") == 0;
}

static FILE *stream_of(HANDLE file, int flags, const char *mode) {
    int descriptor = _open_osfhandle((intptr_t)file, flags | _O_BINARY | _O_NOINHERIT);
    FILE *stream = descriptor >= 0 ? _fdopen(descriptor, mode) : NULL;
    if (descriptor < 0)
        CloseHandle(file);
    else if (!stream)
        _close(descriptor);
    return stream;
}

FILE *open_file(const char *path, open_purpose purpose) {
    static const struct {
        DWORD access, disposition;
        int flags;
        const char *mode;
    } WAYS[] = {
        [TO_READ] = {GENERIC_READ, OPEN_EXISTING, _O_RDONLY, "rb"},
        [TO_WRITE] = {GENERIC_WRITE, CREATE_ALWAYS, 0, "wb"},
        [TO_CREATE] = {GENERIC_WRITE, CREATE_NEW, 0, "wb"},
        [TO_APPEND] = {GENERIC_WRITE, OPEN_ALWAYS, _O_APPEND, "ab"},
        [TO_READ_AND_APPEND] = {GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS, _O_APPEND, "a+b"}};
    FREED wchar_t *wide = system_path(path);
    DWORD disposition = is_device_path(wide) ? OPEN_EXISTING : WAYS[purpose].disposition;
    HANDLE file = open_handle(wide, WAYS[purpose].access, disposition, FILE_ATTRIBUTE_NORMAL);
    if (file != INVALID_HANDLE_VALUE)
        return stream_of(file, WAYS[purpose].flags, WAYS[purpose].mode);
    if (purpose == TO_READ)
        failed();
    else
        failed_to_make();
    file_info info;
    if (errno == EACCES && inspect_file(path, &info) && info.is_folder)
        errno = EISDIR;
    return NULL;
}

/* Here a pipe that nobody writes to is not there at all. */
FILE *open_without_hanging(const char *path, int patience_ms) {
    (void)patience_ms;
    return open_file(path, TO_READ);
}

/* This moves the file's position, so it keeps writers out. Each of their writes seeks the end. */
size_t read_at(FILE *stream, void *bytes, size_t size, int64_t offset) {
    OVERLAPPED place = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    DWORD count = 0;
    _lock_file(stream);
    if (size > MAXDWORD || !ReadFile(handle_of(stream), bytes, (DWORD)size, &count, &place))
        count = 0;
    _unlock_file(stream);
    return count;
}

bool truncate_stream(FILE *stream, int64_t size) {
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = size};
    return SetFileInformationByHandle(handle_of(stream), FileEndOfFileInfo, &end, sizeof end) ||
           failed();
}

bool sync_stream(FILE *stream) {
    return FlushFileBuffers(handle_of(stream)) || failed();
}

/* Its access list, that is. */
void inherit_attributes(FILE *stream, const char *path) {
    FREED wchar_t *wide = system_path(path);
    DWORD size = 0;
    if (wide)
        GetFileSecurityW(wide, DACL_SECURITY_INFORMATION, NULL, 0, &size);
    FREED void *security = size > 0 ? malloc(size) : NULL;
    if (!security || !GetFileSecurityW(wide, DACL_SECURITY_INFORMATION, security, size, &size))
        return;
    HANDLE file = ReOpenFile(handle_of(stream), WRITE_DAC,
                             FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, 0);
    if (file == INVALID_HANDLE_VALUE)
        return;
    SetKernelObjectSecurity(file, DACL_SECURITY_INFORMATION, security);
    CloseHandle(file);
}

const void *map_file(FILE *stream, size_t size) {
    HANDLE mapping = CreateFileMappingW(handle_of(stream), NULL, PAGE_READONLY, 0, 0, NULL);
    const void *bytes = mapping ? MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, size) : NULL;
    if (!bytes)
        failed();
    if (mapping)
        CloseHandle(mapping);
    return bytes;
}

/* Windows has none for a file. */
void prefer_huge_pages(const void *bytes, size_t size) {
    (void)bytes, (void)size;
}

void unmap_file(const void *bytes, size_t size) {
    (void)size;
    UnmapViewOfFile(bytes);
}

/* Nobody else could even read locked bytes, so the one that is locked lies far past the end. */
lock_outcome try_lock(FILE *stream) {
    OVERLAPPED place = {.OffsetHigh = 1 << 30};
    if (LockFileEx(handle_of(stream), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0,
                   &place))
        return LOCK_TAKEN;
    failed();
    return errno == EBUSY ? LOCK_BUSY : LOCK_UNAVAILABLE;
}

/* A folder has no bytes to lock. It gets a file that is shared with nobody, and goes when closed.
 */
lock_outcome try_lock_folder(const char *path, FILE **holder) {
    FREED char *name = concatenate(path, "/", ".caption.lock");
    FREED wchar_t *wide = name ? system_path(name) : NULL;
    HANDLE file = INVALID_HANDLE_VALUE;
    if (wide)
        file = CreateFileW(wide, GENERIC_READ | DELETE, 0, NULL, OPEN_ALWAYS,
                           FILE_ATTRIBUTE_HIDDEN | FILE_FLAG_DELETE_ON_CLOSE, NULL);
    *holder = NULL;
    if (file == INVALID_HANDLE_VALUE)
        return GetLastError() == ERROR_SHARING_VIOLATION ? LOCK_BUSY : LOCK_UNAVAILABLE;
    *holder = stream_of(file, _O_RDONLY, "rb");
    return *holder ? LOCK_TAKEN : LOCK_UNAVAILABLE;
}
