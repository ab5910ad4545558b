#pragma once

#include "collector/lab/kernel/rewrites/draft.h"
#include "model/kernel/lines.h"

namespace gapline {

/// A set of rewrites, each with its form.
using RewriteSet = std::map<RewriteKind, int>;

/// Makes the draft for any set of rewrites, and keeps it.
class Drafts {
public:
    Drafts(Draft original, bool isForNvidia, CodeReader& reader);

    const Draft& original() const { return *m_drafts.at({}); }
    /// The ways in which this rewrite can be made alone.
    const Rewrites& formsOf(RewriteKind kind) const { return m_forms.at(kind); }
    /// Null if one of them cannot be made after the others.
    const Draft* find(const RewriteSet& set);
    /// Of a set whose last rewrite tests a fact: a draft that takes the other branch. Nothing for any other.
    std::optional<Draft> fallbackOf(RewriteSet set);
    const std::vector<RewriteResults::Refusal>& refusals() const { return m_refusals; }

private:
    void refuse(RewriteKind kind, const Error& error);

    bool m_isForNvidia;
    CodeReader& m_reader;
    std::map<RewriteSet, std::optional<Draft>> m_drafts;
    std::map<RewriteKind, Rewrites> m_forms;
    std::vector<RewriteResults::Refusal> m_refusals;
};

/// All kinds: first those that answer the problems of these lines, and then the likeliest to gain.
std::vector<RewriteKind> kindsToTry(const std::vector<ProblemKind>& problems = {});

} // namespace gapline
