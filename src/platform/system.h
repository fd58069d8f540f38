/* What the compiler must know of the system. */
#ifndef PLATFORM_SYSTEM_H
#define PLATFORM_SYSTEM_H

/* The room for a path in a buffer of fixed size. Windows' own PATH_MAX is only 260. */
enum { LONGEST_PATH = 4096 };

#if defined(_WIN32)
enum { NAMES_IGNORE_CASE = 1, SHELL_EXPANDS_WILDCARDS = 0 };
#define PROGRAM_FILE(name) name ".exe"
#define LIBRARY_FILE(name, version) "lib" name "-" version ".dll"
#define NULL_DEVICE "NUL"
#define CACHE_VARIABLES "LOCALAPPDATA"
#elif defined(__APPLE__)
enum { NAMES_IGNORE_CASE = 1, SHELL_EXPANDS_WILDCARDS = 1 };
#define PROGRAM_FILE(name) name
#define LIBRARY_FILE(name, version) "lib" name "." version ".dylib"
#define NULL_DEVICE "/dev/null"
#define CACHE_VARIABLES "HOME or XDG_CACHE_HOME"
#else
enum { NAMES_IGNORE_CASE = 0, SHELL_EXPANDS_WILDCARDS = 1 };
#define PROGRAM_FILE(name) name
#define LIBRARY_FILE(name, version) "lib" name ".so." version
#define NULL_DEVICE "/dev/null"
#define CACHE_VARIABLES "HOME or XDG_CACHE_HOME"
#endif

/* To MinGW's GCC, plain "printf" means Microsoft's old one, which we do not call. */
#if defined(__clang__)
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))
#else
#define PRINTF_LIKE(at) __attribute__((format(gnu_printf, at, (at) + 1)))
#endif

#endif
