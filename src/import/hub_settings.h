/* What Hugging Face's own client reads from the environment, and where it keeps things. */
#ifndef HUB_SETTINGS_H
#define HUB_SETTINGS_H

#include "import/hub.h"

enum { LONGEST_SECRET = 4096 };

/* An empty variable counts as unset. */
const char *hub_setting(const char *name, const char *otherwise);
bool hub_is_switched_on(const char *name);
/* The token to send, somewhere within `text`, or NULL. */
const char *hub_token(char text[LONGEST_SECRET]);
/* The client's own copy, if it has one of the right size. Its bytes are yet to be checked. */
FILE *hub_open_cached(const hub_file *file);

#endif
