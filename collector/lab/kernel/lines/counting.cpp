#include "collector/lab/kernel/lines/counting.h"

#include "collector/wire/bytes.h"
#include "model/base/statistics.h"

#include <fmt/format.h>

#include <bit>

namespace gapline {
namespace {

/// Work-groups add to different copies of the totals, so that they seldom wait for each other.
constexpr uint64_t kShardCount = 64;
constexpr uint64_t kMostSampledLanes = 1024;
constexpr uint64_t kMostSamplesOfLane = 32;
constexpr uint64_t kLeastSampledSubGroups = 4;
constexpr uint64_t kMostSampleWords = uint64_t{4} << 20;

/// It needs only OpenCL C 1.1. The sampled sub-groups are spread evenly, each at a scattered place in its stretch.
constexpr const char* kCountingRuntime = R"(
GAPLINE_APART ulong gapline_note(__private gapline_state* s, uint probe, uint region, ulong value)
{
    if (s->row && s->counts[region] <= GAPLINE_SAMPLES)
        s->row[GAPLINE_COUNTERS + probe * GAPLINE_SAMPLES + s->counts[region] - 1] = value;
    return value;
}
GAPLINE_APART void gapline_enter(__private gapline_state* s, uint region, uint step)
{
    ++s->counts[region];
    if (GAPLINE_SAMPLES)
        gapline_note(s, region, region, step);
}
GAPLINE_APART ulong gapline_mark(__private gapline_state* s, ulong base, ulong bytes, ulong shift, ulong map, uint size, ulong address)
{
    ulong at = address - base;
    if (at < bytes) {
        __global char* marks = s->extra + map;
        ulong last = (min(at + size, bytes) - 1 + shift) / GAPLINE_LINE;
        for (uint i = 0; i < size; i += GAPLINE_LINE) {
            ulong line = min((at + shift + i) / GAPLINE_LINE, last);
            if (!marks[line])
                marks[line] = 1;
        }
        if (size > 8 && !marks[last])
            marks[last] = 1;
    }
    return address;
}
ulong gapline_group(void)
{
    return get_group_id(0) + get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2));
}
ulong gapline_item(void)
{
    return get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
}
ulong gapline_scatter(ulong number)
{
    return (number * 0x9E3779B97F4A7C15UL) >> 33;
}
bool gapline_is_left_out(void)
{
    ulong group = gapline_group();
    ulong groups = get_num_groups(0) * get_num_groups(1) * get_num_groups(2);
    ulong stretch = min((ulong)GAPLINE_GROUPS_FOR_ONE, groups);
    return GAPLINE_GROUPS_FOR_ONE > 1 && group % stretch != gapline_scatter(group / stretch) % stretch;
}
GAPLINE_APART void gapline_place(__private gapline_state* s, ulong group, ulong groups, ulong item, ulong items)
{
    s->shard = group % GAPLINE_SHARDS;
    s->isFirst = item == 0;
    if (!GAPLINE_SAMPLES)
        return;
    ulong room = GAPLINE_IS_CPU ? items : (items + GAPLINE_WIDTH - 1) / GAPLINE_WIDTH * GAPLINE_WIDTH;
    ulong lanes = (groups + GAPLINE_GROUPS_FOR_ONE - 1) / GAPLINE_GROUPS_FOR_ONE * room;
    ulong lane = group / GAPLINE_GROUPS_FOR_ONE * room + item;
    ulong stretch = (lanes + GAPLINE_WIDTH * GAPLINE_SUB_GROUPS - 1) / (GAPLINE_WIDTH * GAPLINE_SUB_GROUPS);
    ulong slot = lane / GAPLINE_WIDTH / stretch;
    ulong row = slot * GAPLINE_WIDTH + lane % GAPLINE_WIDTH;
    if (slot < GAPLINE_SUB_GROUPS && lane / GAPLINE_WIDTH - slot * stretch == gapline_scatter(slot) % stretch)
        s->row = (__global ulong*)s->extra + GAPLINE_SHARDS * GAPLINE_SHARD + row * GAPLINE_ROW;
}
void gapline_begin(__private gapline_state* s)
{
    gapline_place(s, gapline_group(), get_num_groups(0) * get_num_groups(1) * get_num_groups(2), gapline_item(),
                  get_local_size(0) * get_local_size(1) * get_local_size(2));
}
GAPLINE_APART void gapline_end(__private gapline_state* s)
{
    volatile __global uint* totals = (__global uint*)s->extra + 2 * s->shard * GAPLINE_SHARD;
    for (uint i = 0; i < GAPLINE_COUNTERS; ++i) {
        ulong count = s->counts[i];
        if (count == 0)
            continue;
        uint low = (uint)count;
        uint high = (uint)(count >> 32) + (atomic_add(totals + 2 * i, low) > ~low);
        if (high)
            atomic_add(totals + 2 * i + 1, high);
        if (s->row)
            s->row[i] = count;
    }
}
GAPLINE_APART ulong gapline_copy(__private gapline_state* s, uint counter, ulong count)
{
    if (s->isFirst)
        s->counts[counter] += count;
    return count;
}
)";

