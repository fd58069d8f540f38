/* Shared libraries that are loaded while the program runs. */
#ifndef DYNAMIC_H
#define DYNAMIC_H

/* Such as "heif" and "1". A copy that is bundled with this code comes before the system's. NULL on
 * failure, with its cause in dynamic_error. A library is never unloaded. */
void *dynamic_open(const char *name, const char *version);
/* Of the library, or of one that it needs. */
void *dynamic_symbol(void *library, const char *name);
const char *dynamic_error(void);

#endif
