#ifndef EMBED_H
#define EMBED_H

/* Builds a file under src/ into the program as `name`, with a NUL after it at `name_end`. */
#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"src/" file "\"\n" #name                    \
            "_end: .byte 0\n.popsection");                                                         \
    extern const char name##_end[] __attribute__((visibility("hidden")));                          \
    extern const char(name)[] __attribute__((visibility("hidden")))

#endif
