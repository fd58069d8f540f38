/* When a picture was taken, by the clock of its camera. A date is a number with the digits of
 * YYYYMMDDhhmmss, and 0 if it is unknown. */
#ifndef TAKEN_H
#define TAKEN_H

#include <stdint.h>
#include <time.h>

/* From a photo's Exif block, or else from its XMP. */
int64_t date_taken(const char *path);
/* Reads a year and as many of the later parts as there are, in Exif's form or ISO 8601's. `end`,
 * unless it is NULL, gets where they stop. */
int64_t read_date(const char *text, const char **end);
/* In this computer's time zone. */
int64_t date_at(time_t time);

#endif
