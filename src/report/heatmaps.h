#ifndef HEATMAPS_H
#define HEATMAPS_H

#include "report/sink.h"

/* Written last, so it shows that a folder is complete. */
#define CONTACT_SHEET "sheet.png"
#define PRINT_MAP "text.png"

/* The file of the word at `index`, from 0. The caller frees it. */
char *heatmap_name(int index, const char *word);
bool is_heatmap_name(const char *name);
/* One overlay for each word and an overview, `length` pixels long, and a contact sheet. */
bool write_heatmaps(sink *sink, const caption_image *photo, const caption_sentence *sentence,
                    int length, caption_error *error);
/* One overlay with the box of every recognised word, the brighter the surer. */
bool write_print_map(sink *sink, const caption_image *photo, const caption_reading *print,
                     int length, caption_error *error);
/* The overlay of a sentence's first word alone. */
bool write_word_map(sink *sink, const char *name, const caption_image *photo,
                    const caption_sentence *sentence, int length, caption_error *error);

#endif
