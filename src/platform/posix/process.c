#include "platform/process.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static atomic_int caught_signal;

void prepare_process(int *argc, char ***argv) {
    (void)argc, (void)argv;
    /* Or the first files that we open would take their numbers, and get our messages. Each is
     * opened the wrong way round, so that using it still fails. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    signal(SIGXFSZ, SIG_IGN);
    setvbuf(stderr, NULL, _IOLBF, 0);
}

const char *environment(const char *name) {
    return getenv(name);
}

void set_environment(const char *name, const char *value) {
    setenv(name, value, 1);
}

static void catch_signal(int number) {
    caught_signal = number;
}

void catch_interruptions(void) {
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = catch_signal, .sa_flags = SA_RESETHAND}, earlier;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (sigaction(numbers[i], NULL, &earlier) == 0 && earlier.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
}

int caught_interruption(void) {
    return caught_signal;
}

void yield_to_interruption(void) {
    if (caught_signal)
        raise(caught_signal);
}

double seconds_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void pause_for(int milliseconds) {
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

static sigset_t interruptions(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    return set;
}

void hold_interruptions(void) {
    sigset_t set = interruptions();
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    signal(SIGPIPE, SIG_IGN);
}

void wait_for_interruption(void) {
    sigset_t set = interruptions();
    int number;
    sigwait(&set, &number);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}
