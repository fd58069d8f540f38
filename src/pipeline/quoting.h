/* What a language model's description may quote, and what it is given to quote. */
#ifndef PIPELINE_QUOTING_H
#define PIPELINE_QUOTING_H

#include "check/quotes.h"
#include "pipeline/picture.h"

/* Whether a quick model that checks captions saw no text. A quotation that is then added is of a
 * watermark or a bib, or invented. */
bool shows_no_text(const picture *picture);
/* Whether the picture's kind and title make the whole caption, as in `A chart titled "Sales".` */
bool is_told_by_title(const picture *picture);
/* Leaves the draft only those quotations that have evidence, and the first of them in `first`. */
void drop_invented_quotations(picture *picture, caption_result *draft, quoted_words *first);
/* Puts `first` back if it has been cut since, or else adds the picture's headline. Returns
 * whether the draft now quotes the picture. */
bool quote_picture(picture *picture, caption_result *draft, quoted_words first);

#endif
