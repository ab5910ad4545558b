#include "tests/collector/lab/proof_test.h"

#include "collector/launch/process_table.h"

#include <algorithm>
#include <rapidjson/document.h>
#include <rapidjson/pointer.h>
#include <rapidjson/writer.h>

namespace gapline::test {

std::string ProofTest::at(const char* pointer) const
{
    rapidjson::Document document;
    const rapidjson::Value* value = rapidjson::Pointer(pointer).Get(document.Parse(m_traced.out.c_str()));
    rapidjson::StringBuffer text;
    rapidjson::Writer writer(text);
    return value && value->Accept(writer) ? text.GetString() : "missing in " + m_traced.out + m_traced.err;
}

void ProofTest::compare(const std::string& before, const std::string& after, const Words& options)
{
    m_traced = run(m_prefix + Words{gapline(), "compare", "--json", "--runs", "1"} + options +
                   Words{"--commands", before, after});
}

/// It asks the system and not Gapline, so that a fault of Gapline's cannot make a test skip.
bool ProofTest::hasSandbox() const
{
    const Scratch layers;
    const std::string script =
        R"(cd "$0"; mkdir l u w m; mount -t overlay -o lowerdir=l,upperdir=u,workdir=w o m; s=$?; chmod -R u+rwx w; exit $s)";
    return !isEmulated() && run({"unshare", "-Urm", "sh", "-c", script, layers.path()}).status == 0;
}

bool ProofTest::isRunning(const std::string& name) const
{
    const std::vector<ProcessInfo> own = processesWithVariable("TMPDIR=" + m_temporary.path().string(), 0);
    return std::ranges::count(own, name, &ProcessInfo::name) > 0;
}

void ProofTest::expectNothingLeft() const
{
    EXPECT_EQ(m_temporary.listing(), "");
    EXPECT_TRUE(processesWithVariable("TMPDIR=" + m_temporary.path().string(), 0).empty());
}

} // namespace gapline::test
