/* Where a picture matches a text, by the text tower alone. */
#ifndef LOCATE_H
#define LOCATE_H

#include "check/match.h"

/* As caption_locate. `grid` is of the matcher's own model. */
caption_result *locate_text(matcher *matcher, const caption_grid *grid, const char *text,
                            caption_error *error);

#endif
