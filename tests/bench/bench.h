#pragma once

#include "tests/support/child.h"

#include <algorithm>

namespace gapline::test {

struct Readings {
    std::vector<double> values; ///< Sorted.

    void add(double value) { values.insert(std::upper_bound(values.begin(), values.end(), value), value); }
    double median() const { return values[values.size() / 2]; }
    /// "12 (10 to 15)", in this unit.
    std::string text(double unit = 1) const
    {
        return fmt::format("{:.0f} ({:.0f} to {:.0f})", median() / unit, values.front() / unit, values.back() / unit);
    }
};

/// A run that succeeded.
struct Measured {
    Measured(const Words& command, const Scratch& folder, const Variables& variables = {});

    /// The workloads print their device on a line of its own. Every program's last word is its figure.
    std::string device() const { return out.substr(0, out.find('\n')); }
    double figure() const { return std::stod(out.substr(out.find_last_of(" \n", out.size() - 2))); }

    std::string out;
    double seconds = 0;
    double peakMebibytes = 0; ///< Of the largest of the process and its children.
};

std::string gaplinePath();
/// `gapline record` to the file "t", then the command.
Words recorded(const Words& command, const Words& options = {});

struct Shape {
    int64_t callCount = 0; ///< One in ten enqueues a command.
    int threadCount = 1;
    int queueCount = 1;
    std::optional<int64_t> rank;
};

/// Writes the trace of a made-up loop: arguments, a kernel, and a wait after every hundredth.
void writeLargeTrace(const std::string& path, const Shape& shape);

struct BenchOptions {
    std::string peer;
    std::string only; ///< One program or rule, or empty for all.
    int runs = 7;
};

void benchPrograms(const BenchOptions& options);
void benchOverhead(const BenchOptions& options);
void benchCalls(const BenchOptions& options);
void benchMemory();
void benchSamples(const BenchOptions& options);
void benchSavings(const BenchOptions& options);
void benchVerdicts(const BenchOptions& options);
void benchImport();
void benchMerge();

} // namespace gapline::test
