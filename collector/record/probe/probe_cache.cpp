#include "collector/record/probe/probe_cache.h"

#include "collector/wire/file_descriptor.h"
#include "collector/wire/hash.h"
#include "model/base/strings.h"

#include <span>

namespace fs = std::filesystem;

namespace gapline {
namespace {

using namespace std::chrono_literals;

/// Part of every key. Change it with the probe's methods or output, so that earlier answers are not found.
constexpr XXH64_hash_t kCacheVersion = 3;
/// Firmware, clocks and cooling change without a new driver.
constexpr auto kCacheLife = std::chrono::days(30);

/// The pause after the first answer, the second and so on. A wrong first answer is soon corrected.
constexpr std::array<std::chrono::minutes, 5> kPausesAfterAnswers{5min, 1h, 8h, 48h, 168h};
/// The same for failures in a row. One failure is usually a passing load.
constexpr std::array<std::chrono::minutes, 5> kPausesAfterFailures{0min, 1min, 10min, 1h, 6h};

std::chrono::minutes pauseAfter(size_t count, std::span<const std::chrono::minutes> pauses)
{
    return pauses[std::min(count, pauses.size()) - 1];
}

/// The probe's files alone: the folder also holds traces.
void removeExpiredFiles(const fs::path& folder)
{
    std::error_code problem;
    for (fs::directory_iterator file(folder, problem); file != fs::directory_iterator(); file.increment(problem)) {
        const std::string name = file->path().filename();
        const std::string_view topic = before(name, "-");
        const bool isProbes = topic == "costs" || topic == "limits" || topic == "log";
        if (isProbes && file->last_write_time(problem) < fs::file_time_type::clock::now() - kCacheLife)
            fs::remove(file->path(), problem);
    }
}

} // namespace

fs::path ProbeCache::pathFor(const fs::path& folder, std::string_view topic, std::string_view key)
{
    if (folder.empty())
        return {};
    const XXH128_hash_t hash = XXH3_128bits_withSeed(key.data(), key.size(), kCacheVersion);
    return folder / fmt::format("{}-{:016x}{:016x}", topic, hash.high64, hash.low64);
}

ProbeCache::ProbeCache(fs::path path, Time now) : m_path(std::move(path)), m_now(now)
{
    m_attempts = archive::unpack<std::vector<Attempt>>(contentOf(m_path)).value_or(std::vector<Attempt>());
    std::erase_if(m_attempts, [&](const Attempt& attempt) { return ageOf(attempt) >= kCacheLife; });
}

std::chrono::seconds ProbeCache::ageOf(const Attempt& attempt) const
{
    // The clock may have been set back.
    return std::chrono::abs(m_now - Time(std::chrono::seconds(attempt.seconds)));
}

bool ProbeCache::isDue() const
{
    if (m_attempts.empty())
        return true;
    size_t answerCount = 0;
    size_t failuresInARow = 0;
    for (const Attempt& attempt : m_attempts) {
        if (attempt.answer.empty()) {
            ++failuresInARow;
        } else {
            ++answerCount;
            failuresInARow = 0;
        }
    }
    if (failuresInARow > 0)
        return ageOf(m_attempts.back()) >= pauseAfter(failuresInARow, kPausesAfterFailures);
    return ageOf(m_attempts.back()) >= pauseAfter(answerCount, kPausesAfterAnswers);
}

void ProbeCache::add(std::string answer)
{
    m_attempts.push_back({static_cast<uint32_t>(m_now.time_since_epoch().count()), std::move(answer)});
    if (m_path.empty())
        return;
    std::error_code problem;
    fs::create_directories(m_path.parent_path(), problem);
    removeExpiredFiles(m_path.parent_path());
    // That keeps it private, as it must be: a build log can quote the source.
    replaceFile(m_path, archive::pack(m_attempts));
}

} // namespace gapline
