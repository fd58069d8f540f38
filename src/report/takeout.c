#include "report/takeout.h"

#include "report/files.h"
#include "report/paths.h"
#include "report/record.h"

#include <string.h>

enum { LONGEST_NAME = 46, LARGEST_FILE = 1 << 20 };

static const char EDITED[] = "-edited";

/* In bytes. Takeout counts characters. */
static int clipped_length(const char *name) {
    int length = 0;
    for (int characters = 0; name[length]; length++) {
        characters += (name[length] & 0xc0) != 0x80;
        if (characters > LONGEST_NAME)
            break;
    }
    return length;
}

static char *description_in(listings *listings, const char *photo, const char *name,
                            const char *number) {
    SCOPED char *clipped = format("%.*s%s.json", clipped_length(name), name, number);
    SCOPED char *wanted = path_beside(photo, clipped);
    neighbours found = spellings_of(listings, wanted);
    if (found.count == 0)
        return NULL;
    SCOPED char *path = path_beside(photo, found.names[0]);
    SCOPED char *text = read_start(path, LARGEST_FILE);
    cJSON *json = text ? cJSON_Parse(text) : NULL;
    const char *description = json_text(json, "description");
    bool is_written = json_text(json, "title") && description && *description;
    char *copy = is_written ? format("%s", description) : NULL;
    cJSON_Delete(json);
    return copy;
}

/* The file's name has changed over the years, and at times lacks the photo's extension. */
static char *description_for(listings *listings, const char *photo, const char *stem,
                             const char *number) {
    const char *const extensions[] = {path_extension(photo), ""};
    const char *const suffixes[] = {".supplemental-metadata", ""};
    for (int i = 0; i < COUNT_OF(extensions); i++)
        for (int j = 0; j < COUNT_OF(suffixes); j++) {
            SCOPED char *name = format("%s%s%s", stem, extensions[i], suffixes[j]);
            char *description = description_in(listings, photo, name, number);
            if (description)
                return description;
        }
    return NULL;
}

/* "a(1).jpg" has "a.jpg(1).json", and "a-edited.jpg" shares the file of "a.jpg". */
char *takeout_description(listings *listings, const char *photo) {
    SCOPED char *stem = path_stem(path_name(photo));
    char *description = description_for(listings, photo, stem, "");
    if (description)
        return description;
    size_t length = strlen(stem);
    const char *bracket = strrchr(stem, '(');
    bool has_number = bracket && strcmp(bracket + 1 + strspn(bracket + 1, "0123456789"), ")") == 0;
    const char *number = has_number ? bracket : stem + length;
    size_t kept = number - stem;
    if (kept > strlen(EDITED) && strncmp(number - strlen(EDITED), EDITED, strlen(EDITED)) == 0)
        kept -= strlen(EDITED);
    SCOPED char *original = format("%.*s", (int)kept, stem);
    return kept < length ? description_for(listings, photo, original, number) : NULL;
}
