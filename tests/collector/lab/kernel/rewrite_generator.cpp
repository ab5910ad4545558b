#include "tests/collector/lab/kernel/rewrite_generator.h"

#include "collector/lab/kernel/rewrites/user_text.h"

#include <bit>
#include <fmt/ranges.h>

namespace gapline::test {
namespace {

constexpr const char* kGeneratedParameters =
    "global T* out, __global T *acc, const global T* a, global const T b[], int n, uint m, int first";

constexpr const char* kGeneratedMacros = R"(#define PLANE 512
#define SIDE 4
#define AT(slot) (((slot) & 7) * PLANE + item)
#define ADD(to, value) to += (value)
#define TWICE(value) ((value) + (value))
#define ID(dimension) get_global_id(dimension)
)";

constexpr const char* kGeneratedHelpers = R"(
void add_up(global T* to, const global T* from, int item, int count)
{
    for (int j = 0; j < count; ++j)
        to[item] += from[AT(j)];
}

T column(void) { return get_global_id(0) % 5; }

T peek(const global T* from, int item) { return from[AT(1)]; }

void step_along(global T* to, int item, int* slot)
{
    for (int j = 0; j < 3; ++j) {
        to[AT(*slot)] += 1;
        ++*slot;
    }
}
)";

/// Each random choice is a statement of its own, since compilers evaluate arguments in different orders.
class ProgramWriter {
public:
    ProgramWriter(uint32_t seed, Dice& dice) : m_dice(dice)
    {
        // These go by the seed, so that a few seeds in a row have all of them.
        m_program.hasFloats = seed % 3 == 1;
        m_program.hasBarriers = seed % 4 == 3;
        m_program.dimensions = seed % 2 == 0 || seed % 8 == 3 ? 2 : 1;
        m_program.options = seed % 5 == 2 ? "-DTRIPS=3 -cl-opt-disable" : "-DTRIPS=4";
        m_program.isStrided = seed % 12 == 5;
        if (seed % 7 == 6)
            m_program.options += " -cl-std=CL2.0";
    }

    GeneratedProgram write()
    {
        const std::string body = m_program.isStrided ? stridedLoop() : bodyForOneItem();
        const char* type = m_program.hasFloats ? "float" : "uint";
        m_program.start = fmt::format(fmt::runtime(m_dice.oneOf({"typedef {} T;\n", "#define T {}\n"})), type);
        m_program.start += kGeneratedMacros;
        const bool sharesHelpers = m_dice.oneIn(3);
        if (sharesHelpers)
            m_program.start += kGeneratedHelpers;
        (m_dice.oneIn(2) ? m_program.start : m_program.end) += second(sharesHelpers);

        const std::string head = m_dice.oneOf({"kernel void k", "// The kernel.\n__kernel void\nk"});
        const std::string step = m_dice.oneOf({"    ", "\t", "  "});
        m_program.source =
            fmt::format("{}{}\n{}({})\n{{{}\n}}\n{}", m_program.start, sharesHelpers ? "" : kGeneratedHelpers, head,
                        kGeneratedParameters, indented("\n" + body, step), m_program.end);
        return m_program;
    }

private:
    std::string bodyForOneItem()
    {
        std::string body = ids();
        if (m_program.hasBarriers)
            body += exchange();
        body += m_dice.oneIn(2) ? plainSum() : sum();
        for (uint32_t count = 1 + m_dice.below(3); count > 0; --count)
            body += statement();
        if (m_program.hasFloats)
            body += math();
        return body + "out[AT(7)] += x * 3 + y * 5;";
    }

    /// Here it is an iteration that owns an element of each plane.
    std::string stridedLoop()
    {
        const std::string type = m_dice.oneOf({"int", "long"});
        const std::string start =
            m_dice.oneOf({"get_group_id(0) * get_local_size(0) + get_local_id(0)", "get_global_id(0)"});
        const std::string bound = m_dice.oneOf({"n * 37 + first", "m << 4", "100"});
        const std::string work = m_dice.oneOf({
            "out[item] += a[AT(m)] + b[item * 3];",
            "T sum = 0;\n    for (int i = 0; i < n; ++i) sum += a[AT(i)];\n    acc[item] = sum;",
            "if (a[item] > 4) continue;\n    out[item] = acc[item] + item;",
            "out[item] += a[item];\n    acc[item] += a[item];",
            "out[item] += ++count;",
        });
        return fmt::format("int count = 0;\nconst int step = get_global_size(0);\n"
                           "for ({} item = {}; item < ({}); item += step) {{\n    {}\n}}",
                           type, start, bound, work);
    }

