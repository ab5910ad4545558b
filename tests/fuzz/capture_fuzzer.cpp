// A libFuzzer target for the capture file. Whatever opens must keep the promises of CaptureFile, and its source must
// come through being cut into files.

#include "collector/lab/kernel/capture_file.h"
#include "collector/lab/kernel/source_parts.h"
#include "collector/wire/bytes.h"
#include "model/base/strings.h"
#include "model/trace/trace_source.h"
#include "tests/fuzz/mutation.h"

#include <fstream>
#include <functional>

using namespace gapline;

namespace {

using Mutations = std::vector<std::function<void()>>;

/// One for each number, text and list in the value.
template <class T>
void listMutations(T& value, fuzz::Random& random, Mutations& mutations)
{
    if constexpr (archive::Scalar<T>) {
        mutations.emplace_back(
            [&] { value = static_cast<T>(fuzz::mutatedNumber(static_cast<uint64_t>(value), random)); });
    } else if constexpr (archive::Struct<T>) {
        std::apply([&](auto&... field) { (listMutations(field, random, mutations), ...); }, value.fields());
    } else if constexpr (std::is_same_v<T, std::string>) {
        mutations.emplace_back([&] { value = fuzz::mutatedText(value); });
    } else if constexpr (archive::Optional<T>) {
        mutations.emplace_back([&] { value = value ? T() : T(std::in_place); });
        if (value)
            listMutations(*value, random, mutations);
    } else if (value.empty()) {
        mutations.emplace_back([&] { value.emplace_back(); });
    } else {
        mutations.emplace_back([&] { value.push_back(value[random() % value.size()]); });
        mutations.emplace_back([&] { value.pop_back(); });
        for (auto& item : value)
            listMutations(item, random, mutations);
    }
}

const std::string& fileWith(std::string_view bytes)
{
    static const auto scratch = TraceSource::temporary("input");
    std::ofstream(scratch->databasePath(), std::ios::binary) << bytes;
    return scratch->databasePath();
}

/// With one field of its description changed, in today's version. Throws Error if it does not open.
std::string mutatedCapture(std::string_view bytes, fuzz::Random& random)
{
    CapturedLaunch launch = CaptureFile(fileWith(bytes)).launch();
    Mutations mutations;
    listMutations(launch, random, mutations);
    mutations[random() % mutations.size()]();

    const auto descriptionAt = valueIn<uint64_t>(bytes, bytes.size() - 2 * sizeof(uint64_t));
    std::string start(bytes.substr(0, descriptionAt));
    start.replace(0, kCaptureHeaderBytes, std::string(kCaptureMagic) + archive::pack(kCaptureVersion));
    const std::string& path = fileWith(start);
    sealCapture(path, start.size(), launch);
    return std::string(MappedFile(path).bytes());
}

void require(bool condition)
{
    if (!condition)
        abort();
}

void checkBounds(const CapturedLaunch& launch, size_t fileBytes)
{
    for (const MemoryBlock& block : launch.blocks)
        require(block.bytes <= fileBytes && std::max(block.beforeAt, block.afterAt) <= fileBytes - block.bytes);
    for (const SizeCount& size : launch.sizes)
        require(size.global.size() <= 3 && size.launches <= INT64_MAX);
    const RunFacts facts = launch.facts.value_or(RunFacts());
    for (const uint32_t index : facts.varying)
        require(index < launch.arguments.size());
    for (const RunFacts::Overlap& overlap : facts.overlaps)
        require(std::max(overlap.first, overlap.second) < launch.arguments.size());
    for (const SourceOrigin& origin : launch.origins)
        require(origin.firstLine > 0 && origin.path.starts_with('/'));
    for (const CapturedHeader& header : launch.headers)
        require(header.path.starts_with('/'));
}

void checkSource(const CapturedLaunch& launch)
{
    const KernelSource source = sourceOf(launch);
    require(source.driversText() == before(launch.program.source, {"\0", 1}));
    require(!editsOtherBuilds(launch, source));
    require(sourceOf(withSource(launch, source)).driversText() == source.driversText());
    source.findKernel(launch.kernel);
}

} // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t mostBytes, unsigned seed)
{
    fuzz::Random random(seed);
    if (random() % 4 == 0)
        return LLVMFuzzerMutate(data, size, mostBytes);
    try {
        return fuzz::handBack(mutatedCapture({reinterpret_cast<const char*>(data), size}, random), data, size,
                              mostBytes);
    } catch (const Error&) {
        return LLVMFuzzerMutate(data, size, mostBytes);
    }
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
    try {
        const CaptureFile file(fileWith({reinterpret_cast<const char*>(data), size}));
        checkBounds(file.launch(), size);
        checkSource(file.launch());
        file.changedBytes();
        file.verify({});
    } catch (const Error&) {
        return 0;
    }
    return 0;
}
