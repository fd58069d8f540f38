#include "platform/windows/installed.h"

#include "platform/folders.h"
#include "platform/names.h"
#include "platform/process.h"

#include <stdio.h>
#include <string.h>

bool search_installed(folder_trial *serves, void *data) {
    char folder[LONGEST_PATH];
    if (own_folder(folder) && serves(folder, true, data))
        return true;
    for (const char *rest = environment("PATH"); rest && *rest;) {
        rest += strspn(rest, ";\"");
        int length = (int)strcspn(rest, ";\"");
        snprintf(folder, sizeof folder, "%.*s", length, rest);
        if (root_length(folder) > 0 && serves(folder, false, data))
            return true;
        rest += length;
    }
    return false;
}
