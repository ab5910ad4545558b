#pragma once

#include <QWidget>
#include <functional>

namespace gapline {

/// Asks whether a program whose effects no sandbox can hold may be run again and again. The default is no.
void askConsent(QWidget* window, const QString& question, const std::function<void()>& goOn);

} // namespace gapline
