#pragma once

#include "collector/wire/archive.h"

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

namespace gapline {

/// The probe's answers of the last month to one question, and its failures, in one file. The file is replaced whole,
/// so reading it needs no lock. One that cannot be read or written is an empty cache.
class ProbeCache {
public:
    using Time = std::chrono::sys_seconds;

    /// The file for a question, which is named by all that its answer depends on. Empty if the folder is.
    static std::filesystem::path pathFor(const std::filesystem::path& folder, std::string_view topic,
                                         std::string_view key);

    explicit ProbeCache(std::filesystem::path path, Time now = clockTime());

    /// The oldest first.
    template <class Answer>
    std::vector<Answer> answers() const
    {
        std::vector<Answer> all;
        for (const Attempt& attempt : m_attempts) {
            if (std::optional<Answer> answer = archive::unpack<Answer>(attempt.answer))
                all.push_back(std::move(*answer));
        }
        return all;
    }

    /// Whether to ask the probe now. It is asked again at growing intervals, both so that a poor answer gives way to a
    /// better one, and so that a probe that keeps failing delays few runs.
    bool isDue() const;

    template <class Answer>
    void addAnswer(const Answer& answer)
    {
        add(archive::pack(answer));
    }
    void addFailure() { add({}); }

    static Time clockTime() { return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()); }

private:
    struct Attempt {
        uint32_t seconds = 0; ///< Since the Unix epoch.
        std::string answer;   ///< Its archive. Empty for a failure.
        FIELDS(seconds, answer)
    };

    std::chrono::seconds ageOf(const Attempt& attempt) const;
    void add(std::string answer);

    std::filesystem::path m_path;
    Time m_now;
    std::vector<Attempt> m_attempts; ///< The oldest first.
};

} // namespace gapline
