#include "report/hugging_face.h"

#include "report/paths.h"

#include <string.h>

bool names_a_split(const char *name) {
    static const char *const SPLITS[] = {"train", "training", "validation", "valid", "dev",
                                         "val",   "test",     "testing",    "eval",  "evaluation"};
    static const char SEPARATORS[] = "/-._ 0123456789";
    for (int i = 0; i < COUNT_OF(SPLITS); i++)
        for (const char *at = name; (at = strstr(at, SPLITS[i])); at++) {
            char next = at[strlen(SPLITS[i])];
            if ((at == name || strchr(SEPARATORS, at[-1])) && next && strchr(SEPARATORS, next))
                return true;
        }
    return false;
}

bool imagefolder_can_open(const char *name) {
    return !has_raw_extension(name) &&
           !extension_is_among(path_extension(name), " .svg .jxl .psb ");
}
