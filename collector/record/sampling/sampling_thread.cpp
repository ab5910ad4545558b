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

void SamplingThread::give(Order order)
{
    const std::lock_guard lock(m_mutex);
    if (!m_hasEnded)
        m_orders.push_back(std::move(order));
    m_changed.notify_all();
}

void SamplingThread::add(uint32_t key, pid_t pid, std::shared_ptr<wire::Board> board)
{
    if (const std::lock_guard lock(m_mutex); !m_hasEnded)
        m_unfinished.insert(key);
    give([this, key, pid, board = std::move(board)] { m_samplers.try_emplace(key, pid, board, m_context); });
}

void SamplingThread::remove(uint32_t key)
{
    give([this, key] {
        m_samplers.at(key).stop();
        publish();
        m_samplers.erase(key);
        const std::lock_guard lock(m_mutex);
        m_unfinished.erase(key);
    });
}

void SamplingThread::setPaused(bool isPaused)
{
    give([this, isPaused] { m_isPaused = isPaused; });
}

void SamplingThread::giveUpDescriptors()
{
    give([this] {
        if (std::exchange(m_context.keptDescriptorsBelow, 0) > 0)
            stopAll();
        const std::lock_guard lock(m_mutex);
        m_holdsDescriptors = false;
        m_changed.notify_all();
    });
    std::unique_lock lock(m_mutex);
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
    give([this] { m_ends = true; });
    if (m_thread.joinable())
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
    for (bool isTicking = false; !m_ends;) {
        for (const Order& order : awaitOrders(isTicking))
            order();
        isTicking = !m_isPaused && !m_ends && !m_samplers.empty();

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

std::vector<SamplingThread::Order> SamplingThread::awaitOrders(bool isTicking)
{
    std::unique_lock lock(m_mutex);
    const auto hasNewOrders = [&] { return !m_orders.empty(); };
    if (isTicking)
        m_changed.wait_for(lock, std::chrono::nanoseconds(m_pacer.dueNs() - wire::nowNs()), hasNewOrders);
    else
        m_changed.wait(lock, hasNewOrders);
    return std::exchange(m_orders, {});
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
