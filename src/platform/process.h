/* The process's arguments, environment, signals and clock. Only programs change any of them. */
#ifndef PROCESS_H
#define PROCESS_H

/* Makes the arguments UTF-8 and the standard streams binary, and makes closed streams and the limit
 * on file size fail as any other write does. Flush stderr after each message from then on. */
void prepare_process(int *argc, char ***argv);

/* As getenv and setenv, in UTF-8. */
const char *environment(const char *name);
void set_environment(const char *name, const char *value);

/* Only once: a second Ctrl-C ends the program at once. */
void catch_interruptions(void);
/* The signal that was caught, or 0. */
int caught_interruption(void);
/* If one was caught, ends the program as it would have, so that a shell's loop stops too. */
void yield_to_interruption(void);

/* On a clock that never goes back. */
double seconds_now(void);
void pause_for(int milliseconds);

/* For a server: call the first before any thread starts. After the second, another signal kills. */
void hold_interruptions(void);
void wait_for_interruption(void);

#endif
