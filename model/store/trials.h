#pragma once

// What `gapline try` measured, which is kept as rows of the trace.

#include "model/base/gain.h"
#include "model/trace/trace_source.h"

#include <array>
#include <optional>
#include <vector>

namespace gapline {

/// One fix, applied to the running program, or one edit of the user's own.
struct FixTrial {
    enum Outcome : uint8_t { Faster, NoGain, Slower, Inconclusive, ChangesResults, Failed, NotTried };
    enum Results : uint8_t { Same, Differ, Unknown };
    static constexpr std::array kOutcomes{"faster",          "no gain", "slower",   "inconclusive",
                                          "changes results", "failed",  "not tried"};
    static constexpr std::array kResults{"same", "differ", "unknown"};
    /// The rule of an edit of the user's own. Its `fix` says what was compared with what.
    static constexpr const char* kEditRule = "edit";
    /// That of a version of a kernel from the workbench.
    static constexpr const char* kTuningRule = "tuning";

    std::string rule;
    std::string fix;
    std::vector<std::string> sites;
    std::vector<std::string> findings; ///< Their keys.
    Outcome outcome = NotTried;
    Results results = Unknown;
    std::string reason;    ///< Whole sentences.
    std::string condition; ///< What "safe if" names.
    std::optional<int64_t> predictedNs;
    int64_t runs = 0;
    bool isInLoop = false;
    std::optional<Gain> part; ///< What the outcome is of: the loop if `isInLoop`, or else the whole run.
    std::optional<Gain> whole;
    int64_t guardNs = 0; ///< What release 0.2 took off its times.
    int64_t appliedCount = 0;
    int64_t declinedCount = 0;
    std::optional<Gain> loop;
    std::vector<std::string> compared; ///< The kinds of result: "status", "errors", "reads", "stdout" and "files".
    std::vector<std::string> leftOut;  ///< The parts of them that vary by themselves. None quotes the program.
    std::string edit;                  ///< What was measured, where the finding's own fix would be wrong.

    /// The times of `part` in one timed pair of runs.
    struct Pair {
        int64_t beforeNs = 0;
        int64_t afterNs = 0;
        FIELDS(beforeNs, afterNs)
    };
    std::vector<Pair> pairs; ///< In the order of running. Release 0.2 kept none.

    // What another host tells of one that is being timed.
    FIELDS(rule, fix, sites, findings, predictedNs, runs, isInLoop, part, pairs)

    /// Whether it shows that the change must not be made.
    bool isRefuting() const { return outcome == Slower || outcome == ChangesResults || outcome == Failed; }
    bool isEdit() const { return rule == kEditRule; }
    /// Whether both are of one finding, or of one edit.
    bool isSameAs(const FixTrial& other) const;
    /// Appends sentences to the reason.
    void addReason(const std::string& sentences);
};

struct FixTrials {
    int64_t baselineNs = 0;
    std::optional<bool> isDeterministic;
    std::vector<FixTrial> trials;
    std::optional<FixTrial> combined;

    /// The trial for a finding with any of these keys, or null.
    const FixTrial* find(const std::vector<std::string>& keys) const;

    /// Takes newer results in place of those for the same findings. Proofs of edits stay.
    void update(FixTrials newer);

    /// Takes the proof of an edit, in place of an earlier proof of the same.
    void addEdit(FixTrial proof);

    /// Whether it has more than proofs of edits.
    bool hasFixes() const;
};

/// Nothing if no fix was ever tried. Throws Error.
std::optional<FixTrials> readTrials(const TraceSource& source);

/// Whether the file can be written, and is of the current format.
bool canKeepTrials(const TraceSource& source);

/// In place of those that it has. Throws Error.
void saveTrials(const TraceSource& source, const FixTrials& trials);

} // namespace gapline
