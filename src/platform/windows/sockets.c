/* A socket is a handle, of which Windows uses only 32 bits, so an int holds it. */
#include "platform/sockets.h"

#include <ws2tcpip.h>

#include "platform/windows/wide.h"

#include <stdio.h>
#include <time.h>

address_kind kind_of_address(const char *text) {
    struct in_addr four;
    struct in6_addr six;
    if (inet_pton(AF_INET, text, &four) == 1)
        return four.s_net == INADDR_LOOPBACK >> 24 ? LOOPBACK_ADDRESS : OTHER_ADDRESS;
    if (inet_pton(AF_INET6, text, &six) == 1)
        return IN6_IS_ADDR_LOOPBACK(&six) ? LOOPBACK_ADDRESS : OTHER_ADDRESS;
    return NO_ADDRESS;
}

/* Returns 0, or the cause. Here SO_REUSEADDR would let two servers share a port. */
static int open_listener(const struct addrinfo *address, listener *listener) {
    SOCKET own = WSASocketW(address->ai_family, SOCK_STREAM, 0, NULL, 0,
                            WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    if (own == INVALID_SOCKET)
        return WSAGetLastError();
    ioctlsocket(own, FIONBIO, &(u_long){1});
    if (address->ai_family == AF_INET6) /* so that "::" means every address, as on Linux */
        setsockopt(own, IPPROTO_IPV6, IPV6_V6ONLY, (const char *)&(DWORD){0}, sizeof(DWORD));
    struct sockaddr_storage bound;
    int size = sizeof bound;
    if (bind(own, address->ai_addr, (int)address->ai_addrlen) != 0 || listen(own, SOMAXCONN) != 0 ||
        getsockname(own, (struct sockaddr *)&bound, &size) != 0) {
        int cause = WSAGetLastError();
        closesocket(own);
        return cause;
    }
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    listener->socket = (int)own;
    listener->port = (int)strtol(port, NULL, 10);
    listener->is_loopback = kind_of_address(host) == LOOPBACK_ADDRESS;
    return 0;
}

const char *listen_on(const char *host, int port, listener *listener) {
    char service[16];
    snprintf(service, sizeof service, "%d", port);
    struct addrinfo *addresses;
    int cause = WSAStartup(MAKEWORD(2, 2), &(WSADATA){0});
    if (!cause)
        cause =
            getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (cause)
        return system_message(cause);
    for (const struct addrinfo *address = addresses; address; address = address->ai_next) {
        cause = open_listener(address, listener);
        if (!cause)
            break;
    }
    freeaddrinfo(addresses);
    if (cause == WSAEADDRINUSE)
        return "Address already in use";
    return cause ? system_message(cause) : NULL;
}

static int events_within(int socket, int milliseconds) {
    WSAPOLLFD wanted = {socket, POLLRDNORM, 0};
    return WSAPoll(&wanted, 1, milliseconds) > 0 ? wanted.revents : 0;
}

bool peer_has_left(int socket) {
    int events = events_within(socket, 0);
    if (events & (POLLHUP | POLLERR))
        return true;
    return (events & POLLRDNORM) && recv(socket, &(char){0}, 1, MSG_PEEK) == 0;
}

/* A thread that waits on it may not wake until the peer answers, or its own limit passes. */
void hang_up(int socket) {
    shutdown(socket, SD_BOTH);
}

void discard_input(int socket, int most_seconds) {
    char bytes[1 << 16];
    for (time_t end = time(NULL) + most_seconds; time(NULL) <= end;)
        if (!events_within(socket, 1000) || recv(socket, bytes, sizeof bytes, 0) <= 0)
            return;
}
