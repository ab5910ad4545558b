#pragma once

#include "collector/lab/engine/expected_results.h"
#include "collector/lab/engine/program_runner.h"
#include "collector/lab/engine/turns.h"

namespace gapline {

/// Runs one side of an experiment once. `step` tells the user what the run is for. A timed run has the loop of the
/// n-th variant as the n-th on its board.
using RunSide = std::function<RunOutcome(Purpose purpose, const std::string& step)>;

/// A changed program.
struct Variant {
    FixTrial& result;
    RunSide run;
};

/// The most pairs that fit into a few minutes, unless the user has chosen a number.
int mostPairsFor(const RepeatOptions& repeat, int64_t pairNs, int mostByDefault);

/// For a new measurement with twice the pairs of an earlier one. Their number is fixed beforehand, and the earlier
/// pairs are not used again: adding runs until the outcome pleases would find gains in noise.
RepeatOptions withMoreRuns(RepeatOptions repeat, const FixTrial& earlier);

/// Finds out whether variants of a program are faster than it, with the same results. It starts nothing and reads no
/// clock by itself.
class Experiment {
public:
    struct Settings {
        /// How a sentence on each side begins: "With the fix, the program".
        std::string baselineSubject;
        std::string variantSubject;
        bool timesOtherResults = false;   ///< A variant is timed even if its results differ.
        std::optional<double> limitShare; ///< See Turns.
        int leastPairs = 0;
        std::function<void(const FixTrial&)> onPair; ///< See RecordOptions.
        bool ignoresSome = false;
        std::string howToIgnore = "with --ignore";

        /// Takes over what the user has chosen.
        Settings following(const RepeatOptions& repeat, const RecordOptions& options) const;
    };

    /// Learns the results of the baseline, which has been warmed up. Throws Error if it crashes or hangs.
    Experiment(Settings settings, const RunSide& baseline);

    /// Whether a run of a variant neither hung nor crashed. If it did, the result is a failure.
    bool acceptsEnd(const RunOutcome& run, FixTrial& result);

    /// Whether it exited otherwise than the baseline always does.
    bool hasOtherStatus(const RunOutcome& run) const;

    /// Checks each variant's results, times it against the baseline, and gives it its outcome.
    void prove(const RunSide& baseline, const std::vector<Variant>& variants, int mostPairs);

    std::optional<bool> isDeterministic() const { return m_expected.isDeterministic(); }
    /// The median of the baseline's timed runs, or else the time of a checking run.
    int64_t baselineNs() const;
    /// Sentences with words of the program's output. That may be private, so no result holds it.
    const std::vector<std::string>& quotes() const { return m_quotes; }

private:
    /// Of one side's timed runs.
    struct Usage {
        std::vector<int64_t> peakBytes;
        std::set<uint64_t> commandCounts;

        void add(const RunOutcome& run);
    };

    /// What is known of a variant so far.
    struct Standing {
        const Variant& variant;
        std::optional<RunResults> checked;
        std::vector<RunResults> suspects; ///< Its runs that the baseline's did not explain.
        bool isOver = false;
        bool differs = false;
        int64_t runCount = 0;
        Usage usage;
    };

    bool check(const RunSide& baseline, Standing& standing);
    bool judge(const RunSide& baseline, Standing& standing, RunOutcome run);
    void runBaselineAgain(const RunSide& baseline, const RunResults& suspect);
    int64_t countDiffering(const Standing& standing) const;
    std::optional<RunTime> timeBaseline(const RunSide& baseline, const std::string& step, std::vector<Standing>& all);
    void concludeResults(Standing& standing);
    void concludeTiming(const Timing& timing, Standing& standing) const;
    void quote(std::string sentence);

    Settings m_settings;
    ExpectedResults m_expected;
    int64_t m_checkingNs = 0;
    std::vector<int64_t> m_baselinesNs;
    Usage m_baselineUsage;
    std::vector<std::string> m_quotes;
};

} // namespace gapline
