#include "model/kernel/lines.h"

#include "model/base/statistics.h"

namespace gapline {
namespace {

/// It then takes at most a quarter longer than its floor. Reikna's FFT, at 72%, still gains a sixth from cheaper math.
constexpr double kNearFloorShare = 0.8;
/// A kernel cannot beat the device, so beyond this the compiler has left out operations that the source has.
constexpr double kMostArithmeticShare = 1.1;
/// Beyond this the kernel that only moves memory is itself slow on this driver, and shows no floor.
constexpr double kMostMemoryShare = 1.5;
constexpr double kOperationsOfCall = 20;

} // namespace

std::optional<ProblemKind> kindOf(Removal removal)
{
    switch (removal) {
    case Removal::DropOption:
        return ProblemKind::BuildOption;
    case Removal::MoreGroups:
    case Removal::LaunchCopies:
        return ProblemKind::TooFewItems;
    case Removal::FewerItems:
        return ProblemKind::TooManyItems;
    case Removal::DropPrintf:
        return ProblemKind::Printf;
    case Removal::SwapDimensions:
    case Removal::Transpose:
    case Removal::MakeContiguous:
        return ProblemKind::Uncoalesced;
    case Removal::PadRows:
    case Removal::RotateRows:
        return ProblemKind::BankConflict;
    case Removal::PrivateAtomics:
        return ProblemKind::AtomicContention;
    case Removal::KeepInVariable:
    case Removal::CacheRereads:
        return ProblemKind::GlobalInLoop;
    case Removal::SinglePrecision:
    case Removal::SingleData:
        return ProblemKind::DoublePrecision;
    case Removal::MultiplyOut:
    case Removal::LookUpCall:
    case Removal::CheapCall:
    case Removal::NativeCall:
        return ProblemKind::SlowMath;
    case Removal::ConstantDivisor:
    case Removal::OneDivisor:
        return ProblemKind::IntegerDivision;
    case Removal::Unroll:
        return ProblemKind::PrivateArray;
    case Removal::SamePath:
        return ProblemKind::Divergence;
    case Removal::CacheAccesses:
    case Removal::SkipImageReads:
        break;
    }
    return std::nullopt;
}

bool givesOnlyBound(Removal removal)
{
    constexpr std::array kBounds{Removal::LaunchCopies,  Removal::MakeContiguous, Removal::CacheRereads,
                                 Removal::CheapCall,     Removal::OneDivisor,     Removal::SamePath,
                                 Removal::CacheAccesses, Removal::PrivateAtomics, Removal::SkipImageReads};
    return std::ranges::count(kBounds, removal) > 0;
}

bool losesAccuracy(Removal removal)
{
    constexpr std::array kInexact{Removal::SinglePrecision, Removal::SingleData, Removal::MultiplyOut,
                                  Removal::NativeCall};
    return std::ranges::count(kInexact, removal) > 0;
}

void LineWork::add(const LineWork& other, int64_t times)
{
    for (const auto member :
         {&LineWork::globalBytes, &LineWork::constantBytes, &LineWork::localBytes, &LineWork::privateBytes,
          &LineWork::halfOperations, &LineWork::floatOperations, &LineWork::doubleOperations,
          &LineWork::integerOperations, &LineWork::mathCalls, &LineWork::atomics})
        this->*member += other.*member * times;
}

double LineWork::weight() const
{
    const auto words = static_cast<double>(constantBytes + localBytes + privateBytes) / sizeof(float);
    return static_cast<double>(globalBytes + flops() + integerOperations) + words +
           kOperationsOfCall * static_cast<double>(mathCalls + atomics);
}

std::optional<double> Roofline::floorShare() const
{
    if (memoryShare > kMostMemoryShare)
        return std::nullopt;
    std::optional<double> share = memoryShare;
    if (arithmeticShare && *arithmeticShare <= kMostArithmeticShare)
        share = std::max(share, arithmeticShare);
    // Without the memory's, a small share of arithmetic says nothing of how far the floor is.
    if (!share || (!memoryShare && *share < kNearFloorShare))
        return std::nullopt;
    return std::min(*share, 1.0);
}

bool Roofline::isNearFloor() const
{
    return floorShare() >= kNearFloorShare;
}

bool Roofline::isBoundByMemory() const
{
    return memoryShare && *memoryShare >= floorShare();
}

void Roofline::holdToMeasured(double share)
{
    const auto hold = [&](std::optional<double>& floor, double mostFactor) {
        if (floor > mostFactor * share)
            floor.reset();
        else if (floor > share)
            floor = share;
    };
    hold(memoryShare, kMostMemoryShare);
    hold(arithmeticShare, kMostArithmeticShare);
}

std::vector<const KernelLine*> LineProfile::ranked() const
{
    std::vector<const KernelLine*> found;
    for (const KernelLine& line : lines) {
        if (line.hasCode)
            found.push_back(&line);
    }
    std::ranges::stable_sort(found, std::greater(), [](const KernelLine* line) {
        return std::pair(line->savedShare.value_or(0), line->work.weight());
    });
    return found;
}

std::vector<ProblemKind> LineProfile::kinds() const
{
    std::vector<ProblemKind> found;
    for (const KernelProblem& problem : problems) {
        const std::optional<ProblemKind> kind = kindOf(problem.symptom.removal);
        if (kind && std::ranges::count(found, *kind) == 0)
            found.push_back(*kind);
    }
    return found;
}

} // namespace gapline
