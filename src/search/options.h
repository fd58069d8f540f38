#ifndef OPTIONS_H
#define OPTIONS_H

#include "encoder/grid.h"
#include "search/language.h"

/* Words that a caption must start with. One outside the vocabulary keeps its own spelling. */
typedef struct {
    int count;
    int tokens[CAPTION_MAX_WORDS];
    const char *words[CAPTION_MAX_WORDS];
    bool is_whole_sentence;
} given_words;

struct caption_options {
    const language *language;
    grid_shape grid;
    int beam;
    int min_words, max_words; /* 0 for the model's own */
    given_words given;
    bool *banned;     /* [vocabulary], or NULL */
    float *cell_bias; /* [cells], or NULL */
    arena arena;
};

caption_options default_options(const language *language, grid_shape grid);
int options_min_words(const caption_options *options);
int options_max_words(const caption_options *options);

#endif