uint64_t wordAt(std::string_view words, uint64_t index)
{
    return valueIn<uint64_t>(words, index * sizeof(uint64_t));
}

} // namespace

LaneModel LaneModel::of(const ReplayedKernel& kernel)
{
    // A run of 64 fills a cache line even with bytes.
    if (kernel.isCpu)
        return {.isCpu = true, .width = 64, .lineBytes = kCacheLineBytes};
    return {.width = std::clamp<uint64_t>(std::bit_floor(kernel.preferredMultiple), 8, 64), .lineBytes = 32};
}

Counting::Counting(const KernelCode& code, const CodeRegions& regions, const std::vector<Access>& accesses,
                   const CapturedLaunch& launch, LaneModel model, Options options)
    : m_code(code), m_regions(regions), m_launch(launch), m_model(model), m_options(std::move(options))
{
    for (const Access& access : accesses) {
        if (access.form == Access::Form::GroupCopy && access.writes)
            m_copies.push_back(access.node);
    }
    if (!m_options.takesSamples)
        return;
    m_probes.resize(regions.all().size());
    for (const Access& access : accesses) {
        if (access.space != Space::Private && !pointerTypeOf(code, access).empty())
            m_probes.push_back({access.node, &access});
    }
    for (const NodeId node : m_options.watched)
        m_probes.push_back({node});
    planSamples();

    for (const size_t argument : argumentsReachedBy({.space = Space::Global, .homes = {kNoNode}})) {
        const size_t block = launch.arguments[argument].block;
        m_marked[block].lineCount = launch.blocks[block].bytes / model.lineBytes + 1;
    }
    uint64_t offset = returnedBytes();
    for (auto& [block, marked] : m_marked)
        marked.offset = std::exchange(offset, offset + 2 * marked.lineCount);
}

void Counting::planSamples()
{
    m_subGroupCount = kMostSampledLanes / m_model.width;
    m_samplesOfLane = kMostSamplesOfLane;
    while (m_subGroupCount * m_model.width * wordsOfRow() > kMostSampleWords && m_samplesOfLane > 1) {
        if (m_subGroupCount > kLeastSampledSubGroups)
            m_subGroupCount /= 2;
        else
            m_samplesOfLane /= 2;
    }
}

uint64_t Counting::wordsOfShard() const
{
    constexpr uint64_t kWordsApart = 16;
    return (counterCount() / kWordsApart + 1) * kWordsApart;
}

uint64_t Counting::rowAt(uint64_t subGroup, uint64_t lane) const
{
    return kShardCount * wordsOfShard() + (subGroup * m_model.width + lane) * wordsOfRow();
}

void Counting::declareRuntime(VariantWriter& writer) const
{
    const std::map<std::string, uint64_t> constants{
        {"SAMPLES", m_samplesOfLane}, {"COUNTERS", counterCount()},
        {"LINE", m_model.lineBytes},  {"IS_CPU", m_model.isCpu},
        {"WIDTH", m_model.width},     {"SUB_GROUPS", std::max<uint64_t>(m_subGroupCount, 1)},
        {"SHARDS", kShardCount},      {"SHARD", wordsOfShard()},
        {"ROW", wordsOfRow()},        {"GROUPS_FOR_ONE", m_options.groupsForOne}};
    for (const auto& [name, value] : constants)
        writer.declare(fmt::format("#define GAPLINE_{} {}", name, value));
    // A CPU's driver makes loops over work-items. With more branches in the kernel, PoCL 3 gets that wrong around
    // barriers, and Intel's runtime in nested loops.
    writer.declare(fmt::format("#define GAPLINE_APART {}", m_model.isCpu ? "__attribute__((noinline))" : ""));
    writer.declare(kCountingRuntime);
    writer.addToState(fmt::format("__global ulong* row; uint shard; uint isFirst; ulong counts[{}];", counterCount()));
    if (m_options.groupsForOne > 1)
        writer.addAtStart("if (gapline_is_left_out()) return;");
    writer.addAtStart("gapline_begin(gapline); gapline_enter(gapline, 0, gapline_step);");
    writer.addAtEnd("gapline_end(gapline);");
}

