#include "score/pointing.h"

#include "platform/embed.h"

#include <string.h>
#include <strings.h>

/* Lines of "label: word word ...". */
EMBED(synonyms, "score/synonyms.txt");

/* The name itself, or a regular plural. */
static bool is_form_of(const char *word, const char *name, size_t length) {
    if (length == 0 || strncasecmp(word, name, length) != 0)
        return false;
    word += length;
    return !*word || strcmp(word, "s") == 0 || strcmp(word, "es") == 0;
}

static bool names(const char *word, const char *label) {
    const char *space = strrchr(label, ' '), *last = space ? space + 1 : label;
    if (is_form_of(word, last, strlen(last)))
        return true;
    size_t length = strlen(label);
    for (const char *line = synonyms; *line; line += strcspn(line, "\n") + 1) {
        if (strncmp(line, label, length) != 0 || line[length] != ':')
            continue;
        for (const char *at = line + length + 1; *at == ' '; at += 1 + strcspn(at + 1, " \n"))
            if (is_form_of(word, at + 1, strcspn(at + 1, " \n")))
                return true;
    }
    return false;
}

static bool holds(const box *box, double x, double y) {
    return box->left <= x && x <= box->right && box->top <= y && y <= box->bottom;
}

void count_pointing(pointing *counts, const char *word, double x, double y, const box *boxes,
                    int box_count) {
    bool named = false, focus_hit = false, centre_hit = false;
    for (const box *box = boxes; box < boxes + box_count; box++) {
        if (!names(word, box->label))
            continue;
        named = true;
        focus_hit |= holds(box, x, y);
        centre_hit |= holds(box, 0.5, 0.5);
    }
    counts->named += named;
    counts->focus_hits += focus_hit;
    counts->centre_hits += centre_hit;
}
