#include "collector/record/sampling/sampling_thread.h"

#include "collector/wire/clock.h"

namespace gapline {
namespace {

/// For an event that never gives a sample.
constexpr int64_t kIdlePeriodNs = 1'000'000'000'000;

} // namespace

SamplingThread::SamplingThread(uint32_t hz, int keptDescriptorsBelow, size_t mostUntakenBytes)
    : m_mostUntakenBytes(mostUntakenBytes), m_pacer(hz), m_context{m_pacer.periodNs(), keptDescriptorsBelow},
      m_first(0, kIdlePeriodNs), m_thread([this] { run(); })
{
}

void SamplingThread::announceOrders()
{
    m_hasNewOrders = true;
    m_changed.notify_all();
}

void SamplingThread::add(uint32_t key, pid_t pid, std::shared_ptr<wire::Board> board)
{
    const std::lock_guard lock(m_mutex);
    if (m_hasEnded)
        return;
    m_orders.added.push_back({key, pid, std::move(board)});
    m_unfinished.insert(key);
    announceOrders();
}

void SamplingThread::remove(uint32_t key)
{
    const std::lock_guard lock(m_mutex);
    m_orders.removed.push_back(key);
    announceOrders();
}

void SamplingThread::setPaused(bool isPaused)
{
    const std::lock_guard lock(m_mutex);
    m_orders.isPaused = isPaused;
    announceOrders();
}

void SamplingThread::giveUpDescriptors()
{
    std::unique_lock lock(m_mutex);
    m_orders.givesUpDescriptors = true;
    announceOrders();
    m_changed.wait(lock, [&] { return !m_holdsDescriptors; });
}

SampleNews SamplingThread::takeLocked(uint32_t key)
{
    auto entry = m_untaken.extract(key);
    if (!entry)
        return {};
    m_untakenBytes -= entry.mapped().byteCount();
    return std::move(entry.mapped());
}

SampleNews SamplingThread::takeNews(uint32_t key)
{
    const std::lock_guard lock(m_mutex);
    return takeLocked(key);
}

std::optional<SampleNews> SamplingThread::takeLastNews(uint32_t key)
{
    const std::lock_guard lock(m_mutex);
    if (m_unfinished.contains(key))
        return std::nullopt;
    return takeLocked(key);
}

void SamplingThread::finish()
{
    if (!m_thread.joinable())
        return;
    {
        const std::lock_guard lock(m_mutex);
        m_orders.ends = true;
        announceOrders();
    }
    m_thread.join();
}

void SamplingThread::run()
{
    try {
        serve();
    } catch (const std::exception& error) {
        m_samplers.clear();
        warnAll("samples-ended", fmt::format("Sampling ended early: {}. Calls were still recorded.", causeOf(error)));
    }
    m_samplers.clear();
    const std::lock_guard lock(m_mutex);
    m_unfinished.clear();
    m_holdsDescriptors = false;
    m_hasEnded = true;
    m_changed.notify_all();
}

void SamplingThread::serve()
{
    bool isTicking = false;
    for (bool ends = false; !ends;) {
        Orders orders = awaitOrders(isTicking);
        ends = orders.ends;
        const bool wantsSamples = !orders.isPaused && !ends;
        obey(std::move(orders));
        isTicking = wantsSamples && !m_samplers.empty();

        const int64_t startNs = wire::nowNs();
        if (!isTicking) {
            stopAll();
        } else if (startNs >= m_pacer.dueNs()) {
            m_context.lateNs = startNs - m_pacer.dueNs();
            tickAll();
            m_pacer.advance(startNs);
        }
        publish();
    }
}

SamplingThread::Orders SamplingThread::awaitOrders(bool isTicking)
{
    std::unique_lock lock(m_mutex);
    const auto hasNewOrders = [&] { return m_hasNewOrders; };
    if (isTicking)
        m_changed.wait_for(lock, std::chrono::nanoseconds(m_pacer.dueNs() - wire::nowNs()), hasNewOrders);
    else
        m_changed.wait(lock, hasNewOrders);
    m_hasNewOrders = false;
    Orders orders = m_orders;
    m_orders.added.clear();
    m_orders.removed.clear();
    return orders;
}

void SamplingThread::obey(Orders orders)
{
    for (Joined& process : orders.added)
        m_samplers.try_emplace(process.key, process.pid, std::move(process.board), m_context);

    for (const uint32_t key : orders.removed) {
        const auto found = m_samplers.find(key);
        if (found == m_samplers.end())
            continue;
        found->second.stop();
        publish();
        m_samplers.erase(found);
        const std::lock_guard lock(m_mutex);
        m_unfinished.erase(key);
    }

    if (orders.givesUpDescriptors) {
        if (std::exchange(m_context.keptDescriptorsBelow, 0) > 0)
            stopAll();
        const std::lock_guard lock(m_mutex);
        m_holdsDescriptors = false;
        m_changed.notify_all();
    }
}

bool SamplingThread::hasRoomForSamples()
{
    const std::lock_guard lock(m_mutex);
    return m_untakenBytes < m_mostUntakenBytes;
}

void SamplingThread::tickAll()
{
    if (!hasRoomForSamples()) {
        // They stop, so that the next sample is not given the time of the whole gap.
        stopAll();
        warnAll("samples-skipped", "Parts of the run have no samples, because Gapline was busy writing calls.");
        return;
    }
    for (auto& [key, sampler] : m_samplers)
        sampler.tick();
}

void SamplingThread::stopAll()
{
    for (auto& [key, sampler] : m_samplers)
        sampler.stop();
}

void SamplingThread::publish()
{
    for (auto& [key, sampler] : m_samplers) {
        SampleNews news = sampler.takeNews();
        if (news.isEmpty())
            continue;
        const size_t byteCount = news.byteCount();
        const std::lock_guard lock(m_mutex);
        m_untaken[key].append(std::move(news));
        m_untakenBytes += byteCount;
    }
}

void SamplingThread::warnAll(const std::string& code, const std::string& text)
{
    const std::lock_guard lock(m_mutex);
    for (const uint32_t key : m_unfinished)
        m_untaken[key].warnings[code] = text;
}

} // namespace gapline
