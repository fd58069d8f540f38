/* What the three programs share: starting up, and reading flags from a table. */
#ifndef FLAGS_H
#define FLAGS_H

#include "report/text.h"

enum { EXIT_SOME_FAILED = 1, EXIT_BAD_USAGE = 2 };

#define REFUSE(...) (complain(NULL, __VA_ARGS__), exit(EXIT_BAD_USAGE))

/* Where a flag's value goes: exactly one of the pointers is set. */
typedef struct {
    const char *name;
    char letter;
    bool may_be_empty;
    bool *on;
    const char **text;
    char **list;
    int *number, low, high;
} flag;

void start_program(const char *name);
/* Returns the index of the first word that is no flag. Exits after --help, --version or bad usage.
 */
int read_flags(int count, char **words, const flag *flags, int flag_count, const char *usage);

#endif
