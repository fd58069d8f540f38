/* WebP through libwebp. */
#include "image/raster.h"

#include <webp/decode.h>
#include <webp/demux.h>

enum { PEAK_BYTES_A_PIXEL = 15 };

static bool read_frames(decoding *job, const WebPData *data) {
    WebPAnimDecoder *decoder = WebPAnimDecoderNew(data, NULL); /* RGBA, still images too */
    WebPAnimInfo info;
    frame_choice choice = {0};
    uint8_t *rgba;
    int time;
    decoding_fails(job, "its pixels cannot be decoded"); /* unless a frame comes */
    if (!decoder || !WebPAnimDecoderGetInfo(decoder, &info)) {
        WebPAnimDecoderDelete(decoder);
        return false;
    }
    while (WebPAnimDecoderGetNext(decoder, &rgba, &time)) {
        raster frame = {(int)info.canvas_width, (int)info.canvas_height, RGB,
                        ALPHA_STRAIGHT,         SAMPLE_8_BITS,           .samples = rgba};
        if (!frame_choice_offer(&choice, job, frame))
            break;
    }
    WebPAnimDecoderDelete(decoder);
    return job->image != NULL;
}

static byte_span find_chunk(const WebPDemuxer *container, const char *name) {
    WebPChunkIterator found;
    if (!container || !WebPDemuxGetChunk(container, name, 1, &found))
        return (byte_span){0};
    byte_span chunk = {found.chunk.bytes, found.chunk.size};
    WebPDemuxReleaseChunkIterator(&found);
    return chunk;
}

bool read_webp(decoding *job) {
    const WebPData data = {job->bytes, job->size};
    WebPDemuxState state;
    WebPDemuxer *container = WebPDemuxPartial(&data, &state);
    uint32_t width = WebPDemuxGetI(container, WEBP_FF_CANVAS_WIDTH);
    uint32_t height = WebPDemuxGetI(container, WEBP_FF_CANVAS_HEIGHT);
    job->exif = find_chunk(container, "EXIF");
    job->xmp = find_chunk(container, "XMP ");
    job->colour.icc = find_chunk(container, "ICCP");
    WebPDemuxDelete(container);
    if (state == WEBP_DEMUX_PARSE_ERROR)
        return decoding_fails(job, "its chunks cannot be read");
    if (state != WEBP_DEMUX_DONE)
        return decoding_ends_early(job);
    if (!decoding_admit(job, width, height, PEAK_BYTES_A_PIXEL))
        return false;
    return read_frames(job, &data);
}