/// Each iteration of a loop has a step of its own, which hides the one outside.
void Counting::countRegions(VariantWriter& writer) const
{
    using Start = CodeRegions::Region::Start;
    for (size_t number = 1; number < m_regions.all().size(); ++number) {
        const auto& [start, first, decider] = m_regions.all()[number];
        const std::string enter = fmt::format("gapline_enter(gapline, {}, gapline_step)", number);
        if (start == Start::Expression) {
            writer.wrap(first, "(" + enter + ", ", ")");
        } else if (start == Start::Statement) {
            writer.wrap(first, " " + enter + ";");
        } else if (start == Start::LoopBody) {
            writer.wrap(decider, fmt::format(" {{ uint gapline_turn = gapline_step * 1000003u + {}u * 7919u;", number),
                        "}");
            writer.wrap(first, " { uint gapline_step = ++gapline_turn; " + enter + ";", "}");
        } else {
            writer.wrap(first, " { " + enter + ";", "}");
        }
    }
}

void Counting::countCopies(VariantWriter& writer) const
{
    for (size_t i = 0; i < m_copies.size(); ++i)
        writer.wrap(m_code[m_copies[i]].children[2],
                    fmt::format("(size_t)gapline_copy(gapline, {}, (", m_regions.all().size() + i), "))");
}

std::vector<size_t> Counting::argumentsReachedBy(const Access& access) const
{
    std::vector<size_t> arguments;
    const std::vector<NodeId>& parameters = m_code[m_code.kernel()].children;
    const bool mayBeGlobal = access.space == Space::Global || access.space == Space::Generic;
    for (size_t i = 0; mayBeGlobal && i < m_launch.arguments.size(); ++i) {
        const CodeType& type = m_code.typeOf(parameters[i]);
        const bool isGlobal = type.kind == CodeType::Kind::Pointer && m_code.innerOf(type).space == Space::Global;
        if (isGlobal && m_launch.arguments[i].hasBlock() &&
            (access.homes.contains(parameters[i]) || access.homes.contains(kNoNode)))
            arguments.push_back(i);
    }
    return arguments;
}

void Counting::sampleAccess(VariantWriter& writer, const Access& access, size_t probe) const
{
    std::string before = fmt::format("(size_t)gapline_note(gapline, {}, {}, ", probe, m_regions.of(access.node));
    std::string after = ")";
    for (const size_t index : argumentsReachedBy(access)) {
        const CapturedArgument& argument = m_launch.arguments[index];
        const MarkedBlock& marked = m_marked.at(argument.block);
        for (const bool isWrite : {false, true}) {
            if (isWrite ? !access.writes : !access.reads)
                continue;
            before += fmt::format("gapline_mark(gapline, (size_t)gapline->bases[{}], {}UL, {}UL, {}UL, {}, ", index,
                                  argument.bytes, argument.offset, marked.offset + (isWrite ? marked.lineCount : 0),
                                  access.bytes);
            after += ")";
        }
    }
    writer.redirect(access, before + "(size_t)", after);
}

void Counting::sampleValue(VariantWriter& writer, NodeId node, size_t probe) const
{
    const CodeType& type = m_code.typeOf(node);
    const std::string note = fmt::format("gapline_note(gapline, {}, {}, ", probe, m_regions.of(node));
    if (type.kind == CodeType::Kind::Integer)
        writer.wrap(node, fmt::format("(({0}){1}({0})(", type.name, note), ")))");
    else if (type.isDouble())
        writer.wrap(node, "as_double(" + note + "as_ulong((double)(", "))))");
    else
        writer.wrap(node, "as_float((uint)" + note + "as_uint((float)(", "))))");
}

void Counting::instrument(VariantWriter& writer) const
{
    uint64_t bytes = returnedBytes();
    for (const auto& [block, marked] : m_marked)
        bytes += 2 * marked.lineCount;
    writer.reserve(bytes);
    if (!m_model.isCpu)
        writer.requireGroup();
    declareRuntime(writer);
    countRegions(writer);
    countCopies(writer);
    // A value that is loaded from memory is noted outside its access.
    for (size_t probe = m_probes.size(); probe-- > m_regions.all().size();) {
        if (m_probes[probe].access)
            sampleAccess(writer, *m_probes[probe].access, probe);
        else
            sampleValue(writer, m_probes[probe].node, probe);
    }
}

