// Each rewrite that calls itself applicable to a random kernel leaves its results as they are.
//
// GAPLINE_TEST_SEEDS=FIRST-LAST chooses other seeds than the usual few, such as 1-500, or 17-17 to repeat a failure.
// On Intel's CPU runtime, set CL_CONFIG_CPU_VECTORIZER_MODE=1 too: its vectoriser breaks some of the original kernels.

#include "collector/lab/kernel/search/drafts.h"
#include "model/base/strings.h"
#include "tests/collector/lab/kernel/rewrite_driver.h"

#include <bit>
#include <cmath>
#include <gtest/gtest.h>

namespace gapline::test {
namespace {

constexpr std::pair<uint32_t, uint32_t> kUsualSeeds{5, 8};
constexpr int kSetsOfSeed = 2;
/// Relative. The generated kernels add only positive numbers, so nothing cancels.
constexpr float kToleranceOfDrafts = 1e-3F;

std::pair<uint32_t, uint32_t> chosenSeeds()
{
    const char* chosen = getenv("GAPLINE_TEST_SEEDS");
    if (!chosen)
        return kUsualSeeds;
    const std::optional first = parseInteger<uint32_t>(before(chosen, "-"));
    const std::optional last = parseInteger<uint32_t>(after(chosen, "-"));
    if (!first || !last || *last < *first)
        throw Error("GAPLINE_TEST_SEEDS is {}, and must be a range such as 1-500", chosen);
    return {*first, *last};
}

/// Empty if there is none.
std::string describeDifference(const std::vector<uint32_t>& expected, const std::vector<uint32_t>& actual,
                               bool mayRound)
{
    for (size_t at = 0; at < expected.size(); ++at) {
        if (expected[at] == actual[at])
            continue;
        const auto wanted = std::bit_cast<float>(expected[at]);
        if (mayRound && std::abs(std::bit_cast<float>(actual[at]) - wanted) <= kToleranceOfDrafts * wanted)
            continue;
        return fmt::format("element {} of plane {} is {:#x}, not {:#x}", at % kPlaneElements, at / kPlaneElements,
                           actual[at], expected[at]);
    }
    return {};
}

/// The launch as the host makes it after the change.
GeneratedLaunch afterHostChange(GeneratedLaunch launch, const HostChange& change)
{
    launch.global = change.applyTo(launch.global);
    if (change.swapsDimensions) {
        std::ranges::reverse(launch.origin);
        std::ranges::reverse(launch.group);
    }
    return launch;
}

/// Whether the launch meets the conditions that the draft states, and the host can change it as the draft asks.
bool meetsConditions(const Draft& draft, const GeneratedLaunch& launch)
{
    const RewrittenCode code = draft.rewrittenCode();
    const HostChange host = draft.hostChange();
    const bool isFlat = launch.global.size() == 1;
    if (isFlat && (host.swapsDimensions || code.needsSquareLaunch))
        return false;
    if (code.needsSquareLaunch && (launch.global[0] != launch.global[1] || launch.origin[0] != launch.origin[1]))
        return false;
    if (launch.global[host.swapsDimensions ? 1 : 0] % host.coarsening != 0)
        return false;
    const auto forbidsOffset = [](const Draft::Step& step) {
        return step.kind == RewriteKind::ContiguousLoop && contains(step.rewrite.condition, "has an offset");
    };
    if (launch.origin[0] != 0 && std::ranges::any_of(draft.steps, forbidsOffset))
        return false;
    return std::ranges::none_of(code.apart, [&](const auto& pair) { return launch.overlaps(pair.first, pair.second); });
}

std::string describeDraft(const Draft& draft)
{
    std::string text;
    for (const Draft::Step& step : draft.steps)
        text += fmt::format("{} {}: {}\n", keyOf(step.kind), step.rewrite.form, step.rewrite.summary);
    return text + draft.launch.program.options + "\n" + draft.launch.program.source;
}

/// Compares drafts of one generated program with the program itself.
class DraftChecker {
public:
    DraftChecker(const GeneratedRun& run, Dice& dice)
        : m_run(run), m_dice(dice), m_original(run.program.source, run.program.options)
    {
    }

    void check(const Draft& draft)
    {
        SCOPED_TRACE(describeDraft(draft));
        for (const Draft::Step& step : draft.steps) {
            const Rewrite& rewrite = step.rewrite;
            if (!rewrite.apart.empty() || rewrite.needsSquareLaunch || rewrite.host.coarsening > 1) {
                EXPECT_NE(rewrite.condition, "") << "it rests on a condition that it does not state";
            }
        }
        const RewrittenCode code = draft.rewrittenCode();
        const BuiltProgram rewritten(code.source, code.options);
        for (const GeneratedLaunch& launch : m_run.launches) {
            ASSERT_TRUE(meetsConditions(draft, launch)) << "in the run: " << launch.describe();
            ASSERT_EQ(differenceIn("k", launch, draft, rewritten), "") << "in the run: " << launch.describe();
        }
        for (const GeneratedLaunch& launch : m_run.outside) {
            if (meetsConditions(draft, launch)) {
                ASSERT_EQ(differenceIn("k", launch, draft, rewritten), "") << "outside the run: " << launch.describe();
            }
        }
        // To compile a kernel takes long, and the same text with the same options gives the same results.
        const GeneratedProgram& program = m_run.program;
        const bool isSecondSame = code.source.starts_with(program.start) && code.source.ends_with(program.end) &&
                                  code.options == program.options;
        if (isSecondSame && draft.steps.size() == 1)
            return;
        for (const GeneratedLaunch& launch : m_run.outside)
            ASSERT_EQ(differenceIn("second", launch, draft, rewritten), "") << "in second: " << launch.describe();
    }

private:
    std::string differenceIn(const std::string& kernel, const GeneratedLaunch& launch, const Draft& draft,
                             const BuiltProgram& rewritten)
    {
        const bool isRewritten = kernel == "k";
        const bool mayRound = isRewritten && std::ranges::any_of(draft.steps, givesUpAccuracy, &Draft::Step::kind);
        const GeneratedLaunch changed = isRewritten ? afterHostChange(launch, draft.hostChange()) : launch;
        const std::vector<uint32_t> memory = generateMemory(m_run.program, m_dice);
        return describeDifference(m_original.run(kernel.c_str(), launch, memory),
                                  rewritten.run(kernel.c_str(), changed, memory), mayRound && m_run.program.hasFloats);
    }

