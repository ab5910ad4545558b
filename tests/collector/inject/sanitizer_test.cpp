// The injected libraries under sanitizers. The build makes instrumented copies of them, and links the scenarios with
// each sanitizer's runtime. Everything else is the ordinary build.

#include "tests/collector/recording_test.h"

namespace gapline::test {
namespace {

class Sanitized : public RecordingTest {
protected:
    explicit Sanitized(std::string sanitizer) : m_sanitizer(std::move(sanitizer)) {}

    void SetUp() override
    {
        namespace fs = std::filesystem;
        if (!fs::exists(built(m_sanitizer)) || isEmulated())
            GTEST_SKIP() << "this build has no instrumented copies that can run here";
        // A gapline finds the libraries from its own path.
        fs::create_directories(m_installation / "bin");
        fs::create_directories(m_installation / "lib");
        fs::copy_file(gapline(), m_installation / "bin/gapline");
        fs::create_directory_symlink(built(m_sanitizer), m_installation / "lib/gapline");
        // The libraries never free their state, on purpose. NVIDIA's driver needs the shadow gap.
        m_variables["ASAN_OPTIONS"] = "detect_leaks=0:protect_shadow_gap=0";
        m_variables["TSAN_OPTIONS"] = "halt_on_error=1:atexit_sleep_ms=0:suppressions=" + source("support/tsan.supp");
    }

    /// Runs a command of gapline's on a scenario. A sanitizer's report ends the program, and so fails the command.
    void expectClean(const Words& command, const Words& arguments) const
    {
        SCOPED_TRACE(command.front() + " of " + arguments.front());
        const Words program{"--", built("scenarios-" + m_sanitizer)};
        const Outcome outcome = run(Words{m_installation / "bin/gapline"} + command + program + arguments);
        EXPECT_TRUE(outcome.status == 0 || outcome.status == kUnsupported) << outcome.err;
        EXPECT_FALSE(has(outcome.err, "Sanitizer")) << outcome.err;
    }

    void expectCleanRecording(const Words& arguments, const char* timing = "all") const
    {
        expectClean({"record", "--force", "-o", "t.gapline", "--no-calibration", "--device-timing", timing}, arguments);
    }

private:
    std::string m_sanitizer;
    Scratch m_installation;
};

struct UnderAsan : Sanitized {
    UnderAsan() : Sanitized("asan") {}
};

struct UnderTsan : Sanitized {
    UnderTsan() : Sanitized("tsan") {}
};

TEST_F(UnderAsan, TheTracerRecordsEachPartOfTheApi)
{
    for (const char* name :
         {"buffers", "images", "svm", "command_buffer", "kernel_objects", "events", "introspect", "bad_build",
          "invalid_calls", "nested_release", "late_calls", "fork_child", "counted_zero"})
        expectCleanRecording({name});
    useFakeDriver("costly");
    for (const char* name : {"usm", "other_extensions", "churn", "rare_argument"})
        expectCleanRecording({name}, "auto");
}

TEST_F(UnderAsan, TheRemediesChangeProgramsThatWouldNotice)
{
    const Words everyRemedy{"try", "--everywhere",
                            "drop-wait,add-flush,keep-program,keep-kernel,cache-builds,pool-buffers,skip-upload,stage-"
                            "write,optimise-builds"};
    for (const char* name :
         {"guard_waits", "guard_buffers", "guard_programs", "guard_uploads", "buffers", "images", "svm",
          "kernel_objects", "events", "invalid_calls", "late_calls", "fork_child", "counted_zero"})
        expectClean(everyRemedy, {name});
}

TEST_F(UnderAsan, TheCaptureTakesEachKindOfArgument)
{
    const auto capturing = [](const char* kernel) {
        return Words{"capture", "--force", "-o", "c", "--kernel", kernel};
    };
    expectClean(capturing("increment"), {"kernel_objects"});
    if (run(scenario({"every_argument"})).status != kUnsupported)
        expectClean(capturing("blend"), {"every_argument"});
    if (run(scenario({"words_in_svm"})).status != kUnsupported)
        expectClean(capturing("increment"), {"words_in_svm"});
}

TEST_F(UnderTsan, TheTracerHasNoRaceAmongThreadsCallbacksAndItsSweeper)
{
    for (const char* name : {"shared_queue", "callback_awaits_enqueue", "destructor_wait", "never_waits"})
        expectCleanRecording({name});
    expectCleanRecording({"shared_queue"}, "auto");
    expectCleanRecording({"many_threads", "50"});
    // There the threads switch their queue's profiling on and off.
    useFakeDriver("costly");
    expectCleanRecording({"eventful", "3"}, "auto");
}

} // namespace
} // namespace gapline::test
