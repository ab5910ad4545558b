// Slow host programs after public reports, each with its twin in which the fault is fixed. Those named h100-* are from
// an NVIDIA GPU, and the others from PoCL on two cores. The answers are model-labelled.

#include "tests/model/profile/pinned_answers.h"
#include "tests/support/expectations.h"

namespace gapline::test {
namespace {

struct HostCase {
    const char* trace;
    const char* rule;
    const char* advice;
};

constexpr auto kHostCases = std::to_array<HostCase>({
    {"cold-readback", "cold-host-memory", "Allocate the host memory once"},
    {"zero-upload", "upload-of-constant", "clEnqueueFillBuffer"},
    {"shared-queue", "shared-queue", "a queue of its own"},
    {"two-devices", "devices-take-turns", "flush on all the devices"},
    {"two-sub-devices", "devices-take-turns", "flush on all the devices"},
    {"probe-allocation", "buffer-churn", "Do not create that buffer"},
    {"keys-per-salt", "repeated-upload", "only when it has changed"},
    {"wrapper-waits", "sync-after-each", "clFlush"},
    {"h100-cold-readback", "cold-host-memory", "Allocate the host memory once"},
    {"h100-zero-reset", "upload-of-constant", "clEnqueueFillBuffer"},
    {"h100-map-write", "needless-map-copy", "CL_MAP_WRITE_INVALIDATE_REGION"},
});

std::unique_ptr<Profile> hostProfile(const std::string& name)
{
    return pinnedProfile("host/" + name);
}

TEST(HostCases, EachGetsItsAnswerFirst)
{
    for (const HostCase& hostCase : kHostCases) {
        SCOPED_TRACE(hostCase.trace);
        const Finding first = hostProfile(hostCase.trace)->findings.at(0);
        EXPECT_EQ(first.rule, hostCase.rule);
        EXPECT_TRUE(first.isProblem);
        EXPECT_TRUE(first.savingNs);
        EXPECT_TRUE(has(first.remedy.sentence, hostCase.advice));
    }
}

TEST(HostCases, NoFixedTwinIsAccused)
{
    for (const HostCase& hostCase : kHostCases) {
        SCOPED_TRACE(hostCase.trace);
        const auto twin = hostProfile(std::string(hostCase.trace) + "-fixed");
        for (const Finding& finding : twin->findings) {
            EXPECT_NE(finding.rule, hostCase.rule);
            // On a GPU, pinned memory would make the twin's reads faster still.
            EXPECT_TRUE(!finding.isProblem || finding.rule == "slow-transfer") << finding.title;
        }
    }
}

TEST(HostCases, WhatGainsNothingOnACpuIsNoProblemThere)
{
    for (const char* name : {"zero-reset", "map-write"}) {
        const auto profile = hostProfile(name);
        for (const Finding& finding : profile->findings)
            EXPECT_FALSE(finding.isProblem) << name << ": " << finding.title;
    }
}

TEST(HostCases, ShowGoesToWhereTheCostIs)
{
    for (const HostCase& hostCase : kHostCases) {
        const auto profile = hostProfile(hostCase.trace);
        for (const Finding& finding : profile->findings) {
            const auto& [item, costNs] = finding.occurrences.at(0);
            if (item.kind == Item::Call && profile->trace.calls[item.index].blocks)
                continue;
            EXPECT_GE(profile->extentOf(item).lengthNs(), costNs / 10) << hostCase.trace << ": " << finding.title;
        }
    }
}

} // namespace
} // namespace gapline::test
