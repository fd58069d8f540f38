/* Answers a question on each line of its input, with 0 or 1: a letter, a text, a tab and a text. */
#include "base/strings.h"
#include "image/metadata.h"
#include "platform/process.h"

#include <stdio.h>

static bool answer(char question, const char *text, const char *other) {
    switch (question) {
    case 'b':
        return is_boilerplate(text);
    case 'p':
        return matches_pattern(text, other);
    case 'c':
        return holds_in_any_case(text, other);
    default:
        return holds_text(text, strlen(text), other);
    }
}

int main(int argc, char **argv) {
    prepare_process(&argc, &argv);
    for (char line[1000]; fgets(line, sizeof line, stdin);) {
        line[strcspn(line, "\n")] = '\0';
        char *tab = strchr(line, '\t');
        if (!tab)
            return 1;
        *tab = '\0';
        putchar('0' + answer(*line, line + 1, tab + 1));
    }
    return 0;
}
