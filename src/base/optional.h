/* Libraries that are loaded on first need, so that they add nothing to every start. */
#ifndef OPTIONAL_H
#define OPTIONAL_H

#include "base/base.h"

/* A library's functions are listed once, in a macro that is given each of these two in turn. */
#define OPTIONAL_POINTER(name) __typeof__(name) *(name);
#define OPTIONAL_NAME(name) #name,

typedef struct {
    const char *name, *version; /* as in libNAME.so.VERSION */
    const char *purpose;
    const char *const *names; /* ends with NULL */
    void *pointers;           /* a structure with a function pointer for each name */
    void (*set_up)(void);     /* runs once after loading; may be NULL */
    bool loaded;
} optional_library;

bool optional_load(optional_library *library, caption_error *error);

#endif
