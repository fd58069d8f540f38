#include "platform/dynamic.h"

#include "platform/process.h"
#include "platform/system.h"
#include "platform/windows/installed.h"
#include "platform/windows/wide.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    const char *name, *version;
    HMODULE library;
} wanted;

static _Thread_local DWORD last_failure;

/* What it needs in turn is looked for beside it. */
static HMODULE load(const char *path) {
    FREED wchar_t *wide = module_path(path);
    if (!wide || GetFileAttributesW(wide) == INVALID_FILE_ATTRIBUTES)
        return NULL;
    DWORD mode;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
    HMODULE library = LoadLibraryExW(wide, NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
    if (!library)
        last_failure = GetLastError();
    SetThreadErrorMode(mode, NULL);
    return library;
}

/* Each maker of libraries names them differently. LibRaw's structures change with every version, so
 * a copy of it that is not ours must have the version in its name. */
static bool load_from(const char *folder, bool is_own, void *data) {
    static const char *const PATTERNS[] = {"%s/" LIBRARY_FILE("%s", "%s"), "%s/lib%s-%s-x64.dll",
                                           "%s/lib%s.dll", "%s/%s.dll"};
    wanted *self = data;
    size_t count = is_own || strcmp(self->name, "raw_r") != 0 ? ARRAYSIZE(PATTERNS) : 1;
    for (size_t i = 0; i < count && !self->library; i++) {
        char path[LONGEST_PATH + 100];
        snprintf(path, sizeof path, PATTERNS[i], folder, self->name, self->version);
        self->library = load(path);
    }
    return self->library != NULL;
}

void *dynamic_open(const char *name, const char *version) {
    wanted self = {name, version, NULL};
    last_failure = ERROR_SUCCESS;
    if (search_installed(load_from, &self) || strcmp(name, "tesseract") != 0)
        return self.library;
    /* Its installer does not add to the PATH. */
    const char *programs = environment("ProgramFiles");
    FREED char *folder = programs ? concatenate(programs, "/", "Tesseract-OCR") : NULL;
    if (folder)
        load_from(folder, false, &self);
    return self.library;
}

/* GetProcAddress, unlike dlsym, does not look in the libraries that this one imports. */
void *dynamic_symbol(void *library, const char *name) {
    const char *base = library;
    const IMAGE_NT_HEADERS *headers =
        (const void *)(base + ((IMAGE_DOS_HEADER *)library)->e_lfanew);
    DWORD table =
        headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    const IMAGE_IMPORT_DESCRIPTOR *import = (const void *)(base + table);
    FARPROC function = GetProcAddress(library, name);
    for (; !function && table && import->Name; import++) {
        HMODULE needed = GetModuleHandleA(base + import->Name);
        function = needed ? GetProcAddress(needed, name) : NULL;
    }
    return (void *)function;
}

const char *dynamic_error(void) {
    if (last_failure == ERROR_SUCCESS)
        return "it is not beside caption or on the PATH";
    if (last_failure == ERROR_MOD_NOT_FOUND)
        return "a library that it needs is missing";
    if (last_failure == ERROR_BAD_EXE_FORMAT)
        return "the one found is not for 64-bit Windows";
    return system_message(last_failure);
}
