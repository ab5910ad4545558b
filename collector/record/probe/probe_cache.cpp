#include "collector/record/probe/probe_cache.h"

#include "collector/wire/file_descriptor.h"
#include "model/base/strings.h"

#include <fstream>
#include <span>
#include <sstream>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace fs = std::filesystem;

namespace gapline {
namespace {

using namespace std::chrono_literals;

/// Part of every key. Change it with the probe's methods or output, so that earlier answers are not found.
constexpr XXH64_hash_t kCacheVersion = 2;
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

// Each attempt is a line with its time and the length of its answer, and then that answer.
ProbeCache::ProbeCache(fs::path path, Time now) : m_path(std::move(path)), m_now(now)
{
    std::ostringstream file;
    file << std::ifstream(m_path).rdbuf();
    for (std::string_view rest = file.view(); !rest.empty();) {
        const std::string_view heading = before(rest, "\n");
        const std::optional<uint32_t> seconds = parseInteger<uint32_t>(before(heading, " "));
        const std::optional<size_t> bytes = parseInteger<size_t>(after(heading, " "));
        rest = after(rest, "\n");
        if (!seconds || !bytes || *bytes > rest.size())
            return;
        const Time time{std::chrono::seconds(*seconds)};
        if (std::chrono::abs(m_now - time) < kCacheLife)
            m_attempts.push_back({time, std::string(rest.substr(0, *bytes))});
        rest.remove_prefix(*bytes);
    }
}

std::vector<std::string> ProbeCache::answers() const
{
    std::vector<std::string> texts;
    for (const Attempt& attempt : m_attempts) {
        if (!attempt.answer.empty())
            texts.push_back(attempt.answer);
    }
    return texts;
}

bool ProbeCache::isDue() const
{
    if (m_attempts.empty())
        return true;
    size_t failuresInARow = 0;
    for (const Attempt& attempt : m_attempts) {
        ++failuresInARow;
        if (!attempt.answer.empty())
            failuresInARow = 0;
    }
    // The clock may have been set back.
    const auto since = std::chrono::abs(m_now - m_attempts.back().time);
    if (failuresInARow > 0)
        return since >= pauseAfter(failuresInARow, kPausesAfterFailures);
    return since >= pauseAfter(answers().size(), kPausesAfterAnswers);
}

void ProbeCache::addAnswer(std::string text)
{
    m_attempts.push_back({m_now, std::move(text)});
    if (!m_path.empty())
        save();
}

void ProbeCache::save() const
{
    std::string text;
    for (const Attempt& attempt : m_attempts)
        text +=
            fmt::format("{} {}\n{}", attempt.time.time_since_epoch().count(), attempt.answer.size(), attempt.answer);

    std::error_code problem;
    fs::create_directories(m_path.parent_path(), problem);
    removeExpiredFiles(m_path.parent_path());
    // Only its owner can read it, since a build log can quote the source.
    std::string partial = m_path.string() + "-XXXXXX";
    const FileDescriptor file(mkostemp(partial.data(), O_CLOEXEC));
    if (!file)
        return;
    const bool isWhole = write(file.get(), text.data(), text.size()) == std::ssize(text);
    if (!isWhole || rename(partial.c_str(), m_path.c_str()) != 0)
        unlink(partial.c_str());
}

} // namespace gapline
