#include "platform/streams.h"

#include <sys/select.h>
#include <unistd.h>

bool is_terminal(FILE *stream) {
    return isatty(fileno(stream));
}

void hold_stream(FILE *stream) {
    flockfile(stream);
}

void release_stream(FILE *stream) {
    funlockfile(stream);
}

/* On macOS, poll does not work for a terminal. */
bool input_is_ready(int milliseconds) {
    fd_set input;
    FD_ZERO(&input);
    FD_SET(STDIN_FILENO, &input);
    struct timeval patience = {milliseconds / 1000, milliseconds % 1000 * 1000L};
    return select(STDIN_FILENO + 1, &input, NULL, NULL, &patience) > 0;
}

ptrdiff_t take_input(void *bytes, size_t room) {
    return read(STDIN_FILENO, bytes, room);
}
