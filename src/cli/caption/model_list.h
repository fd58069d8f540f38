#ifndef MODEL_LIST_H
#define MODEL_LIST_H

#include <stdbool.h>

/* Prints the installed models, and returns an exit status. */
int list_models(bool as_json);

#endif
