#include "collector/lab/kernel/search/drafts.h"

#include "collector/lab/kernel/source_origins.h"

#include <functional>

namespace gapline {
namespace {

/// Such a build has other macros, and launches of which nothing is known.
bool changesOtherBuild(const Draft& draft, const TextEdit& edit)
{
    const CapturedLaunch& launch = draft.launch;
    const SourceFile& file = draft.code->tree().files[edit.file];
    const auto isShared = [&](const std::string& path) {
        return launch.facts && std::ranges::count(launch.facts->sharedFiles, path) > 0;
    };
    const auto holdsEdit = [&](const SourceOrigin& origin) {
        const std::string_view text = textOfOrigin(file.text, origin);
        const auto begin = static_cast<uint32_t>(text.data() - file.text.data());
        return isShared(origin.path) && TextRange{begin, begin + static_cast<uint32_t>(text.size())}.holds(edit.range);
    };
    return isShared(file.path) || (file.path.empty() && std::ranges::any_of(launch.origins, holdsEdit));
}

/// Throws Error if that leaves none. A pragma is right for any build.
Rewrites withoutSharedText(const Draft& draft, RewriteKind kind, Rewrites forms)
{
    const auto isShared = [&](const Rewrite& form) {
        return std::ranges::any_of(form.edits, std::bind_front(changesOtherBuild, std::cref(draft)));
    };
    if (kind != RewriteKind::Unroll && std::erase_if(forms, isShared) > 0 && forms.empty())
        throw Error("the run builds that code again with other options or macros, for which it is not proved");
    return forms;
}

} // namespace

Drafts::Drafts(Draft original, bool isForNvidia, CodeReader& reader) : m_isForNvidia(isForNvidia), m_reader(reader)
{
    const Draft& kept = m_drafts[{}].emplace(std::move(original));
    const Rewritable kernel(*kept.code, kept.launch, isForNvidia);
    for (const RewriteKind kind : kindsToTry()) {
        Rewrites& forms = m_forms[kind];
        try {
            forms = withoutSharedText(kept, kind, findRewrites(kind, kernel));
        } catch (const Error& error) {
            refuse(kind, error);
        }
    }
}

void Drafts::refuse(RewriteKind kind, const Error& error)
{
    if (std::ranges::count(m_refusals, kind, &RewriteResults::Refusal::kind) == 0)
        m_refusals.push_back({kind, error.what()});
}

const Draft* Drafts::find(const RewriteSet& set)
{
    const auto [entry, isNew] = m_drafts.try_emplace(set);
    std::optional<Draft>& draft = entry->second;
    if (!isNew)
        return draft ? &*draft : nullptr;
    const auto [kind, form] = *set.rbegin();
    const Draft* earlier = find({set.begin(), std::prev(set.end())});
    if (!earlier)
        return nullptr;
    try {
        const Rewrites forms = findRewrites(kind, {*earlier->code, earlier->launch, m_isForNvidia});
        if (const auto wanted = std::ranges::find(forms, form, &Rewrite::form); wanted != forms.end())
            draft = earlier->with(kind, *wanted, m_reader);
    } catch (const Error& error) {
        if (set.size() == 1)
            refuse(kind, error);
    }
    return draft ? &*draft : nullptr;
}

std::optional<Draft> Drafts::fallbackOf(RewriteSet set)
{
    const Draft::Step& last = find(set)->steps.back();
    if (last.rewrite.fallbackEdits.empty())
        return std::nullopt;
    set.erase(last.kind);
    return find(set)->with(last.kind, {.edits = last.rewrite.fallbackEdits}, m_reader);
}

std::vector<RewriteKind> kindsToTry(const std::vector<ProblemKind>& problems)
{
    using enum RewriteKind;
    std::vector<std::pair<RewriteKind, std::optional<ProblemKind>>> answers{
        {Restrict, ProblemKind::GlobalInLoop},
        {Constants, ProblemKind::IntegerDivision},
        {SwapDimensions, ProblemKind::Uncoalesced},
        {ContiguousLoop, ProblemKind::Uncoalesced},
        {Unroll, ProblemKind::PrivateArray},
        {SumInRegister, ProblemKind::GlobalInLoop},
        {PadLocal, ProblemKind::BankConflict},
        {Options, ProblemKind::BuildOption},
        {Coarsen, std::nullopt},
        {SinglePrecision, ProblemKind::DoublePrecision},
        {CheapMath, ProblemKind::SlowMath},
        {FastMath, std::nullopt}};
    std::ranges::stable_sort(answers, {}, [&](const auto& answer) {
        return std::find(problems.begin(), problems.end(), answer.second) - problems.begin();
    });
    std::vector<RewriteKind> kinds;
    std::ranges::transform(answers, std::back_inserter(kinds), [](const auto& answer) { return answer.first; });
    return kinds;
}

} // namespace gapline
