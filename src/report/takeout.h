/* Google Takeout keeps what a person wrote of a photo in a JSON file beside it. */
#ifndef TAKEOUT_H
#define TAKEOUT_H

#include "report/neighbours.h"

/* The description is NULL where there is none, and the caller frees it. A message follows the
 * photo's name. */
bool takeout_description(listings *listings, const char *photo, char **description,
                         caption_error *error);

#endif
