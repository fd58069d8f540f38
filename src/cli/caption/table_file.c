#include "cli/caption/table_file.h"

#include "cli/caption/resume.h"
#include "platform/files.h"

bool table_file_open(table_file *output, const arguments *a) {
    *output = (table_file){.name = a->output ? a->output : "stdout"};
    if (output_is_file(a) && !a->dry_run) {
        if (!replacement_open(&output->file, a->output))
            return false;
        output->stream = output->file.stream;
        return true;
    }
    output->stream =
        a->output ? open_file(a->dry_run ? NULL_DEVICE : a->output, TO_APPEND) : stdout;
    return output->stream || write_failed(output->name);
}

bool table_file_close(table_file *output, bool replaces) {
    if (output->file.stream && replaces)
        return replacement_commit(&output->file, true);
    if (output->file.stream) {
        replacement_discard(&output->file);
        return false;
    }
    bool failed_before = ferror(output->stream);
    if (fclose(output->stream) != 0 && !failed_before)
        return write_failed(output->name);
    return !failed_before;
}
