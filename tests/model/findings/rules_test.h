#pragma once

#include "tests/model/simulation.h"
#include "tests/support/expectations.h"

namespace gapline::test {

using Program = std::function<void(Simulation&)>;

inline std::unique_ptr<Profile> play(const Program& program)
{
    Simulation run;
    program(run);
    run.finish();
    return run.profile();
}

inline Finding fires(const std::string& rule, const Program& program)
{
    const auto profile = play(program);
    const Finding* finding = findingOf(*profile, rule);
    if (!finding)
        throw std::runtime_error(rule + " did not fire");
    EXPECT_FALSE(finding->title.empty() || finding->explanation.empty() || finding->remedy.sentence.empty() ||
                 finding->occurrences.empty());
    return *finding;
}

inline testing::AssertionResult isQuiet(const std::string& rule, const Program& program)
{
    const auto profile = play(program);
    const Finding* finding = findingOf(*profile, rule);
    return finding ? testing::AssertionFailure() << finding->explanation : testing::AssertionSuccess();
}

/// `program` takes whether it is fixed.
inline Finding expectSaving(const std::string& rule, const std::function<void(Simulation&, bool)>& program)
{
    const Program faulty = [&](Simulation& run) { program(run, false); };
    const Program fixed = [&](Simulation& run) { program(run, true); };
    Finding finding = fires(rule, faulty);
    const int64_t gainNs = play(faulty)->runNs() - play(fixed)->runNs();
    EXPECT_NEAR(finding.savingNs.value_or(0), gainNs, gainNs / 20.0) << rule;
    EXPECT_TRUE(isQuiet(rule, fixed));
    return finding;
}

inline void repeat(int count, const std::function<void(int)>& body)
{
    for (int i = 0; i < count; ++i)
        body(i);
}

inline bool hasProblem(const Profile& profile)
{
    return std::any_of(profile.findings.begin(), profile.findings.end(), std::mem_fn(&Finding::isProblem));
}

} // namespace gapline::test
