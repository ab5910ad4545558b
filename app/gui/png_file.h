#pragma once

#include "model/store/output_file.h"

#include <QImage>

namespace gapline {

/// Throws Error unless all of the picture was written.
void writePng(const QImage& picture, const OutputFile& output);

} // namespace gapline
