#include "collector/launch/helper.h"
#include "collector/launch/install_paths.h"
#include "tests/support/expectations.h"
#include "tests/support/scratch.h"

namespace gapline::test {
namespace {

TEST(HelperProcess, AnswersAgainAfterARefusal)
{
    Helper helper(Environment::inherited());
    try {
        helper.ask(LoadDriver{"libgone.so"});
        FAIL() << "there was no error";
    } catch (const HelperError& error) {
        EXPECT_EQ(error.cause(), HelperError::Cause::Refused);
        EXPECT_TRUE(has(error.what(), "libgone.so"));
    }
    EXPECT_TRUE(has(helper.ask(FindLoader()), "libOpenCL"));
}

TEST(HelperProcess, ThatCannotStartLeavesItsLastWords)
{
    const Scratch folder;
    folder.write("libOpenCL.so.1", "");
    Environment environment = Environment::inherited();
    environment.set("LD_LIBRARY_PATH", folder.path());
    Helper helper(environment);
    EXPECT_THROW(helper.ask(FindLoader()), HelperError);
    EXPECT_TRUE(has(helper.lastWords(), "libOpenCL.so.1"));
}

TEST(HelperProcess, NeedsNoCxxRuntimeOfTheSystems)
{
    const std::string program = readFile(helperPath());
    ASSERT_NE(program.find("libc.so"), std::string::npos);
    for (const char* library : {"libstdc++.so", "libfmt.so"})
        EXPECT_EQ(program.find(library), std::string::npos) << library;
}

} // namespace
} // namespace gapline::test
