/* Saved as NAME.exe, this runs Linux's program NAME from inside Wine. Wine could start that itself,
 * but would neither wait for it nor give it our pipes, so its streams come over loopback. */
#include <winsock2.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { PATH_ROOM = 4096, FIXED_WORDS = 6 };
static char SCRIPT[] = "exec </dev/tcp/127.0.0.1/$0 >/dev/tcp/127.0.0.1/$0 2>/dev/tcp/127.0.0.1/$0;"
                       "cd \"$1\" && shift && exec \"$@\"";

static SOCKET listener, streams[3];
static char *(*unix_name)(const wchar_t *path);
static LONG(WINAPI *unix_spawn)(char *const *words, int waits);

static DWORD WINAPI send_input(void *unused) {
    char bytes[1 << 16];
    DWORD size;
    while (ReadFile(GetStdHandle(STD_INPUT_HANDLE), bytes, sizeof bytes, &size, NULL) && size)
        send(streams[0], bytes, (int)size, 0);
    shutdown(streams[0], SD_SEND);
    return unused != NULL;
}

static DWORD WINAPI receive_output(void *stream) {
    HANDLE file = GetStdHandle(stream == &streams[1] ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
    char bytes[1 << 16];
    DWORD written;
    for (int size; (size = recv(*(SOCKET *)stream, bytes, sizeof bytes, 0)) > 0;)
        if (!WriteFile(file, bytes, (DWORD)size, &written, NULL))
            ExitProcess(EXIT_FAILURE);
    return 0;
}

static DWORD WINAPI carry_streams(void *unused) {
    for (int i = 0; i < 3; i++)
        streams[i] = accept(listener, NULL, NULL);
    CreateThread(NULL, 0, send_input, unused, 0, NULL);
    HANDLE messages = CreateThread(NULL, 0, receive_output, &streams[2], 0, NULL);
    receive_output(&streams[1]);
    return WaitForSingleObject(messages, INFINITE);
}

static int listen_on_loopback(void) {
    WSADATA started;
    WSAStartup(MAKEWORD(2, 2), &started);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int size = sizeof address;
    listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, 3) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0)
        abort();
    return ntohs(address.sin_port);
}

/* In UTF-8, and as Linux names the file if it is a path. ffmpeg's paths come after "file:". */
static char *for_linux(const wchar_t *word) {
    char *text = calloc(PATH_ROOM, 1);
    const char *scheme = wcsncmp(word, L"file:", 5) == 0 ? "file:" : "";
    const wchar_t *path = word + strlen(scheme);
    bool has_drive = wcslen(path) > 2 && path[1] == ':' && wcschr(L"\\/", path[2]);
    if (has_drive || (wcschr(path, '\\') && GetFileAttributesW(path) != INVALID_FILE_ATTRIBUTES))
        snprintf(text, PATH_ROOM, "%s%s", scheme, unix_name(path));
    else
        WideCharToMultiByte(CP_UTF8, 0, word, -1, text, PATH_ROOM, NULL, NULL);
    return text;
}

static char *own_name(void) {
    static char path[PATH_ROOM];
    GetModuleFileNameA(NULL, path, sizeof path);
    *strrchr(path, '.') = '\0';
    return strrchr(path, '\\') + 1;
}

int wmain(int count, wchar_t **given) {
    unix_name = (void *)GetProcAddress(GetModuleHandleA("kernel32"), "wine_get_unix_file_name");
    unix_spawn = (void *)GetProcAddress(GetModuleHandleA("ntdll"), "__wine_unix_spawnvp");
    char port[8];
    snprintf(port, sizeof port, "%d", listen_on_loopback());

    char *fixed[FIXED_WORDS] = {"bash", "-c", SCRIPT, port, unix_name(L"."), own_name()};
    char **words = calloc(FIXED_WORDS + (size_t)count, sizeof *words);
    memcpy(words, fixed, sizeof fixed);
    for (int i = 1; i < count; i++)
        words[FIXED_WORDS + i - 1] = for_linux(given[i]);

    HANDLE carrier = CreateThread(NULL, 0, carry_streams, NULL, 0, NULL);
    LONG status = unix_spawn(words, true);
    if (status >= 0)
        WaitForSingleObject(carrier, INFINITE);
    ExitProcess((UINT)status);
}
