#include "views/latest_job.h"

namespace gapline {

LatestJob::LatestJob()
{
    m_pool.setMaxThreadCount(1);
}

LatestJob::~LatestJob()
{
    cancel();
    m_pool.waitForDone();
}

void LatestJob::cancel()
{
    m_stop.request_stop();
    m_pool.clear();
    m_isBusy = false;
}

void LatestJob::start(Work work, Failure fail)
{
    cancel();
    m_stop = {};
    m_isBusy = true;
    m_pool.start([this, work = std::move(work), fail = std::move(fail), stop = m_stop.get_token()] {
        Delivery deliver;
        try {
            deliver = work(stop);
        } catch (const std::exception& error) {
            deliver = [fail, message = QString::fromUtf8(error.what())] { fail(message); };
        }
        QMetaObject::invokeMethod(
            this,
            [this, stop, deliver = std::move(deliver)] {
                if (stop.stop_requested())
                    return;
                m_isBusy = false;
                deliver();
            },
            Qt::QueuedConnection);
    });
}

} // namespace gapline
