/* Google Takeout keeps what a person wrote of a photo in a JSON file beside it. */
#ifndef TAKEOUT_H
#define TAKEOUT_H

#include "report/neighbours.h"

/* NULL where there is none. The caller frees it. */
char *takeout_description(listings *listings, const char *photo);

#endif
