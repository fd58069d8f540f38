#ifndef SHA256_H
#define SHA256_H

#include "base/base.h"

#include <stdio.h>

enum { SHA256_DIGITS = 64 };

/* Loads OpenSSL, so that its absence shows before a long download. */
bool sha256_load(caption_error *error);
/* Of the whole stream, in lower-case hexadecimal with a NUL after it. */
bool sha256_of(FILE *stream, char digits[SHA256_DIGITS + 1], caption_error *error);

#endif
