/* A model's words, and its rules for what makes a sentence. */
#ifndef LANGUAGE_H
#define LANGUAGE_H

#include "model/reader.h"

enum {
    NOT_A_WORD = 1,    /* never chosen by the search */
    FUNCTION_WORD = 2, /* may repeat, and is no keyword */
    DANGLING = 4,      /* cannot be a sentence's last word */
    PIECE = 8,         /* continues a word; its text lacks the vocabulary's "##" */
    JOINER = 16,       /* a hyphen or apostrophe among pieces */
    COMMA = 32,        /* goes into the sentence, but into no word */
    NAME = 64,         /* a name from the memory, of one word or several */
    NO_ARTICLE = 128,  /* a name that cannot follow "a": a plural, or one with no plural */
};

enum { LONGEST_WORD = 100 };

typedef struct {
    int size;
    const char **words;
    uint8_t *traits;
    bool has_pieces, allows_loops, bans_echoes;
    uint8_t *repeatable; /* if there is such a list, other content words are said once */
    int start, end, unknown;
    int first_name; /* with a memory, the first of the tokens that stand for its slots */
    const struct retrieval *names; /* what they stand for, in one photo's copy of the language */
    int min_words, max_words;
    float length_power; /* a caption's log probability is divided by its length to this power */
} language;

bool language_read(language *language, model_reader *reader, const char *key, arena *arena);
/* The token of a lower-case word, or the unknown one. */
int language_find(const language *language, const char *word);

/* More than one only for a name. */
int words_in_token(const language *language, int token);

#endif
