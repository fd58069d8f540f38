/* A TIFF in memory, opened with libtiff. */
#ifndef TIFF_FILE_H
#define TIFF_FILE_H

#include "base/optional.h"
#include "image/raster.h"

#include <tiffio.h>

/* 4.5 changed the soname, and gave each file its own handlers. */
#define HAS_LIBTIFF_4_5 (TIFFLIB_VERSION >= 20221213)

// clang-format off
#if HAS_LIBTIFF_4_5
#define TIFF_OPENING(F)                                                                            \
    F(TIFFOpenOptionsAlloc) F(TIFFOpenOptionsFree) F(TIFFOpenOptionsSetMaxSingleMemAlloc)          \
    F(TIFFOpenOptionsSetErrorHandlerExtR) F(TIFFOpenOptionsSetWarningHandlerExtR)                  \
    F(TIFFClientOpenExt)
#else
#define TIFF_OPENING(F) F(TIFFSetErrorHandler) F(TIFFSetWarningHandler) F(TIFFClientOpen)
#endif
#define TIFF_FUNCTIONS(F)                                                                          \
    TIFF_OPENING(F) F(TIFFClose) F(TIFFGetField) F(TIFFGetFieldDefaulted) F(TIFFGetStrileOffset)   \
    F(TIFFGetStrileByteCount) F(TIFFIsTiled) F(TIFFNumberOfTiles) F(TIFFNumberOfStrips)            \
    F(TIFFReadRGBAImageOriented) F(TIFFReadEncodedStrip) F(TIFFReadEncodedTile)                    \
    F(TIFFReadDirectory) F(TIFFCurrentDirOffset) F(TIFFSetSubDirectory)
// clang-format on

typedef struct {
    TIFF_FUNCTIONS(OPTIONAL_POINTER)
} tiff_functions;
extern tiff_functions libtiff;

typedef struct {
    TIFF *handle;
    decoding *job;
    toff_t at;
    bool overran;
    char reason[160];
} tiff_file;

/* `file` must stay where it is until TIFFClose. */
bool tiff_open(tiff_file *file, decoding *job);
/* Puts libtiff's last complaint in the job's error, and is false. */
bool tiff_fails(const tiff_file *file);
/* These give the format's default for a missing tag, or 0 where it has none. */
int tiff_short(const tiff_file *file, uint32_t tag);
uint32_t tiff_long(const tiff_file *file, uint32_t tag);

/* libtiff's own conversion misreads or refuses these pages; tiff_samples.c reads them. */
bool tiff_needs_own_unpacking(const tiff_file *file);
bool tiff_unpack_page(tiff_file *file);

#endif
