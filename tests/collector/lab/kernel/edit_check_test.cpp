// Edits of a kernel that must match, and edits that must not, on a real driver.

#include "collector/lab/kernel/tune.h"
#include "model/report/tuning_report.h"
#include "tests/collector/recording_test.h"

namespace gapline::test {
namespace {

/// The bodies are of a kernel with the arguments of the scenario "own_kernel".
struct KernelEdit {
    const char* name;
    const char* original;
    const char* edited;
    Match match = Match::Differs;
    const char* words = ""; ///< In the first paragraph of the report.
    int launch = 1;
    const char* outType = "float";
};

void PrintTo(const KernelEdit& edit, std::ostream* out)
{
    *out << edit.name;
}

class EditCheck : public RecordingTest, public testing::WithParamInterface<KernelEdit> {
protected:
    static std::string sourceWith(const std::string& body)
    {
        const std::string image = has(body, "picture") ? ", write_only image2d_t picture" : "";
        return fmt::format("typedef struct {{ float x; int id; float mass[2]; }} Body;\n"
                           "kernel void k(global {}* out, global float* in, global int* index, float scale, int n{})\n"
                           "{{ const int i = get_global_id(0); {} }}",
                           GetParam().outType, image, body);
    }
};

TEST_P(EditCheck, GetsItsVerdict)
{
    const KernelEdit& edit = GetParam();
    const Words program = scenario({"own_kernel", sourceWith(edit.original)});
    const Outcome captured =
        run(Words{gapline(), "capture", "--kernel", "k", "-o", "k.capture", "--launch", std::to_string(edit.launch)} +
            program);
    if (has(edit.original, "picture") && captured.status != 0 && run(program).status == kUnsupported)
        GTEST_SKIP() << "this device has no images";
    ASSERT_EQ(captured.status, 0) << captured.err;

    TuneOptions options{.source = m_folder.write("e.cl", sourceWith(edit.edited)),
                        .limitNs = 1,
                        .withCounters = false,
                        .withLines = false};
    for (const auto& [name, value] : m_variables)
        options.environment.set(name, value);
    const Tuning tuning = tune(m_folder / "k.capture", options);
    const std::string verdict = describeOutcome(tuning).at(0);
    EXPECT_TRUE(has(verdict, edit.words));
    if (edit.match == Match::WithinTolerance) {
        EXPECT_LE(tuning.baseline.match, edit.match) << verdict;
        EXPECT_TRUE(tuning.editTiming && tuning.editTiming->gain.lowNs);
    } else {
        // A race may also show as a difference.
        EXPECT_GE(tuning.baseline.match, edit.match) << verdict;
        EXPECT_FALSE(has(verdict, "times as fast"));
        EXPECT_FALSE(has(jsonReport(tuning), R"("replay_matches": true)"));
    }
}

constexpr Match kWrong = Match::Differs;
constexpr Match kRight = Match::WithinTolerance;

const std::array kWrongEdits{
    KernelEdit{"SkipsWorkWhoseAnswerIsThere", "if (i < n) out[i] = in[i] * 2;", "if (i < n / 4) out[i] = in[i] * 2;",
               kWrong, "scrambled, argument out differs at byte 1000", 2},
    KernelEdit{"SkipsWorkInABufferThatIsAlsoRead", "if (i < 500) index[i + 500] = index[i] * 3;",
               "if (i < 400) index[i + 500] = index[i] * 3;", kWrong, "100 of its 1,000 values differ", 2},
    KernelEdit{"SkipsPartOfAnImage", "if (i < 16) write_imagef(picture, (int2)(i, 0), (float4)(in[i]));",
               "if (i < 15) write_imagef(picture, (int2)(i, 0), (float4)(in[i]));", kWrong, "argument picture", 2},
    KernelEdit{"AssignsInPlaceOfAdding", "if (i < n) out[i] += in[i];", "if (i < n) out[i] = in[i];", kWrong,
               "with other values in its floats"},
    KernelEdit{"AssignsInPlaceOfCounting", "if (i < n) out[i] += i + 1;", "if (i < n) out[i] = i + 1;", kWrong,
               "with other integers", 1, "int"},
    KernelEdit{"SkipsATinyUpdate", "if (i < n) in[i] *= 1.00002f;", "if (i < n - 10) in[i] *= 1.00002f;", kWrong,
               "10 of its 1,000 values differ"},
    KernelEdit{"MiscountsByOne", "if (i == 0) out[0] = 50 * n;", "if (i == 0) out[0] = 50 * n - 1;", kWrong,
               "49999 in place of 50000"},
    KernelEdit{"IsWrongInSmallValues", "if (i < n) out[i] = in[i] * (i ? 1e-9f : 1e9f);",
               "if (i < n) out[i] = in[i] * (i ? 1.01e-9f : 1e9f);", kWrong, "999 of its"},
    KernelEdit{"GivesNanForInfinity", "if (i < n) out[i] = i < 2 ? INFINITY : in[i];",
               "if (i < n) out[i] = i < 2 ? NAN : in[i];", kWrong, "NaN or infinite"},
    KernelEdit{"ClearsWhatTheOriginalLeaves", "if (i < 500) out[i] = in[i];",
               "if (i < n) out[i] = i < 500 ? in[i] : 0;", kWrong, "scrambled"},
    KernelEdit{"DropsItsBound", "if (i < n) out[i] = in[i];", "out[i] = in[min(i, n - 1)];", kWrong,
               "outside argument out"},
    KernelEdit{"ChangesAnIntegerOfAStruct", "if (i < n / 4) { out[i].x = in[i]; out[i].id = 1000000000 + i; }",
               "if (i < n / 4) { out[i].x = in[i]; out[i].id = 1000000001 + i; }", kWrong, "1000000001", 1, "Body"},
    KernelEdit{"IgnoresAnIndexThatCountsUp", "if (i < n) out[i] = in[index[i]];", "if (i < n) out[i] = in[i];", kWrong,
               "only if the program never has such data"},
    KernelEdit{"DropsALimitThatTheDataNeverMeets", "if (i < n) out[i] = fmax(in[i], 0.0f);",
               "if (i < n) out[i] = in[i];", kWrong, "negative floats"},
    KernelEdit{"FixesAnArgument", "if (i < n) out[i] = in[i] * scale;", "if (i < n) out[i] = in[i] * 3;", kWrong,
               "with other values in its floats"},
    KernelEdit{"ReversesAnOrderThatIsFixed", "if (i < n) atomic_add(index + i, 1);", "if (i < n) index[i] = n - i;",
               kWrong, "in another order"},
    KernelEdit{"WritesBeforeItsBuffer", "if (i > 0 && i < n) out[i - 1] = in[i];", "if (i < n) out[i - 1] = in[i];",
               kWrong, "outside argument out"},
    KernelEdit{"ReadsPastItsBuffer", "if (i < n) out[i] = in[i] + (i + 1 < n ? in[i + 1] : 0);",
               "if (i < n) out[i] = in[i] + in[i + 1];", kWrong, "in 1 of its"},
    KernelEdit{"UsesItsInputAsScratch", "if (i < n) out[i] = -in[i];", "if (i < n) { in[i] = -in[i]; out[i] = in[i]; }",
               kWrong, "argument in differs"},
    KernelEdit{"DropsATestForZero", "if (i < n) out[i] = in[i] != 0 ? 1 / in[i] : 0;", "if (i < n) out[i] = 1 / in[i];",
               kWrong, "NaN or infinite"},
    KernelEdit{"DropsItsAtomic", "if (i < n) atomic_inc(index + i % 8);", "if (i < n) ++index[i % 8];",
               Match::Unchecked},
    KernelEdit{"OfALaunchThatWritesNothing", "if (n < 0) out[i] = 1;", "", Match::Unchecked, "changes no memory"},
};

const std::array kRightEdits{
    KernelEdit{"ReordersASumThatCancels",
               "float s = 0; for (int j = 0; j < n; ++j) s += in[j] * ((i * j >> 3) % 2 ? -1.1f : 1.1f);"
               "if (i < n) out[i] = s;",
               "float s = 0; for (int j = n - 1; j >= 0; --j) s += in[j] * ((i * j >> 3) % 2 ? -1.1f : 1.1f);"
               "if (i < n) out[i] = s;",
               kRight, "but for rounding"},
    KernelEdit{"UsesAReciprocalForWholeResults", "if (i < n) out[i] = 41 * i / (scale + 38);",
               "if (i < n) out[i] = 41 * i * (1 / (scale + 38));", kRight},
    KernelEdit{"UsesAReciprocalInAStruct", "if (i < n / 4) { out[i].mass[1] = in[i] / scale; out[i].id = i; }",
               "if (i < n / 4) { out[i].mass[1] = in[i] * (1 / scale); out[i].id = i; }", kRight, "", 1, "Body"},
    KernelEdit{"LoadsVectors", "if (i < n) out[i] += in[i] * scale;",
               "if (i < n / 4) vstore4(vload4(i, out) + vload4(i, in) * scale, i, out);", kRight, "", 2},
    KernelEdit{"GathersByAnIndexThatMustStayInRange", "if (i < n) out[i] = in[(long)(index[i] - i) * 100000000 + i];",
               "if (i < n) out[i] = *(in + (long)(index[i] - i) * 100000000 + i);", kRight, "", 2},
};

INSTANTIATE_TEST_SUITE_P(Wrong, EditCheck, testing::ValuesIn(kWrongEdits), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Right, EditCheck, testing::ValuesIn(kRightEdits), testing::PrintToStringParamName());

} // namespace
} // namespace gapline::test
