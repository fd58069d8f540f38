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

/* Builds a file under src/ into the program as `name`, with a NUL after its `name_size` bytes. No
 * label marks the end, since Apple's linker may move or drop whatever follows one. No two
 * may share a name, since a release links all the programs together and MinGW then takes one. */
// clang-format off
#define EMBED(name, file)                                                                          \
    __asm__(EMBEDDED(EMBEDDED_LABEL(#name) "1: .incbin \"src/" file "\"\n2: .byte 0\n"             \
                     ".p2align 2\n" EMBEDDED_LABEL(#name "_size") ".long 2b - 1b"));               \
    extern const unsigned name##_size EMBEDDED_LINKAGE;                                            \
    extern const char(name)[] EMBEDDED_LINKAGE
// clang-format on

#endif
