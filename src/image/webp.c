/* WebP through libwebp. An animation gives its first frame. */
#include "image/formats.h"

#include <webp/decode.h>
#include <webp/demux.h>

enum { PEAK_BYTES_A_PIXEL = 12 };

static bool read_first_frame(decoding *job, const WebPData *data) {
    WebPAnimDecoder *decoder = WebPAnimDecoderNew(data, NULL); /* RGBA, still images too */
    WebPAnimInfo info;
    uint8_t *rgba;
    int time;
    bool read = false;
    if (!decoder || !WebPAnimDecoderGetInfo(decoder, &info) ||
        !WebPAnimDecoderGetNext(decoder, &rgba, &time))
        decoding_fails(job, "its pixels cannot be decoded");
    else if ((read = decoding_start(job, (int)info.canvas_width, (int)info.canvas_height)))
        blend_on_white(rgba, (size_t)info.canvas_width * info.canvas_height, false,
                       job->image->pixels);
    WebPAnimDecoderDelete(decoder);
    return read;
}

bool read_webp(decoding *job) {
    const WebPData data = {job->bytes, job->size};
    WebPDemuxState state;
    WebPDemuxer *container = WebPDemuxPartial(&data, &state);
    uint32_t width = WebPDemuxGetI(container, WEBP_FF_CANVAS_WIDTH);
    uint32_t height = WebPDemuxGetI(container, WEBP_FF_CANVAS_HEIGHT);
    WebPChunkIterator exif;
    if (container && WebPDemuxGetChunk(container, "EXIF", 1, &exif)) {
        job->orientation = exif_orientation(exif.chunk.bytes, exif.chunk.size);
        WebPDemuxReleaseChunkIterator(&exif);
    }
    WebPDemuxDelete(container);
    if (state == WEBP_DEMUX_PARSE_ERROR)
        return decoding_fails(job, "its chunks cannot be read");
    if (state != WEBP_DEMUX_DONE)
        return decoding_ends_early(job);
    return decoding_admit(job, width, height, PEAK_BYTES_A_PIXEL) && read_first_frame(job, &data);
}
