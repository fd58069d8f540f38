/* The tokens that a language model expects around messages and pictures, as its file gives them. */
#ifndef TEMPLATE_H
#define TEMPLATE_H

#include "text/bpe.h"

enum { LONGEST_TEMPLATE_PART = 256 };

typedef struct {
    int count;
    int tokens[LONGEST_TEMPLATE_PART];
} template_part;

typedef struct {
    template_part start, before_message, after_message, before_reply, after_reply;
    template_part before_tile, between_tile_rows, after_tiles, before_picture, after_picture;
    /* A tile's name is the token first_tile + row * tile_names_a_row + column. */
    int first_tile, tile_names_a_row;
} chat_template;

/* Usable unless the reader has failed. */
void template_read(chat_template *template, model_reader *reader, const bpe *tokenizer);

#endif