    static std::string second(bool usesHelpers)
    {
        const char* work =
            usesHelpers ? "add_up(out, a, item, n);\n    acc[item] += column();" : "out[item] += a[AT(n)] + ID(1);";
        return fmt::format("\nkernel void second({})\n{{\n    int item = ID(1) * 20 + ID(0);\n    {}\n}}\n",
                           kGeneratedParameters, work);
    }

    std::string ids()
    {
        const std::string type = m_dice.oneOf({"int", "const size_t", "uint"});
        const std::string x = m_dice.oneOf({"get_global_id(0)", "get_global_id(0)", "ID(0)"});
        const std::string y = m_program.dimensions == 2 ? "get_global_id(1)" : "0";
        const std::string width = m_dice.oneOf({"20", "(get_global_offset(0) + get_global_size(0))"});
        return fmt::format("{0} x = {1}, y = {2};\nconst int item = y * {3} + x;\nint i;\n", type, x, y, width);
    }

    std::string ownElement()
    {
        const std::string buffer = m_dice.oneOf({"out", "acc"});
        return fmt::format("{}[{}]", buffer, m_dice.oneOf({"item", "AT(1)", "2 * PLANE + item", "AT(n)"}));
    }

    std::string term()
    {
        return m_dice.oneOf({"a[AT(i)]", "a[AT(i)]", "a[item] * 2", "a[AT(i + 1)] + b[(item * 7 + i) & 1023]",
                             "TWICE(a[AT(i)])", "b[m * 9 + x]", "(i & 3)", "peek(a, item)"});
    }

    std::string loopHead()
    {
        const std::string pragma =
            m_dice.oneOf({"", "", "", "#pragma unroll 2\n", "// See #12.\n#pragma unroll 1\n", "/* A sum. */\n"});
        return pragma + m_dice.oneOf({"for (int i = 0; i < n; ++i)", "for (i = 0; i < n; i++)",
                                      "for (uint i = 0; i < m; i += 2)", "for (int i = first; i < n; ++i)",
                                      "for (int i = 0; i < TRIPS; ++i)", "for (int i = 1; i < 4; ++i)",
                                      "for (int i = x % 3 - 1; i < n; ++i)", "for (int i = m - 2; i < n; ++i)",
                                      "for (size_t i = 0; i < m >> 1; ++i)", "for (int i = n; i > 0; --i)"});
    }

    std::string update(const std::string& element)
    {
        const std::string value = term();
        const std::string form =
            m_dice.oneOf({"{0} += {1};", "{0} += {1};", "{0} = {0} + {1};", "{0} = {1};", "ADD({0}, {1});"});
        return fmt::format(fmt::runtime(form), element, value);
    }

    /// What else a loop does, which may or may not allow its sum to be kept in a register.
    std::string besides(const std::string& element)
    {
        switch (m_dice.below(6)) {
        case 0:
            return m_dice.oneOf({"if (i == 2) break;", "if (a[item] > 4) continue;", "if (i > x + 1) return;"});
        case 1:
            return fmt::format("acc[AT(5)] += {};", element);
        case 2:
            return fmt::format("for (int j = 0; j < first; ++j) {} += 1;", element);
        case 3:
            return fmt::format("if (i & 1) {} += 2;", element);
        default:
            return update(ownElement());
        }
    }

    /// Few of the other sums can be kept in a register.
    std::string plainSum()
    {
        const std::string head = loopHead();
        return fmt::format("{}\n    {} += a[AT(i)];\n", head, ownElement());
    }

    std::string sum()
    {
        std::string text;
        std::string element = ownElement();
        if (m_dice.oneIn(4)) {
            const std::string pointer = fmt::format("p{}", ++m_names);
            text += fmt::format("global T* {} = &{};\n", pointer, element);
            element = "*" + pointer;
        }
        if (m_dice.oneIn(3))
            text += element + " = 0;\n";
        text += loopHead();
        std::array lines{update(element), std::string()};
        if (m_dice.oneIn(2))
            return text + m_dice.oneOf({" ", "\n    "}) + lines[0] + "\n";
        lines[1] = besides(element);
        if (m_dice.oneIn(2))
            std::swap(lines[0], lines[1]);
        return text + fmt::format(" {{\n    {}\n    {}\n}} // Done.\n", lines[0], lines[1]);
    }

