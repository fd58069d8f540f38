/* Reads a program's flags from a table. */
#ifndef FLAGS_H
#define FLAGS_H

#include "cli/common/program.h"

enum { KEEP_GOING = -1 };

/* Where a flag's value goes: exactly one of the pointers is set. */
typedef struct {
    const char *name;
    char letter;
    bool may_be_empty;
    bool *on;
    const char **text;
    const char **path;
    char **list;
    int *number, low, high;
} flag;

/* KEEP_GOING, or the exit status after --help, --version or bad usage. */
int read_flags(int argc, char **argv, const flag *flags, int flag_count, const char *usage,
               int *first_operand);

#endif