KernelVariant Counting::finish(VariantWriter& writer) const
{
    KernelVariant variant = writer.finish();
    variant.returnedBytes = returnedBytes();
    for (const auto& [block, marked] : m_marked)
        variant.markBytes.insert(variant.markBytes.end(), 2, marked.lineCount);
    return variant;
}

LaneSamples Counting::samplesOf(std::string_view words, size_t probe, size_t region) const
{
    LaneSamples samples;
    for (uint64_t subGroup = 0; subGroup < m_subGroupCount; ++subGroup) {
        std::vector<LaneSample> found;
        std::map<std::pair<uint64_t, uint32_t>, uint32_t> turns;
        for (uint32_t lane = 0; lane < m_model.width; ++lane) {
            const uint64_t row = rowAt(subGroup, lane);
            std::map<uint64_t, uint32_t> visits;
            for (uint64_t i = 0; i < std::min(wordAt(words, row + region), m_samplesOfLane); ++i) {
                const uint64_t step = wordAt(words, row + counterCount() + region * m_samplesOfLane + i);
                const uint32_t turn = turns.try_emplace({step, visits[step]++}, turns.size()).first->second;
                found.push_back({lane, turn, wordAt(words, row + counterCount() + probe * m_samplesOfLane + i)});
            }
        }
        samples.push_back(std::move(found));
    }
    return samples;
}

/// A sub-group passes through a region at least once for each turn, and at least as often as its busiest lane.
double Counting::activeShareOf(std::string_view words, size_t region) const
{
    const LaneSamples samples = samplesOf(words, region, region);
    double active = 0;
    double issued = 0;
    for (uint64_t subGroup = 0; subGroup < m_subGroupCount; ++subGroup) {
        double laneCount = 0;
        double total = 0;
        double passes = 0;
        for (uint64_t lane = 0; lane < m_model.width; ++lane) {
            const auto count = static_cast<double>(wordAt(words, rowAt(subGroup, lane) + region));
            laneCount += wordAt(words, rowAt(subGroup, lane)) > 0 ? 1 : 0;
            total += count;
            passes = std::max(passes, count);
        }
        if (const std::vector<LaneSample>& sampled = samples[subGroup]; !sampled.empty()) {
            const double turns = std::ranges::max(sampled, {}, &LaneSample::turn).turn + 1;
            passes = std::max(passes, total * turns / static_cast<double>(sampled.size()));
        }
        active += total;
        issued += passes * laneCount;
    }
    return issued > 0 ? active / issued : 1;
}

KernelCounts Counting::read(const ReplayResult& result) const
{
    const std::string_view words = result.returned;
    std::vector<int64_t> totals(counterCount());
    for (uint64_t i = 0; i < kShardCount * wordsOfShard(); ++i) {
        if (i % wordsOfShard() < totals.size())
            totals[i % wordsOfShard()] += static_cast<int64_t>(wordAt(words, i));
    }
    if (m_options.groupsForOne > 1) {
        const double factor = ratio(static_cast<int64_t>(itemsOf(m_launch.global)), totals[0]);
        std::ranges::transform(totals, totals.begin(), [&](int64_t total) { return scaled(total, factor); });
    }

    KernelCounts counts{.samplesOfLane = m_samplesOfLane};
    const size_t regionCount = m_regions.all().size();
    for (size_t i = 0; i < m_copies.size(); ++i)
        counts.copiedCounts[m_copies[i]] = totals[regionCount + i];
    totals.resize(regionCount);
    counts.ofRegions = std::move(totals);
    for (size_t probe = 0; probe < m_probes.size(); ++probe) {
        const auto& [node, access] = m_probes[probe];
        if (probe < regionCount)
            counts.activeShares.push_back(activeShareOf(words, probe));
        else
            (access ? counts.addresses : counts.values)[node] = samplesOf(words, probe, m_regions.of(node));
    }
    size_t map = 0;
    const auto nextBytes = [&] { return static_cast<int64_t>(result.markCounts.at(map++) * m_model.lineBytes); };
    for (const auto& [block, marked] : m_marked) {
        counts.footprints[block] = {nextBytes(), nextBytes()};
        // The groups that were left out may read all the rest.
        if (m_options.groupsForOne > 1)
            counts.footprints[block].readBytes = static_cast<int64_t>(m_launch.blocks[block].bytes);
    }
    return counts;
}

} // namespace gapline
