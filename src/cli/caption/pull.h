#ifndef PULL_H
#define PULL_H

#include <stdbool.h>

/* Shows progress on stderr, and returns an exit status. `folder` may be NULL. */
int pull_model(const char *name, const char *folder, bool quiet);

#endif
