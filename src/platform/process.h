/* The process's streams, signals and clock. Only programs change the first two. */
#ifndef PROCESS_H
#define PROCESS_H

/* Makes closed streams and the limit on file size fail as any other write does. */
void prepare_process(void);

/* Only once: a second Ctrl-C ends the program at once. */
void catch_interruptions(void);
/* The signal that was caught, or 0. */
int caught_interruption(void);

/* On a clock that never goes back. */
double seconds_now(void);
void pause_for(int milliseconds);

/* For a server: call the first before any thread starts. After the second, another signal kills. */
void hold_interruptions(void);
void wait_for_interruption(void);

#endif
