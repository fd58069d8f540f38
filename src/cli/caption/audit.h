/* --check: scores the captions that photos already have, and lists the worst first. */
#ifndef AUDIT_H
#define AUDIT_H

#include "cli/caption/inputs.h"

/* Returns the exit status. */
int audit(const arguments *arguments, const inputs *inputs, const caption_model *model);

#endif
