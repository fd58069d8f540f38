/* One picture to share: the photo, with each thing that the caption names in a colour of its own,
 * and the caption below in those colours. */
#ifndef OVERVIEW_H
#define OVERVIEW_H

#include "report/sink.h"

#define OVERVIEW "overview.png"

/* The photo is drawn at its own size. */
bool write_overview(sink *sink, const caption_image *photo, const caption_sentence *sentence,
                    caption_error *error);

#endif
