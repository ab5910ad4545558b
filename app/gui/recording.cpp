#include "app/gui/recording.h"

#include <QFile>

namespace gapline {
namespace {

constexpr int kOutputIntervalMs = 100;
constexpr size_t kMaxOutputBytes = size_t{64} << 10;

} // namespace

Recording::Recording(RecordOptions options)
    : m_run(startRecording(withCallbacks(std::move(options)))),
      m_tracePath(QFile::decodeName(m_run->tracePath().c_str()))
{
    connect(&m_outputTimer, &QTimer::timeout, this, &Recording::passOutputOn);
    m_outputTimer.start(kOutputIntervalMs);
    m_thread = std::jthread([this] {
        RecordResult result;
        try {
            result = m_run->wait();
        } catch (const std::exception& error) {
            result.failure = causeOf(error);
        }
        QMetaObject::invokeMethod(this, [this, result] {
            passOutputOn();
            emit finished(result);
        });
    });
}

Recording::~Recording()
{
    stop();
}

RecordOptions Recording::withCallbacks(RecordOptions options)
{
    options.onOutput = [this](std::string_view bytes) {
        const std::lock_guard lock(m_outputMutex);
        m_output += bytes;
        if (m_output.size() > kMaxOutputBytes) {
            m_output.erase(0, m_output.size() - kMaxOutputBytes);
            m_droppedOutput = true;
        }
    };
    options.onNews = [this](const News& item) {
        QMetaObject::invokeMethod(this, [this, text = item.text] { emit news(QString::fromStdString(text)); });
    };
    options.onPause = [this](bool isPaused) {
        QMetaObject::invokeMethod(this, [this, isPaused] { emit pauseChanged(isPaused); });
    };
    options.onFinishing = [this] { QMetaObject::invokeMethod(this, &Recording::finishing); };
    options.onSlice = [this](const RecordResult& slice) {
        QMetaObject::invokeMethod(this, [this, slice] { emit sliceEnded(slice); });
    };
    return options;
}

void Recording::passOutputOn()
{
    std::unique_lock lock(m_outputMutex);
    QByteArray bytes = QByteArray::fromStdString(std::exchange(m_output, {}));
    if (std::exchange(m_droppedOutput, false))
        bytes.prepend("\n[output came too fast to show it all]\n");
    lock.unlock();
    if (!bytes.isEmpty())
        emit printed(bytes);
}

} // namespace gapline
