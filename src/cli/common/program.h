/* What every program shares: starting up, exit statuses, and messages. */
#ifndef PROGRAM_H
#define PROGRAM_H

#include "report/text.h"

enum { EXIT_SOME_FAILED = 1, EXIT_BAD_USAGE = 2 };

/* `quit` ends the program with a status, when there is no memory for even a short text. The
 * arguments are main's, and become UTF-8. */
void start_program(const char *name, void (*quit)(int status), int *argc, char ***argv);

extern const char *program_name;
/* "PROGRAM: SUBJECT: MESSAGE" on one line of stderr, and false. `subject` may be NULL. */
PRINTF_LIKE(2) bool complain(const char *subject, const char *pattern, ...);

/* For a terminal's stderr. `rate` is in photos a second. */
void draw_progress_line(size_t done, size_t total, double rate);
void clear_progress_line(void);

#endif
