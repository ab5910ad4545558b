#include "collector/record/resources/told_resources.h"

#include "model/base/strings.h"

namespace gapline {
namespace {

/// A driver that does not know says zero.
std::optional<int64_t> knownAmount(uint64_t answer)
{
    if (answer == 0 || answer > INT64_MAX / 2)
        return std::nullopt;
    return static_cast<int64_t>(answer);
}

/// 2426 for Intel's "24.26.30049". Zero for a version of another form.
int64_t yearAndWeekOf(std::string_view version)
{
    const int64_t year = parseInteger<uint8_t>(before(version, ".")).value_or(0);
    const int64_t week = parseInteger<uint8_t>(before(after(version, "."), ".")).value_or(0);
    return 100 * year + week;
}

std::optional<int64_t> ofOneItem(std::optional<int64_t> threadBytes, std::optional<int64_t> threadItems)
{
    if (!threadBytes || !threadItems)
        return std::nullopt;
    return bytesOfItem(*threadBytes, *threadItems);
}

} // namespace

KernelResources toldResources(const DeviceRow& device, const wire::KernelAnswers& answers,
                              const std::optional<KernelResources>& inBinary)
{
    const Driver& driver = driverOf(device);
    KernelResources told{.registers = knownAmount(answers.registers),
                         .spillBytes = knownAmount(answers.spillBytes),
                         .privateBytes = knownAmount(answers.privateBytes),
                         .localBytes = knownAmount(answers.localBytes)};
    if (told.localBytes && answers.localBytes == driver.localBytesOfNone)
        told.localBytes = 0;
    if (answers.privateBytes == driver.placeholderPrivateBytes)
        told.privateBytes.reset();
    if (yearAndWeekOf(device.driverVersion) < driver.firstPureSpillRelease)
        told.spillBytes.reset();
    if (driver.tellsMemoryOfThread) {
        told.spillBytes = ofOneItem(told.spillBytes, knownAmount(answers.threadItems));
        told.privateBytes = ofOneItem(told.privateBytes, knownAmount(answers.threadItems));
    }
    if (!inBinary)
        return told;

    // What the binary leaves open, the queries do not know either: they are answered from it.
    told.spillBytes = inBinary->spillBytes;
    told.privateBytes = inBinary->privateBytes;
    if (inBinary->registers)
        told.registers = inBinary->registers;
    return told;
}

} // namespace gapline
