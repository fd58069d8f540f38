#include "report/untranslated.h"

#include "report/text.h"

char *untranslated_warning(const caption_sentence *translation) {
    char *warning = NULL;
    for (int i = 0; i < translation->word_count; i++) {
        const caption_word *word = caption_sentence_word(translation, i);
        if (!word->is_unknown)
            continue;
        SCOPED char *so_far = warning;
        if (!so_far) {
            warning = format("left untranslated: %s", word->text);
            continue;
        }
        bool is_adjacent = caption_sentence_word(translation, i - 1)->is_unknown;
        warning = format("%s%s %s", so_far, is_adjacent ? "" : ",", word->text);
    }
    return warning;
}
