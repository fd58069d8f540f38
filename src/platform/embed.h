#ifndef EMBED_H
#define EMBED_H

#if defined(_WIN32)
#define EMBEDDED(text) ".section .rdata,\"dr\"\n" text "\n.text"
#define EMBEDDED_LABEL(name) name ": "
#define EMBEDDED_LINKAGE
#elif defined(__APPLE__)
#define EMBEDDED(text) ".pushsection __TEXT,__const\n" text "\n.popsection"
#define EMBEDDED_LABEL(name) "_" name ": "
#define EMBEDDED_LINKAGE __attribute__((visibility("hidden")))
#else
#define EMBEDDED(text) ".pushsection .rodata\n" text "\n.popsection"
#define EMBEDDED_LABEL(name) name ": "
#define EMBEDDED_LINKAGE __attribute__((visibility("hidden")))
#endif

/* Builds a file under src/ into the program as `name`, with a NUL after it at `name_end`. */
// clang-format off
#define EMBED(name, file)                                                                          \
    __asm__(EMBEDDED(EMBEDDED_LABEL(#name) ".incbin \"src/" file "\"\n"                            \
                     EMBEDDED_LABEL(#name "_end") ".byte 0"));                                     \
    extern const char name##_end[] EMBEDDED_LINKAGE;                                               \
    extern const char(name)[] EMBEDDED_LINKAGE
// clang-format on

#endif
