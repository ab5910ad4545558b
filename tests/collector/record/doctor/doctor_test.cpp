#include "tests/collector/recording_test.h"

namespace gapline::test {
namespace {

using Doctor = RecordingTest;

TEST_F(Doctor, ListsWhatIsThereAndMakesATrialRecording)
{
    const Outcome outcome = run({gapline(), "doctor"});
    EXPECT_EQ(outcome.status, 0) << outcome.out;
    for (const char* part :
         {"libOpenCL.so", "in use", "OpenCL ", givesTimes() ? "160 of 160 commands timed" : "0 of 160 commands timed",
          givesTimes() ? "clock: within" : "does not time commands"})
        EXPECT_TRUE(has(outcome.out, part));
    EXPECT_EQ(m_folder.listing() + m_temporary.listing(), "");
}

TEST_F(Doctor, SaysWhatToMend)
{
    m_folder.write("gone.icd", "libgone.so\n");
    m_variables["OCL_ICD_VENDORS"] = m_folder / "";
    const Outcome outcome = run({gapline(), "doctor"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_TRUE(has(outcome.out, "gone.icd names a driver that does not load (libgone.so: cannot open"));
    EXPECT_TRUE(has(outcome.out, "There is no OpenCL device"));
}

} // namespace
} // namespace gapline::test
