#include "tests/model/simulation.h"

#include "model/base/strings.h"

namespace gapline::test {
namespace {

template <class Items, class Matches>
Index findOrAdd(Items& items, typename Items::value_type fresh, Matches matches)
{
    const auto index = static_cast<Index>(std::find_if(items.begin(), items.end(), matches) - items.begin());
    if (index == items.size())
        items.push_back(std::move(fresh));
    return index;
}

} // namespace

Simulation::Simulation()
{
    trace.isComplete = true;
    trace.processes = {{"program", 100}};
    trace.threads = {{0, "", 100}};
    addQueue(addDevice());
}

Index Simulation::addDevice()
{
    trace.devices.push_back(
        {.id = DeviceId{std::ssize(trace.devices) + 1}, .name = "GPU", .version = 300, .computeUnits = 16});
    return static_cast<Index>(trace.devices.size() - 1);
}

Index Simulation::addQueue(Index device, bool outOfOrder)
{
    trace.objects.push_back({.kind = ObjectKind::Queue});
    trace.queues.push_back(
        {0, device, std::ssize(trace.queues) + 1, outOfOrder, true, static_cast<Index>(trace.objects.size() - 1)});
    m_freeAtNs.push_back(-kMs);
    return static_cast<Index>(trace.queues.size() - 1);
}

void Simulation::onThread(Index thread)
{
    while (trace.threads.size() <= thread) {
        trace.threads.push_back({0, "", 100 + std::ssize(trace.threads)});
        m_nowNs.push_back(nowNs());
    }
    m_thread = thread;
}

Simulation& Simulation::at(int line)
{
    const std::string place = "app.c:" + std::to_string(line);
    m_site =
        findOrAdd(trace.sites, {"/src/" + place, place}, [&](const Site& site) { return site.shortPlace == place; });
    return *this;
}

Index Simulation::nameOf(const std::string& text)
{
    return findOrAdd(trace.names, text, [&](const std::string& name) { return name == text; });
}

Index Simulation::call(const std::string& function, int64_t ns, Index object)
{
    const Index known = findOrAdd(trace.functions, {function, roleOfCall(function)},
                                  [&](const Function& f) { return f.name == function; });
    Call& made = trace.calls.emplace_back(Call{nowNs(), nowNs() + ns});
    made.thread = m_thread;
    made.function = static_cast<uint16_t>(known);
    made.site = m_site;
    made.subject = object;
    trace.callIds.add(CallId{std::ssize(trace.calls)});
    host(ns);
    return static_cast<Index>(trace.calls.size() - 1);
}

Index Simulation::create(const std::string& function, Object object, int64_t ns)
{
    object.createdBy = call(function, ns);
    trace.objects.push_back(object);
    return static_cast<Index>(trace.objects.size() - 1);
}

Index Simulation::buffer(int64_t bytes, uint32_t flags, int64_t ns)
{
    return create("clCreateBuffer", {.kind = ObjectKind::Buffer, .flags = flags, .bytes = bytes}, ns);
}

void Simulation::release(Index object, int64_t ns)
{
    const ObjectKind kind = trace.objects[object].kind;
    trace.objects[object].isFreed = true;
    trace.objects[object].freedBy = call(kind == ObjectKind::Kernel    ? "clReleaseKernel"
                                         : kind == ObjectKind::Program ? "clReleaseProgram"
                                                                       : "clReleaseMemObject",
                                         ns, object);
}

Index Simulation::build(int64_t sourceHash, int64_t ns, TextId options)
{
    const Index program = create("clCreateProgramWithSource", {.kind = ObjectKind::Program});
    trace.builds.push_back({call("clBuildProgram", ns, program), program, sourceHash, options});
    release(program);
    return program;
}

void Simulation::submit(int64_t ns)
{
    for (const auto& [index, work] : std::exchange(m_unsubmitted, {})) {
        Command& command = trace.commands[index];
        int64_t startNs = ns + work.launchNs;
        if (!trace.queues[work.queue].outOfOrder)
            startNs = std::max(startNs, m_freeAtNs[work.queue] + kChainNs);
        for (const Index event : work.events) {
            const Index other = trace.commandOfEvent(event);
            startNs = std::max(startNs, other != kNoIndex ? trace.commands[other].ns[End] + kChainNs
                                                          : m_completedAtNs.at(event) + kLaunchNs);
        }
        command.ns = {command.ns[Queued], ns, startNs, startNs + work.runNs};
        m_freeAtNs[work.queue] = std::max(m_freeAtNs[work.queue], command.ns[End]);
    }
}

Index Simulation::enqueue(const std::string& function, const std::string& type, const std::string& name,
                          const Work& work)
{
    const auto index = static_cast<Index>(trace.commands.size());
    const int64_t queuedNs = nowNs() + kCallNs / 2;
    Command command{.ns = {queuedNs},
                    .call = call(function, work.callNs, index),
                    .queue = work.queue,
                    .typeName = nameOf(type),
                    .name = nameOf(name),
                    .scalarsHash = work.scalarsHash,
                    .type = commandTypeOfName(type),
                    .blocking = work.blocking};
    if (command.kind() == CommandKind::Kernel) {
        command.source = work.kernel;
        command.geometry =
            findOrAdd(trace.geometries, work.geometry, [&](const Geometry& g) { return g == work.geometry; });
        command.arguments =
            findOrAdd(trace.arguments, work.memory, [&](const auto& memory) { return memory == work.memory; });
    } else if (command.kind() == CommandKind::Transfer) {
        (type.starts_with("WRITE") ? command.target : command.source) = work.memory.empty() ? kNoIndex : work.memory[0];
        command.bytes = work.bytes;
        command.offset = work.offset;
        command.hostPointer = work.hostPointer;
    }
    trace.commands.push_back(command);
    trace.commandIds.add(CommandId{index + 1});
    Call& made = trace.calls.back();
    made.hasCommand = true;
    made.blocks = work.blocking;
    made.hasWaitList = !work.events.empty();
    for (const Index event : work.events)
        trace.waits.push_back({command.call, event});
    m_unsubmitted.push_back({index, work});
    if (!isLazy || work.blocking)
        submit(queuedNs);
    if (work.blocking)
        made.endNs = m_nowNs[m_thread] = std::max(made.endNs, trace.commands[index].ns[End] + kWakeNs);
    return index;
}

Index Simulation::kernel(const std::string& name, const Work& work)
{
    return enqueue("clEnqueueNDRangeKernel", "NDRANGE_KERNEL", name, work);
}

Index Simulation::transfer(const std::string& type, const Work& work)
{
    return enqueue(contains(type, "WRITE")  ? "clEnqueueWriteBuffer"
                   : contains(type, "READ") ? "clEnqueueReadBuffer"
                                            : "clEnqueueOther",
                   type, type, work);
}

Index Simulation::eventOf(Index command)
{
    trace.objects.push_back({.kind = ObjectKind::Event, .isFreed = true, .createdBy = trace.commands[command].call});
    return static_cast<Index>(trace.objects.size() - 1);
}

Index Simulation::userEvent(int64_t completedInNs)
{
    const Index event = create("clCreateUserEvent", {.kind = ObjectKind::Event, .isFreed = true});
    m_completedAtNs[event] = nowNs() + completedInNs;
    return event;
}

void Simulation::complete(Index userEvent)
{
    m_nowNs[m_thread] = m_completedAtNs.at(userEvent);
    call("clSetUserEventStatus", kCallNs, userEvent);
}

void Simulation::flush()
{
    submit(nowNs() + kCallNs / 2);
    call("clFlush", kCallNs, trace.queues[0].object);
}

void Simulation::finish(Index queue)
{
    submit(nowNs() + kCallNs / 2);
    const int64_t ns = m_freeAtNs[queue] > nowNs() ? m_freeAtNs[queue] + kWakeNs - nowNs() : kCallNs;
    trace.calls[call("clFinish", ns, trace.queues[queue].object)].blocks = true;
}

void Simulation::waitFor(Index command)
{
    const int64_t endNs = trace.commands[command].ns[End];
    const Index wait = call("clWaitForEvents", endNs > nowNs() ? endNs + kWakeNs - nowNs() : kCallNs);
    trace.calls[wait].blocks = trace.calls[wait].hasWaitList = true;
    trace.waits.push_back({wait, eventOf(command)});
}

std::unique_ptr<Profile> Simulation::profile()
{
    trace.startNs = trace.calls.at(0).startNs;
    for (const Call& made : trace.calls)
        trace.endNs = std::max(trace.endNs, made.endNs);
    for (const Command& command : trace.commands)
        trace.endNs = std::max(trace.endNs, command.ns[End]);
    identifyKernels(trace);
    return std::make_unique<Profile>(trace);
}

std::string verdictTextOf(const Profile& profile)
{
    return summariseVerdict(profile, profile);
}

const Finding* findingOf(const Profile& profile, const std::string& rule)
{
    const auto found = std::find_if(profile.findings.begin(), profile.findings.end(),
                                    [&](const Finding& f) { return f.rule == rule; });
    return found != profile.findings.end() ? &*found : nullptr;
}

} // namespace gapline::test
