#pragma once

#include "collector/lab/engine/run_results.h"

namespace gapline {

/// What the baseline gives, and what of that varies by itself, as far as its runs have shown.
class ExpectedResults {
public:
    /// Takes one more run of the baseline. The first has checked its reads.
    void add(RunResults run);

    Agreement compare(const RunResults& run) const;

    /// Nothing if its runs agree in what could be seen of them, and that was not all.
    std::optional<bool> isDeterministic() const;
    int64_t runCount() const { return m_runCount; }
    /// Nothing if it varies.
    std::optional<int> status() const;

private:
    void compareErrors(const RunResults& run, Agreement& agreement) const;
    void compareDeviceData(const RunResults& run, Agreement& agreement) const;
    void compareWritten(const RunResults& run, Agreement& agreement) const;

    std::vector<RunResults> m_samples;
    int64_t m_runCount = 0;
    bool m_hasSameReads = true;
    bool m_missesPrograms = false;
};

} // namespace gapline