    std::string statement()
    {
        if (m_dice.oneIn(4))
            return sum();
        const std::string form = m_dice.oneOf({
            "if (x >= m + 3 || y == 2)\n    return;\n",
            "if (n < first) {{ out[item] = 1; return; }}\n",
            "add_up(acc, a, item, n);\n",
            "add_up(out + PLANE, a, item, first);\n",
            "out[AT(3)] += column();\n",
            "acc[AT(4)] += get_global_size(0) * 2 + get_global_size(1) + get_global_offset(1) + get_global_id(2);\n",
            "out[item] = a[item] + 1;\nacc[AT(1)] = a[item] + out[AT(1)];\nout[AT(2)] += a[AT(1)] + out[item];\n",
            "T {0}[4];\nfor (i = 0; i < 4; ++i)\n    {0}[i] = a[AT(i)];\nacc[AT(6)] += {0}[m % 4] + {0}[x & 3];\n",
            "global T* {0} = x & 1 ? out : acc;\nfor (i = 0; i < n; ++i)\n    {0}[item] += a[AT(i)];\n",
            "global T* {0} = out;\nout = acc;\nacc = {0};\n",
            "int {0} = 1;\nstep_along(acc, item, &{0});\n",
            "int {0}[1] = {{0}}, *{0}p = {0};\nfor (i = 0; i < n; ++i) {{ out[AT({0}[0])] += 1; *{0}p += 1; }}\n",
            "const int {0} = 1;\nfor (i = 0; i < n; ++i) {{ const int {0} = 2; acc[AT({0})] += a[item]; }}\n",
            "i = n;\nwhile (i-- > 0)\n    out[AT(2)] += a[AT(i)];\n",
            "i = 0;\ndo acc[item] += 1; while (++i < first);\n",
            "switch (m) {{\ncase 1: out[item] = 0;\ndefault:;\n    for (i = 0; i < n; ++i) out[item] += 2;\n}}\n",
        });
        return fmt::format(fmt::runtime(form), fmt::format("v{}", ++m_names));
    }

    std::string math()
    {
        return "const float value = fmin(a[AT(2)], 9.0f) + 1;\n" +
               m_dice.oneOf({"acc[AT(7)] = 0.1 * pow(value, 2) + sqrt(value);\n",
                             "double wide = value / 3.0;\nacc[AT(7)] = wide + 40 / pow(value + 1, 1.5f);\n",
                             "acc[AT(7)] = exp(value / 8) * 1e-1 + pown(value, -2);\n"});
    }

    /// Work-items pass values to one another. It comes before any return, so that all of them reach each barrier.
    std::string exchange()
    {
        std::string text = m_dice.oneOf({"local T tile[SIDE][SIDE];\n", "__local T tile[4][1 << 2]; // A tile.\n",
                                         "local T spare[2], tile[SIDE][SIDE];\n"});
        text += m_program.dimensions == 2 ? "int lx = get_local_id(0), ly = get_local_id(1);\n"
                                          : "int lx = get_local_id(0) % SIDE, ly = get_local_id(0) / SIDE;\n";
        const std::string fill = "tile[ly][lx] = a[item];\nbarrier(CLK_LOCAL_MEM_FENCE);\n";
        text += m_dice.oneOf({
            fill + "out[item] += tile[lx][ly];\n",
            fill + "for (i = 0; i < SIDE; ++i)\n    out[item] += tile[i][lx];\n",
            "for (int t = 0; t < 2; ++t) {\n" + fill + "acc[item] += tile[lx][ly];\nbarrier(CLK_LOCAL_MEM_FENCE);\n}\n",
            fill + "out[item] += tile[lx][ly];\nbarrier(CLK_GLOBAL_MEM_FENCE);\n"
                   "T theirs = out[item - lx + (lx ^ 1)];\nbarrier(CLK_GLOBAL_MEM_FENCE);\nacc[item] += theirs;\n",
        });
        // These see how the array is laid out.
        return text + m_dice.oneOf({"", "", "", "", "out[AT(1)] += sizeof tile;\n"});
    }

    Dice& m_dice;
    GeneratedProgram m_program;
    int m_names = 0;
};

void chooseShape(const GeneratedProgram& program, GeneratedLaunch& launch, Dice& dice)
{
    const bool isFlat = program.dimensions == 1;
    const uint64_t unit = program.hasBarriers || !dice.oneIn(4) ? 4 : 3;
    launch.global = {unit * (1 + dice.below(4)) * (isFlat ? 4 : 1)};
    if (!isFlat)
        launch.global.push_back(dice.oneIn(2) ? launch.global[0] : unit * (1 + dice.below(4)));
    launch.origin.assign(program.dimensions, 0);
    if (dice.oneIn(3))
        std::ranges::generate(launch.origin, [&] { return dice.below(4); });
    launch.group = {};
    if (program.hasBarriers)
        launch.group = isFlat ? WorkSize{16} : WorkSize{4, 4};
    else if (dice.oneIn(3))
        launch.group.assign(program.dimensions, 1);
}

void chooseScalars(GeneratedLaunch& launch, Dice& dice, size_t rarity)
{
    constexpr std::array kLeast{-1, 0, -2};
    for (size_t i = 0; i < kLeast.size(); ++i) {
        if (dice.oneIn(rarity))
            launch.scalars[i] = kLeast[i] + static_cast<int32_t>(dice.below(6));
    }
}

