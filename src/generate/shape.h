/* The texts that a JSON schema allows, as a tree. Every shape allows at least one text. */
#ifndef SHAPE_H
#define SHAPE_H

#include "base/base.h"

enum { DEEPEST_SHAPE = 32, MOST_ALTERNATIVES = 64 };

typedef enum {
    SHAPE_LITERAL,  /* one of `texts` */
    SHAPE_STRING,   /* of `least` to `most` characters, between quotation marks */
    SHAPE_NUMBER,   /* a multiple of `step` from `least` to `most`, all in its last decimal place */
    SHAPE_SEQUENCE, /* all of `parts`, in order */
    SHAPE_CHOICE,   /* one of `parts` */
    SHAPE_LIST,     /* `least` to `most` of its one part, between brackets */
} shape_kind;

typedef struct shape {
    shape_kind kind;
    int count;                  /* of its texts or parts */
    const char **texts;         /* sorted, and all different */
    const struct shape **parts; /* none is NULL */
    int64_t least, most, step;
    int decimals;
    bool is_distinct; /* a list of strings, of which no two are the same */
    int question;     /* from 1, the schema's question that settles it beforehand; or 0 */
} shape;

/* Also drops those that come twice. */
void shape_sort_texts(shape *literal);

#endif
