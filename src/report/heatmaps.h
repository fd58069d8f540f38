#ifndef HEATMAPS_H
#define HEATMAPS_H

#include "caption.h"

/* Written last, so it shows that a folder is complete. */
#define CONTACT_SHEET "sheet.png"

/* The file of the word at `index`, from 0. The caller frees it. */
char *heatmap_name(int index, const char *word);
/* One overlay for each word, `length` pixels long, and a contact sheet of them all. */
bool write_heatmaps(const char *folder, const caption_image *photo,
                    const caption_sentence *sentence, int length);

#endif