void choosePlanes(GeneratedLaunch& launch, Dice& dice, bool shouldOverlap)
{
    for (size_t i = 0; i < kGeneratedBuffers; ++i)
        launch.firstPlanes[i] = i * kPlanesOfBuffer;
    if (!shouldOverlap)
        return;
    // Work-items read all of b, so nothing that is written may overlap it.
    constexpr std::array<std::pair<size_t, size_t>, 5> kMoves{{{2, 0}, {2, 0}, {2, 1}, {1, 0}, {3, 2}}};
    const auto [moved, onto] = kMoves[dice.below(kMoves.size())];
    launch.firstPlanes[moved] = launch.firstPlanes[onto] + (dice.oneIn(2) ? 0 : 1 + dice.below(2));
}

} // namespace

bool GeneratedLaunch::overlaps(size_t first, size_t second) const
{
    if (std::max(first, second) >= kGeneratedBuffers)
        return false;
    const auto [low, high] = std::minmax(firstPlanes[first], firstPlanes[second]);
    return high - low < kPlanesOfBuffer;
}

std::string GeneratedLaunch::describe() const
{
    return fmt::format("planes {}, scalars {}, offset {}, global {}, group {}", firstPlanes, scalars, origin, global,
                       group);
}

CapturedLaunch GeneratedRun::capture() const
{
    const GeneratedLaunch& captured = launches[0];
    const auto isAlwaysSame = [&](const auto& partOf) {
        return std::ranges::all_of(launches, [&](const auto& launch) { return partOf(launch) == partOf(captured); });
    };
    CapturedLaunch capture{.kernel = "k",
                           .program = {.source = program.source, .options = program.options},
                           .origin = captured.origin,
                           .global = captured.global,
                           .group = captured.group};
    RunFacts& facts = capture.facts.emplace();
    facts.launches = launches.size();
    facts.hasOneGroupSize = isAlwaysSame([](const GeneratedLaunch& launch) { return launch.group; });
    facts.hasOneOrigin = isAlwaysSame([](const GeneratedLaunch& launch) { return launch.origin; });
    for (uint32_t first = 0; first < kGeneratedBuffers; ++first) {
        capture.arguments.push_back({.kind = CapturedArgument::Kind::Buffer});
        for (uint32_t second = first + 1; second < kGeneratedBuffers; ++second) {
            if (std::ranges::any_of(launches, [&](const auto& launch) { return launch.overlaps(first, second); }))
                facts.overlaps.push_back({first, second});
        }
    }
    for (uint32_t i = 0; i < captured.scalars.size(); ++i) {
        const auto bytes = std::bit_cast<std::array<char, sizeof(int32_t)>>(captured.scalars[i]);
        capture.arguments.push_back({.value = {bytes.begin(), bytes.end()}});
        if (!isAlwaysSame([&](const GeneratedLaunch& launch) { return launch.scalars[i]; }))
            facts.varying.push_back(kGeneratedBuffers + i);
    }
    for (const GeneratedLaunch& launch : launches) {
        auto size = std::ranges::find(capture.sizes, launch.global, &SizeCount::global);
        if (size == capture.sizes.end())
            size = capture.sizes.insert(size, {launch.global});
        ++size->launches;
    }
    return capture;
}

GeneratedRun generateRun(uint32_t seed)
{
    Dice dice(seed);
    GeneratedRun run{.program = ProgramWriter(seed, dice).write()};
    GeneratedLaunch launch;
    chooseShape(run.program, launch, dice);
    chooseScalars(launch, dice, 1);
    const bool hasOverlaps = dice.oneIn(2) && !run.program.isStrided;
    for (int count = 0; count < 3; ++count) {
        choosePlanes(launch, dice, hasOverlaps && count > 0);
        run.launches.push_back(launch);
        chooseScalars(launch, dice, 4);
        if (dice.oneIn(5))
            chooseShape(run.program, launch, dice);
    }
    for (int count = 0; count < 8; ++count) {
        chooseShape(run.program, launch, dice);
        chooseScalars(launch, dice, 2);
        choosePlanes(launch, dice, count % 2 == 0);
        run.outside.push_back(launch);
    }
    if (!run.program.hasBarriers && run.program.dimensions == 2) {
        launch.origin = {1};
        launch.global = {8};
        launch.group = {};
        run.outside.push_back(launch);
    }
    return run;
}

std::vector<uint32_t> generateMemory(const GeneratedProgram& program, Dice& dice)
{
    std::vector<uint32_t> memory(kGeneratedElements);
    for (uint32_t& element : memory) {
        element = 1 + dice.below(8);
        if (program.hasFloats)
            element = std::bit_cast<uint32_t>(static_cast<float>(element));
    }
    return memory;
}

} // namespace gapline::test