    const GeneratedRun& m_run;
    Dice& m_dice;
    BuiltProgram m_original;
};

/// Each form alone, and then some random sets.
std::set<RewriteSet> setsToCheck(Drafts& drafts, const std::vector<RewriteKind>& kinds, Dice& dice)
{
    std::set<RewriteSet> sets;
    for (const RewriteKind kind : kinds) {
        for (const Rewrite& form : drafts.formsOf(kind))
            sets.insert({{kind, form.form}});
    }
    for (int count = 0; count < kSetsOfSeed; ++count) {
        RewriteSet set;
        for (const RewriteKind kind : kinds) {
            const Rewrites& forms = drafts.formsOf(kind);
            if (forms.empty() || dice.oneIn(3))
                continue;
            set[kind] = forms[dice.below(forms.size())].form;
            if (!drafts.find(set))
                set.erase(kind);
        }
        if (!set.empty())
            sets.insert(set);
    }
    return sets;
}

size_t editCountOf(const Rewrites& forms)
{
    return forms.empty() ? 0 : forms[0].edits.size();
}

class RewriteProperties : public testing::Test {
protected:
    void checkSeed(uint32_t seed)
    {
        SCOPED_TRACE(fmt::format("seed {}", seed));
        Dice dice(seed);
        GeneratedRun run = generateRun(seed);
        Drafts drafts = draftsFor(run);
        checkDrafts(run, drafts, kindsToTry(), dice);

        // One more launch, in which out, acc and a all overlap, leaves few proofs of aliasing standing.
        GeneratedLaunch inPlace = run.launches[0];
        inPlace.firstPlanes = {0, dice.below(2), dice.below(2), 3 * kPlanesOfBuffer};
        run.launches.push_back(inPlace);
        Drafts overlapping = draftsFor(run);
        const std::vector kinds{RewriteKind::ContiguousLoop, RewriteKind::SumInRegister, RewriteKind::Restrict};
        checkDrafts(run, overlapping, kinds, dice);
        for (const RewriteKind kind : kinds) {
            if (editCountOf(overlapping.formsOf(kind)) < editCountOf(drafts.formsOf(kind)))
                ++m_refusedForOverlap[kind];
        }
    }

    Drafts draftsFor(const GeneratedRun& run)
    {
        Draft original{.launch = run.capture()};
        ReadCode read = m_reader.read(original.launch);
        if (!read.code)
            throw Error("{}\n{}", read.gap, run.program.source);
        original.code = std::make_shared<const KernelCode>(std::move(*read.code));
        return {std::move(original), false, m_reader};
    }

    void checkDrafts(const GeneratedRun& run, Drafts& drafts, const std::vector<RewriteKind>& kinds, Dice& dice)
    {
        const std::set<RewriteSet> sets = setsToCheck(drafts, kinds, dice);
        DraftChecker checker(run, dice);
        for (const RewriteSet& set : sets) {
            const Draft* draft = drafts.find(set);
            if (!draft)
                continue;
            checker.check(*draft);
            for (const Draft::Step& step : draft->steps)
                ++m_applied[step.kind];
        }
        // A rewrite that offers a form must also be able to make it.
        for (const auto& [kind, reason] : drafts.refusals())
            EXPECT_TRUE(drafts.formsOf(kind).empty()) << keyOf(kind) << ": " << reason << '\n' << run.program.source;
    }

    CodeReader m_reader{Environment::inherited()};
    std::map<RewriteKind, int> m_applied;
    std::map<RewriteKind, int> m_refusedForOverlap; ///< In whole, or for one of its places.
};

TEST_F(RewriteProperties, ApplicableRewritesKeepTheResultsOfRandomKernels)
{
    if (contains(GAPLINE_SANITIZE, "thread") || getenv("GAPLINE_EMULATED"))
        GTEST_SKIP() << "the driver is not built for ThreadSanitizer, and under emulation it compiles too slowly";
    const auto [first, last] = chosenSeeds();
    for (uint64_t seed = first; seed <= last; ++seed)
        checkSeed(static_cast<uint32_t>(seed));

    for (const RewriteKind kind : kindsToTry())
        RecordProperty(keyOf(kind), m_applied[kind]);
    for (const auto& [kind, count] : m_refusedForOverlap)
        RecordProperty(fmt::format("{}-refused", keyOf(kind)), count);
    const bool hasUsualSeeds = first <= kUsualSeeds.first && kUsualSeeds.second <= last;
    if (!hasUsualSeeds)
        return;
    for (const RewriteKind kind : kindsToTry())
        EXPECT_GT(m_applied[kind], 0) << keyOf(kind);
    EXPECT_GT(m_refusedForOverlap[RewriteKind::Restrict], 0);
    EXPECT_GT(m_refusedForOverlap[RewriteKind::SumInRegister], 0);
}

} // namespace
} // namespace gapline::test
