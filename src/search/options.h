#ifndef OPTIONS_H
#define OPTIONS_H

#include "decoder/decoder.h"
#include "text/language.h"

enum { MOST_TOKENS = DECODER_STEPS - 1 };

/* Words that a caption must start with. One outside the vocabulary keeps its own spelling. */
typedef struct {
    int count, word_count;
    int tokens[MOST_TOKENS];
    const char *words[MOST_TOKENS]; /* at each word's first token, and NULL at its others */
    const char *text;
    bool is_whole_sentence;
} given_words;

typedef struct banned_word {
    const char *text;
    const struct banned_word *next;
} banned_word;

enum { MOST_STOPS = 16, LONGEST_STOP = 256 };

/* One message of a conversation. */
typedef struct turn {
    caption_role role;
    const char *text;
    const caption_image *const *images;
    int image_count;
    struct turn *next;
} turn;

/* What a caller who talks with a language model adds to the question. */
typedef struct {
    const char *context; /* what the caller knows, or a system prompt */
    turn *first_turn, *last_turn;
    int turn_count, image_count;
    size_t text_bytes;
    const caption_image *last_image;
    const struct json_schema *schema;
    const char *stops[MOST_STOPS];
    int stop_count, max_tokens;
} talk;

typedef enum { EFFORT_LOW, EFFORT_NORMAL, EFFORT_HIGH } effort;

struct caption_options {
    const language *language;
    grid_shape grid;
    int input_side; /* the model's */
    int quick_side; /* that of the quick model in "auto" */
    effort effort;
    int beam;
    int asked_beam, top;      /* as the caller set them, or 0; `beam` follows from the two */
    int min_words, max_words; /* 0 for the model's own */
    int tiles;                /* for a language model */
    given_words given;
    bool *banned; /* [vocabulary], or NULL */
    const banned_word *banned_words;
    float *cell_bias;          /* [cells], or NULL */
    float region[4];           /* that it stands for */
    const given_words *source; /* in a translation, the words that the cells stand for */
    bool keeps_grid, skips_match;
    bool reads;                 /* whether the result is to have the picture's print */
    const char *read_languages; /* as in "eng+deu", or NULL for English */

    /* What only a language model can do. */
    bool is_for_language_model, may_hand_on; /* its model is one, or can hand on to one */
    caption_style style;
    const char *question;
    talk talk;
    caption_text_listener *listener;
    void *listener_data;
    arena arena;
};

caption_options default_options(const language *language, grid_shape grid);
/* Into fresh options of another model, which borrow from the first. */
caption_status options_copy(caption_options *options, const caption_options *from,
                            caption_error *error);
/* Widens the beam, unless that was set, to hold this many captions. */
caption_status options_set_top(caption_options *options, int top, caption_error *error);
/* `what` completes "this model cannot". */
caption_status require_language_model(const caption_options *options, const char *what,
                                      caption_error *error);
/* Checks a caller's text, and replaces it with a copy that lasts as long as the options. */
caption_status options_keep_text(caption_options *options, const char **text, caption_error *error);
bool options_choose_beam(const caption_options *options);
/* Whether they ask for more than a short caption of the photo as a whole view. */
bool options_need_prose(const caption_options *options);
/* So many of a text's first words may not be cut. */
int options_fixed_words(const caption_options *options);
int options_min_words(const caption_options *options);
int options_max_words(const caption_options *options);

#endif
