#pragma once

#include <QObject>
#include <QThreadPool>
#include <functional>
#include <stop_token>

namespace gapline {

/// Runs work off the GUI thread, where only the latest request matters: a new one stops the one before, and a stale
/// result is thrown away.
class LatestJob : public QObject {
public:
    /// What to do with a result, back on the GUI thread.
    using Delivery = std::function<void()>;
    using Work = std::function<Delivery(const std::stop_token&)>;
    using Failure = std::function<void(const QString& message)>;

    LatestJob();
    ~LatestJob() override;

    /// An exception from the work goes to `fail`, on the GUI thread.
    void start(Work work, Failure fail);
    void cancel();
    bool isBusy() const { return m_isBusy; }

private:
    QThreadPool m_pool;
    std::stop_source m_stop;
    bool m_isBusy = false;
};

} // namespace gapline
