/* The time and memory that reading one file may take. */
#ifndef ALLOWANCE_H
#define ALLOWANCE_H

#include "base/base.h"

enum { CHECK_MILLISECONDS = 20 };

typedef struct {
    const char *format;
    double seconds, bytes; /* for a small picture */
    double file_bytes, pixels;
    double checks;
} allowance;

/* To be called every CHECK_MILLISECONDS. False once this process has taken more than it may. */
bool allowance_check(allowance *allowed, caption_error *error);

#endif
