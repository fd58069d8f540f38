#include "platform/sockets.h"

#include "platform/posix/variants.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

address_kind kind_of_address(const char *text) {
    struct in_addr four;
    struct in6_addr six;
    if (inet_pton(AF_INET, text, &four) == 1)
        return ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET ? LOOPBACK_ADDRESS : OTHER_ADDRESS;
    if (inet_pton(AF_INET6, text, &six) == 1)
        return IN6_IS_ADDR_LOOPBACK(&six) ? LOOPBACK_ADDRESS : OTHER_ADDRESS;
    return NO_ADDRESS;
}

static bool open_listener(const struct addrinfo *address, listener *listener) {
    int own = open_listening_socket(address->ai_family), on = 1;
    if (own < 0)
        return false;
    setsockopt(own, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    if (bind(own, address->ai_addr, address->ai_addrlen) != 0 || listen(own, SOMAXCONN) != 0 ||
        getsockname(own, (struct sockaddr *)&bound, &size) != 0) {
        close(own);
        return false;
    }
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    listener->socket = own;
    listener->port = (int)strtol(port, NULL, 10);
    listener->is_loopback = kind_of_address(host) == LOOPBACK_ADDRESS;
    return true;
}

const char *listen_on(const char *host, int port, listener *listener) {
    char service[16];
    snprintf(service, sizeof service, "%d", port);
    struct addrinfo *addresses;
    int failure =
        getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (failure)
        return gai_strerror(failure);
    const struct addrinfo *address = addresses;
    while (address && !open_listener(address, listener))
        address = address->ai_next;
    const char *cause = address ? NULL : strerror(errno);
    freeaddrinfo(addresses);
    return cause;
}

bool peer_has_left(int socket) {
    return has_hung_up(socket, 0);
}

void hang_up(int socket) {
    shutdown(socket, SHUT_RDWR);
}

void discard_input(int socket, int most_seconds) {
    char bytes[1 << 16];
    for (time_t end = time(NULL) + most_seconds; time(NULL) <= end;) {
        if (poll(&(struct pollfd){socket, POLLIN, 0}, 1, 1000) <= 0)
            return;
        if (recv(socket, bytes, sizeof bytes, MSG_DONTWAIT) <= 0)
            return;
    }
}
