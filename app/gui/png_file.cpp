#include "app/gui/png_file.h"

#include "model/base/error.h"

#include <QBuffer>

namespace gapline {

void writePng(const QImage& picture, const OutputFile& output)
{
    // In memory first, so that the file is written and checked as every other is.
    QBuffer encoded;
    if (!picture.save(&encoded, "PNG"))
        throw Error("cannot write {}: the picture could not be encoded", output.path().string());
    const QByteArray& bytes = encoded.data();
    output.write([&](std::FILE* out) { fwrite(bytes.constData(), 1, static_cast<size_t>(bytes.size()), out); });
}

} // namespace gapline
