#pragma once

#include "collector/lab/kernel/search/bench.h"

namespace gapline {

/// Finds the fastest set of rewrites, with no member that it can do without. It is used in two parts, with the tuning
/// of the captured kernel's work-group size between them. Whenever the time is up, what it has is checked and
/// confirmed.
class RewriteSearch {
public:
    struct Options {
        std::vector<ProblemKind> problems; ///< Of the lines, the costliest first.
        bool allowsRounding = false;       ///< Within the tolerance, a change of rounding may be in a set.
        bool withSizes = true;
        std::filesystem::path folder; ///< Where a patch is to be applied.
    };

    /// `cases` are those for a Change::Rewrite.
    RewriteSearch(Drafts drafts, Replayer& replayer, OutputCheck& check, std::vector<CheckCase>& cases,
                  TimeLimit& limit, Options options);

    /// Tries the rewrites together and alone at the present size, until this share of the limit.
    void tryAtPresentSize(double share);
    bool hasFoundGain() const { return !m_fastest->set.empty(); }
    /// After that: the best set that needs no change on the host, for an original that takes this long.
    RewriteResults resultsSoFar(int64_t baselineNs) const;
    /// Tries the best of them with other sizes, until this share. Times are given in step with that tuning's baseline.
    RewriteResults finish(const Tuning& sizes, double share);

private:
    enum class Reach : uint8_t { KernelOnly, WithHost };

    struct Alone {
        bool isFaster = false;
        double gain = 1;
    };

    bool hasTime();
    bool isAcceptable(Candidate& candidate);
    bool fitsAllLaunches(const Draft& draft, const WorkSize& group) const;
    std::vector<Candidate*> measureAtGroups(const RewriteSet& set, const WorkSize& group, Reach reach);
    bool tryInPlaceOf(Candidate*& best, const RewriteSet& set, Reach reach);
    std::vector<std::pair<RewriteKind, int>> allowedForms() const;
    void startAgainFromEach();
    void grow(Candidate*& best, Reach reach);
    void prune(Candidate*& best, Reach reach);
    void trySizes(Candidate*& best, const Tuning& sizes);
    Alone timeAlone(Candidate& candidate);
    void measureAlone(RewriteKind kind);
    std::optional<RewrittenKernel> confirm(Candidate*& best);
    RewrittenKernel describe(const Candidate& candidate, bool isFaster);

    Drafts m_drafts;
    CheckedRunner m_runner;
    Bench m_bench;
    Options m_options;
    WorkSize m_group;                 ///< The present one.
    std::vector<RewriteKind> m_kinds; ///< Those that can be made, in the order of trying.
    double m_share = 0;
    Candidate* m_kernelOnly;
    Candidate* m_fastest;
    std::map<Candidate*, Alone> m_alone;
    RewriteResults m_results;
};

} // namespace gapline
