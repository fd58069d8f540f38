#include "image/colour.h"

#include "base/optional.h"

#include <lcms2.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// clang-format off
#define FUNCTIONS(F)                                                                               \
    F(cmsOpenProfileFromMem) F(cmsCreate_sRGBProfile) F(cmsCreateRGBProfile) F(cmsCloseProfile)    \
    F(cmsGetColorSpace) F(cmsReadRawTag) F(cmsBuildTabulatedToneCurveFloat) F(cmsFreeToneCurve)    \
    F(cmsCreateTransform) F(cmsDoTransform) F(cmsDeleteTransform)
// clang-format on

static struct { FUNCTIONS(OPTIONAL_POINTER) } lcms;

enum { BT709 = 1, BT2020 = 9, DCI_P3 = 11, DISPLAY_P3 = 12 };
enum { UNSPECIFIED = 2, GAMMA_28 = 5, LINEAR = 8, PQ = 16, HLG = 18 };
enum { MOST_KEPT = 4, LARGEST_KEPT_PROFILE = 4096 };
enum { CURVE_POINTS = 4081, CICP_TAG = 0x63696370 };
/* What a gray of 128 becomes: under PQ read as if 10,000 nits were white, and in linear light. */
enum { PQ_GRAY_AT_MOST = 40, LINEAR_GRAY_AT_LEAST = 170, UNSEEN_LEVELS = 2 };

/* The white of paper in an HDR picture, by ITU-R BT.2408. */
static const double WHITE_NITS = 203;
static const double HIGHLIGHTS_FROM = 0.8;

static const uint8_t PROBES[][RGB] = {{128, 128, 128}, {32, 32, 32},  {224, 224, 224},
                                      {200, 70, 70},   {70, 200, 70}, {70, 70, 200}};

static const double *chromaticities_of(const colour_space *space) {
    static const double OF_SRGB[] = {0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06};
    static const double OF_P3[] = {0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06};
    static const double OF_BT2020[] = {0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046};
    if (space->primaries == BT2020)
        return OF_BT2020;
    if (space->primaries == DCI_P3 || space->primaries == DISPLAY_P3)
        return OF_P3;
    return space->chromaticities[1] > 0 ? space->chromaticities : OF_SRGB;
}

/* These two are BT.2100's curves; HLG is shown at 1,000 nits. */
static double pq_nits(double signal) {
    double root = pow(signal, 1 / 78.84375);
    return 10000 * pow(fmax(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root), 1 / 0.1593017578);
}

