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

/* The text of a file that looks like Takeout's, or NULL. */
static char *file_named(listings *listings, const char *photo, const char *name,
                        const char *number) {
    SCOPED char *clipped = format("%.*s%s.json", clipped_length(name), name, number);
    SCOPED char *wanted = path_beside(photo, clipped);
    neighbours found = spellings_of(listings, wanted);
    if (found.count == 0)
        return NULL;
    SCOPED char *path = path_beside(photo, found.names[0]);
    if (!listings_admit(listings, path, NULL))
        return NULL;
    SCOPED char *text = read_start(path, LARGEST_FILE);
    bool is_takeouts = text && strstr(text, "\"title\"") && strstr(text, "\"description\"");
    return is_takeouts ? format("%s", text) : NULL;
}

/* The file's name has changed over the years, and at times lacks the photo's extension. */
static char *file_for(listings *listings, const char *photo, const char *stem, const char *number) {
    const char *const extensions[] = {path_extension(photo), ""};
    const char *const suffixes[] = {".supplemental-metadata", ""};
    for (int i = 0; i < COUNT_OF(extensions); i++)
        for (int j = 0; j < COUNT_OF(suffixes); j++) {
            SCOPED char *name = format("%s%s%s", stem, extensions[i], suffixes[j]);
            char *text = file_named(listings, photo, name, number);
            if (text)
                return text;
        }
    return NULL;
}

/* "a(1).jpg" has "a.jpg(1).json", and "a-edited.jpg" shares the file of "a.jpg". */
static char *takeout_text(listings *listings, const char *photo) {
    SCOPED char *stem = path_stem(path_name(photo));
    char *text = file_for(listings, photo, stem, "");
    if (text)
        return text;
    size_t length = strlen(stem);
    const char *bracket = strrchr(stem, '(');
    bool has_number = bracket && strcmp(bracket + 1 + strspn(bracket + 1, "0123456789"), ")") == 0;
    const char *number = has_number ? bracket : stem + length;
    size_t kept = number - stem;
    if (kept > strlen(EDITED) && strncmp(number - strlen(EDITED), EDITED, strlen(EDITED)) == 0)
        kept -= strlen(EDITED);
    SCOPED char *original = format("%.*s", (int)kept, stem);
    return kept < length ? file_for(listings, photo, original, number) : NULL;
}

bool takeout_description(listings *listings, const char *photo, char **description,
                         caption_error *error) {
    *description = NULL;
    SCOPED char *text = takeout_text(listings, photo);
    if (!text || strlen(text) > LARGEST_FILE) /* one so large is some other program's */
        return true;
    cJSON *json = cJSON_Parse(text);
    if (!json)
        return BAD_INPUT(error, "is left alone: its Google Takeout file is not valid JSON");
    const char *written = json_text(json, "description");
    if (json_text(json, "title") && written && *written)
        *description = format("%s", written);
    cJSON_Delete(json);
    return true;
}
