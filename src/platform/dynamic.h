/* Shared libraries that are loaded while the program runs. */
#ifndef DYNAMIC_H
#define DYNAMIC_H

#define LIBRARY_FILE(name, major_version) "lib" name ".so." major_version

/* NULL on failure, with its cause in dynamic_error. A library is never unloaded. */
void *dynamic_open(const char *file);
void *dynamic_symbol(void *library, const char *name);
const char *dynamic_error(void);

#endif
