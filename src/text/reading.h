/* The print that was recognised in one picture. */
#ifndef READING_H
#define READING_H

#include "base/base.h"

typedef struct {
    caption_reading public; /* first, so that a caller's pointer is also ours */
    caption_printed_word *words;
} reading;

/* A copy that lies wholly in the arena, with its text made from its words; NULL if that fails. */
const reading *reading_copy(const reading *original, arena *arena);
/* Whether a word may be quoted on Tesseract's word alone. */
bool is_surely_read(const caption_printed_word *word);

#endif
