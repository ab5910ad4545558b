#pragma once

#include "collector/record/run/run.h"

namespace gapline {

/// Tells the user of an experiment's runs, through the callbacks for news and progress.
class RunCounter {
public:
    explicit RunCounter(const RecordOptions& options) : m_onNews(options.onNews), m_onProgress(options.onProgress) {}

    void tell(News::Kind kind, const std::string& text) const;

    /// Says how many more runs there can be, and how long they take with `extraNs` for other work.
    void expect(const std::string& activity, int64_t count, int64_t runNs, int64_t extraNs = 0);

    /// Before each run.
    void announce(const std::string& step);

private:
    std::function<void(const News&)> m_onNews;
    std::function<void(const std::string&)> m_onProgress;
    int64_t m_count = 0;
    int64_t m_mostCount = 0;
};

} // namespace gapline
