// Loads a trace's objects, and the tables that refer to them.

#include "model/base/build_options.h"
#include "model/base/text.h"
#include "model/store/loader.h"

#include <map>
#include <set>

namespace gapline {

Index Loader::objectOf(ObjectId id)
{
    if (id == ObjectId::None)
        return kNoIndex;
    if (id != m_lastObject.first) {
        const auto found = m_objects.find(id);
        m_lastObject = {id, found != m_objects.end() ? found->second : kNoIndex};
    }
    return m_lastObject.second;
}

Index Loader::addObject(ObjectId id, const Object& object, CallId createdBy)
{
    const auto index = static_cast<Index>(trace.objects.size());
    trace.objects.push_back(object);
    m_objectCalls.push_back(createdBy);
    m_lastObject = {id, m_objects[id] = index};
    return index;
}

void Loader::readObjects()
{
    // A parent is made before its child.
    read<ObjectRow>(m_filters.objects + " ORDER BY id", [&](const ObjectRow& row) {
        addObject(row.id,
                  {.kind = kindOfObject(trace.names[nameOf(row.kind)]),
                   .flags = static_cast<uint32_t>(row.flags.value_or(0)),
                   .parent = objectOf(row.parent),
                   .name = nameOf(row.name),
                   .bytes = std::clamp<int64_t>(row.bytes.value_or(0), 0, kMaxBytes)},
                  row.call);
    });
    read<QueueRow>("", [&](const QueueRow& row) {
        trace.queues[required(m_queues, row.id, "a queue is lost")].object = objectOf(row.object);
    });
}

void Loader::readLaunchTables()
{
    // Equal geometries get one index, also when they differ in their origin or come from several ranks.
    std::map<Geometry, Index> known;
    read<GeometryRow>("ORDER BY id", [&](const GeometryRow& row) {
        Geometry geometry;
        for (const auto& [from, to] : {std::pair(&row.size, &geometry.size), {&row.groupSize, &geometry.groupSize}}) {
            for (const Maybe& size : *from) {
                if (size)
                    to->push_back(*size);
            }
        }
        const auto [entry, isNew] = known.try_emplace(geometry, static_cast<Index>(known.size()));
        if (isNew)
            trace.geometries.push_back(std::move(geometry));
        m_geometries.add(row.id);
        m_sameGeometry.push_back(entry->second);
    });

    std::optional<ArgumentsId> lastId;
    read<ArgumentRow>("ORDER BY id, position", [&](const ArgumentRow& row) {
        if (std::exchange(lastId, row.id) != row.id) {
            m_arguments.add(row.id);
            trace.arguments.emplace_back();
        }
        trace.arguments.back().push_back(objectOf(row.object));
    });

    read<RecordedLaunchRow>("", [&](const RecordedLaunchRow& row) {
        trace.recordedLaunches.emplace_back(objectOf(row.buffer), objectOf(row.kernel));
    });
    read<KernelLimitsRow>("", [&](const KernelLimitsRow& row) {
        if (row.preferredMultiple > 0)
            trace.preferredMultiples.emplace_back(objectOf(row.kernel), row.preferredMultiple.value_or(0));
        const auto sound = [](const Maybe& value) { return value >= 0 && value <= kMaxBytes ? value : std::nullopt; };
        const KernelResources resources{sound(row.registers), sound(row.spillBytes), sound(row.privateBytes),
                                        sound(row.localBytes), row.architecture};
        if (resources != KernelResources()) {
            // On two kinds of device a kernel object has two answers, and so none.
            const auto [entry, isNew] = trace.kernelResources.try_emplace(objectOf(row.kernel), resources);
            entry->second = entry->second == resources ? resources : KernelResources();
        }
    });
    std::sort(trace.preferredMultiples.begin(), trace.preferredMultiples.end());
}

void Loader::readLookUps()
{
    std::set<std::string> untraced;
    int64_t unexplainedCount = 0;
    std::vector<bool> looksUp;
    looksUp.reserve(trace.functions.size());
    for (const Function& function : trace.functions)
        looksUp.push_back(function.name == "clGetExtensionFunctionAddress" ||
                          function.name == "clGetExtensionFunctionAddressForPlatform");
    for (const Call& call : trace.calls)
        unexplainedCount += looksUp[call.function];
    read<LookUpRow>("", [&](const LookUpRow& row) {
        const std::string& name = trace.names[nameOf(row.name)];
        unexplainedCount -= row.call != CallId::None;
        if (row.isUntraced && roleOfCall(name) != CallRole::Query)
            untraced.insert(name);
    });
    trace.hasLookUps = unexplainedCount <= 0;
    trace.untracedFunctions.assign(untraced.begin(), untraced.end());
}

void Loader::linkObjects()
{
    constexpr uint32_t kFineGrained = 1U << 10;
    for (size_t i = 0; i < trace.objects.size(); ++i) {
        Object& object = trace.objects[i];
        object.createdBy = trace.callIds.find(m_objectCalls[i]);
        if (object.kind != ObjectKind::Pointer || object.createdBy == kNoIndex || !trace.importedFrom.empty())
            continue;
        const std::string& function = trace.nameOf(trace.calls[object.createdBy]);
        const bool isSvm = function == "clSVMAlloc" || function == "clSVMAllocARM";
        object.isDeviceOnly = function == "clDeviceMemAllocINTEL" || (isSvm && !(object.flags & kFineGrained));
    }
    read<FreeRow>("", [&](const FreeRow& row) {
        if (const Index object = objectOf(row.object); object != kNoIndex) {
            trace.objects[object].isFreed = true;
            trace.objects[object].freedBy = trace.callIds.find(row.call);
        }
    });
    read<WaitRow>("ORDER BY call_id", [&](const WaitRow& row) {
        if (const Index call = trace.callIds.find(row.call);
            call != kNoIndex && (trace.waits.empty() || trace.waits.back().call <= call)) {
            trace.waits.push_back({call, objectOf(row.event)});
            trace.calls[call].hasWaitList = true;
        }
    });

    std::map<ObjectId, int64_t> hashes;
    read<SourceRow>("", [&](const SourceRow& row) { hashes[row.program] = row.hash; });
    std::map<TextId, std::string> disablingOptions;
    for (Statement row = m_database.prepare("SELECT id, text FROM texts WHERE id IN (SELECT options_id FROM builds)");
         row.step();) {
        if (const std::string options = sortBuildOptions(row.text(1)).disabling; !options.empty())
            disablingOptions[static_cast<TextId>(row.integer(0))] = printable(options);
    }
    read<BuildRow>("ORDER BY call_id", [&](const BuildRow& row) {
        const Index call = trace.callIds.find(row.call);
        if (call == kNoIndex)
            return;
        Build& build = trace.builds.emplace_back(Build{call, objectOf(row.program), std::nullopt, row.options});
        if (const auto hash = hashes.find(row.program); hash != hashes.end())
            build.sourceHash = hash->second;
        if (const auto options = disablingOptions.find(row.options); options != disablingOptions.end())
            build.disablingOptions = options->second;
        if (trace.calls[call].error != 0)
            build.log = printableLines(m_database.firstValue(
                fmt::format("SELECT substr(text, 1, 4000) FROM texts WHERE id = {}", static_cast<int64_t>(row.log))));
    });
}

} // namespace gapline