static double hlg_nits(double signal) {
    double scene = signal * signal / 3;
    if (signal > 0.5)
        scene = (exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
    return 1000 * pow(scene, 1.2);
}

/* Light above white is pressed into the brightest tones, where clipping would lose it. */
static double roll_off(double light) {
    if (light <= HIGHLIGHTS_FROM)
        return light;
    double room = 1 - HIGHLIGHTS_FROM, over = light - HIGHLIGHTS_FROM;
    return HIGHLIGHTS_FROM + room * over / (over + room);
}

/* Viewers show the curves of video, and a gamma near 2.2, as sRGB's. */
static double linear_light(const colour_space *space, double signal) {
    if (space->transfer == PQ)
        return roll_off(pq_nits(signal) / WHITE_NITS);
    if (space->transfer == HLG)
        return roll_off(hlg_nits(signal) / WHITE_NITS);
    if (space->transfer == LINEAR)
        return signal;
    if (space->transfer == GAMMA_28)
        return pow(signal, 2.8);
    if (space->gamma > 0 && fabs(space->gamma - 2.2) > 0.1)
        return pow(signal, space->gamma);
    return signal <= 0.04045 ? signal / 12.92 : pow((signal + 0.055) / 1.055, 2.4);
}

static cmsHPROFILE build_profile(const colour_space *space) {
    float points[CURVE_POINTS];
    for (int i = 0; i < CURVE_POINTS; i++)
        points[i] = (float)linear_light(space, (double)i / (CURVE_POINTS - 1));
    cmsToneCurve *curve = lcms.cmsBuildTabulatedToneCurveFloat(NULL, CURVE_POINTS, points);
    if (!curve)
        return NULL;
    const double *xy = chromaticities_of(space);
    const cmsCIExyY white = {xy[0], xy[1], 1};
    const cmsCIExyYTRIPLE primaries = {{xy[2], xy[3], 1}, {xy[4], xy[5], 1}, {xy[6], xy[7], 1}};
    cmsHPROFILE profile =
        lcms.cmsCreateRGBProfile(&white, &primaries, (cmsToneCurve *[]){curve, curve, curve});
    lcms.cmsFreeToneCurve(curve);
    return profile;
}

static cmsHTRANSFORM to_srgb(cmsHPROFILE profile, int colours, int sample_bytes, uint32_t flags) {
    uint32_t layout = COLORSPACE_SH(PT_RGB) | CHANNELS_SH(RGB);
    if (colours == CMYK) {
        layout = COLORSPACE_SH(PT_CMYK) | CHANNELS_SH(CMYK);
        flags |= cmsFLAGS_BLACKPOINTCOMPENSATION;
    } else if (lcms.cmsGetColorSpace(profile) == cmsSigGrayData) {
        layout = COLORSPACE_SH(PT_GRAY) | CHANNELS_SH(1) | EXTRA_SH(2); /* three equal samples */
    }
    cmsHPROFILE srgb = lcms.cmsCreate_sRGBProfile();
    if (!srgb)
        return NULL;
    cmsHTRANSFORM transform =
        lcms.cmsCreateTransform(profile, layout | BYTES_SH(sample_bytes), srgb, TYPE_RGB_8,
                                INTENT_RELATIVE_COLORIMETRIC, flags);
    lcms.cmsCloseProfile(srgb);
    return transform;
}

typedef struct {
    int gray, largest_change;
} profile_effect;

/* The gray is -1 if the profile is of no use. */
static profile_effect try_profile(cmsHPROFILE profile) {
    cmsHTRANSFORM transform = to_srgb(profile, RGB, 1, cmsFLAGS_NOOPTIMIZE);
    if (!transform)
        return (profile_effect){-1, 255};
    uint8_t shown[COUNT_OF(PROBES)][RGB];
    lcms.cmsDoTransform(transform, PROBES, shown, COUNT_OF(PROBES));
    lcms.cmsDeleteTransform(transform);
    int count = lcms.cmsGetColorSpace(profile) == cmsSigGrayData ? 3 : COUNT_OF(PROBES);
    profile_effect effect = {shown[0][1], 0};
    for (int i = 0; i < count; i++)
        for (int c = 0; c < RGB; c++)
            effect.largest_change = MAX(effect.largest_change, abs(shown[i][c] - PROBES[i][c]));
    return effect;
}

/* An ICC profile cannot tell where HDR's white lies, so its code points stand in for it. */
static colour_space hdr_space_of(cmsHPROFILE profile) {
    uint8_t tag[12] = {0};
    lcms.cmsReadRawTag(profile, (cmsTagSignature)CICP_TAG, tag, sizeof tag);
    if (tag[9] == PQ || tag[9] == HLG)
        return (colour_space){.primaries = tag[8], .transfer = tag[9]};
    int gray = try_profile(profile).gray;
    if (gray >= 0 && gray <= PQ_GRAY_AT_MOST)
        return (colour_space){.primaries = BT2020, .transfer = PQ};
    return (colour_space){0};
}

static bool has_code_points(const colour_space *space) {
    return space->primaries > UNSPECIFIED || space->transfer == GAMMA_28 ||
           space->transfer == LINEAR || space->transfer == PQ || space->transfer == HLG;
}

static cmsHPROFILE open_profile(const colour_space *space, int colours) {
    if (!space->icc.size || (colours == RGB && has_code_points(space)))
        return build_profile(space);
    cmsHPROFILE profile = lcms.cmsOpenProfileFromMem(space->icc.bytes, (uint32_t)space->icc.size);
    if (!profile || colours == CMYK)
        return profile;
    colour_space hdr = hdr_space_of(profile);
    if (!hdr.transfer)
        return profile;
    lcms.cmsCloseProfile(profile);
    return build_profile(&hdr);
}

bool colour_is_stated(const colour_space *space) {
    return has_code_points(space) || space->icc.size > 0 || space->gamma > 0 ||
           space->chromaticities[1] > 0;
}

static colour_transform make_transform(decoding *job, int colours, bool has_16_bits) {
    static const char *const names[] = {FUNCTIONS(OPTIONAL_NAME) NULL};
    static optional_library library = {"lcms2", "2", "colour", names, &lcms, NULL, false};
    colour_transform transform = {0};
    if (!colour_is_stated(&job->colour) || (colours == CMYK && !job->colour.icc.size))
        return transform;
    if (!optional_load(&library, NULL)) {
        job->note = "its colour profile was ignored, as that needs liblcms2";
        return transform;
    }
    cmsHPROFILE profile = open_profile(&job->colour, colours);
    profile_effect effect = {-1, 255};
    if (profile && colours == RGB)
        effect = try_profile(profile);
    bool is_srgb = effect.largest_change <= UNSEEN_LEVELS;
    bool is_deep = has_16_bits && effect.gray >= LINEAR_GRAY_AT_LEAST;
    if (profile && !is_srgb)
        transform.handle =
            to_srgb(profile, colours, is_deep ? 2 : 1, is_deep ? cmsFLAGS_NOOPTIMIZE : 0);
    transform.takes_16_bits = is_deep && transform.handle;
    if (!transform.handle && !is_srgb)
        job->note = "its colour profile is broken or does not fit its pixels, and was ignored";
    if (profile)
        lcms.cmsCloseProfile(profile);
    return transform;
}

/* A phone gives every photo the same profile, and making its transform takes milliseconds. So
 * those of the first few profiles are kept, and threads share them. */
static struct {
    pthread_mutex_t lock;
    int count;
    struct {
        uint8_t icc[LARGEST_KEPT_PROFILE];
        size_t size;
        colour_transform transform;
    } entries[MOST_KEPT];
} kept = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool find_kept(byte_span icc, colour_transform *transform) {
    for (int i = 0; i < kept.count; i++)
        if (kept.entries[i].size == icc.size && !memcmp(kept.entries[i].icc, icc.bytes, icc.size)) {
            *transform = kept.entries[i].transform;
            return true;
        }
    return false;
}

static colour_transform make_and_keep(decoding *job) {
    decoding trial = {.colour = job->colour};
    colour_transform transform = make_transform(&trial, RGB, false);
    if (trial.note) {
        job->note = trial.note;
        return transform;
    }
    transform.is_kept = true;
    memcpy(kept.entries[kept.count].icc, job->colour.icc.bytes, job->colour.icc.size);
    kept.entries[kept.count].size = job->colour.icc.size;
    kept.entries[kept.count++].transform = transform;
    return transform;
}

colour_transform colour_transform_new(decoding *job, int colours, bool has_16_bits) {
    byte_span icc = job->colour.icc;
    if (colours != RGB || has_16_bits || has_code_points(&job->colour) || icc.size == 0 ||
        icc.size > LARGEST_KEPT_PROFILE)
        return make_transform(job, colours, has_16_bits);
    colour_transform transform;
    pthread_mutex_lock(&kept.lock);
    bool is_found = find_kept(icc, &transform), has_room = kept.count < MOST_KEPT;
    if (!is_found && has_room)
        transform = make_and_keep(job);
    pthread_mutex_unlock(&kept.lock);
    return is_found || has_room ? transform : make_transform(job, RGB, false);
}

void colour_transform_apply(colour_transform transform, const void *pixels, size_t count,
                            uint8_t *rgb) {
    lcms.cmsDoTransform(transform.handle, pixels, rgb, (uint32_t)count);
}

void colour_transform_free(colour_transform transform) {
    if (transform.handle && !transform.is_kept)
        lcms.cmsDeleteTransform(transform.handle);
}
