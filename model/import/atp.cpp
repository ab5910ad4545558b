#include "model/import/atp.h"

#include "model/base/text.h"
#include "model/import/atp_arguments.h"
#include "model/import/atp_timestamps.h"
#include "model/import/event_names.h"

#include <filesystem>
#include <set>

namespace gapline {
namespace {

std::string withSpaces(std::string_view text, std::string_view space)
{
    std::string result;
    for (; contains(text, space); text = after(text, space))
        (result += before(text, space)) += ' ';
    return result += text;
}

std::string unescaped(std::string_view text)
{
    return withSpaces(text, "&nbsp;");
}

/// One thread's records. The sections pair by position, so a damaged record keeps its place, as an empty string.
struct ThreadRecords {
    std::deque<std::string> timestamps;
    std::deque<std::string> arguments;
    std::deque<std::string> sites;
    std::vector<PhaseRow> phases;
    std::vector<size_t> openPhases;
};

/// Keeps a record with one space between its words, whatever its padding was.
std::string packed(Words words)
{
    std::string text;
    for (const std::string_view word : words)
        (text += word) += ' ';
    return text;
}

std::vector<std::string_view> unpacked(std::string_view text)
{
    std::vector<std::string_view> words;
    for (; !text.empty(); text = after(text, " "))
        words.push_back(before(text, " "));
    return words;
}

class AtpImport {
public:
    explicit AtpImport(ImportTables& tables)
        : m_tables(tables), m_writer(tables.writer), m_process(tables.process(std::nullopt)),
          m_objects(m_writer, tables.processes[m_process].id)
    {
    }

    void run(TextSource& source, const Job& job)
    {
        const AtpLayout layout = read(source, AtpSection::Header);
        m_tables.isCutOff |= layout.isCutOff;
        readSibling(source.name(), AtpSection::Markers, {".amdtperfmarker", ".clperfmarker"}, job);
        readSibling(source.name(), AtpSection::Sites, {".st"}, job);

        const std::vector<Entry> entries = sortedEntries();
        if (entries.empty() && layout.hasOtherApi)
            throw Error("{} is from AMD's profiler, but holds only HSA or graphics calls and no OpenCL", source.name());
        // The secrets of the header may be in the calls too.
        for (const auto& [key, value] : m_header)
            m_writer.add(MetaRow{"atp:" + validUtf8(key), value});
        for (size_t i = 0; i < entries.size(); ++i) {
            job.step("Writing calls", i, entries.size());
            write(entries[i]);
        }
        writePhases();
        applyHeader();
    }

private:
    struct Entry {
        int64_t startNs = 0;
        int64_t endNs = 0;
        Index thread = 0;
        const std::string* timestamp = nullptr;
        const std::string* arguments = nullptr;
        const std::string* site = nullptr;
    };

    AtpLayout read(TextSource& source, AtpSection first)
    {
        const AtpLayout layout = readAtpRecords(source, first, [this](const AtpRecord& record) { take(record); });
        m_tables.damagedCount += layout.strayCount;
        return layout;
    }

    void readSibling(std::filesystem::path path, AtpSection section, std::initializer_list<const char*> extensions,
                     const Job& job)
    {
        if (path.extension() == ".gz")
            path.replace_extension();
        for (const char* extension : extensions) {
            std::error_code ignored;
            if (!m_sectionsSeen.contains(section) && is_regular_file(path.replace_extension(extension), ignored)) {
                TextSource sibling(path, job);
                read(sibling, section);
            }
        }
    }

    void take(const AtpRecord& record)
    {
        m_sectionsSeen.insert(record.section);
        const std::string_view text = textOf(record.words);
        if (record.section == AtpSection::Header) {
            if (contains(text, "=") && !text.starts_with("EnvVar"))
                m_header[std::string(trimmed(before(text, "=")))] = validUtf8(trimmed(after(text, "=")));
            return;
        }
        ThreadRecords& thread = m_threads[record.tid];
        m_tables.damagedCount += record.words.empty();
        if (record.section == AtpSection::Timestamps)
            thread.timestamps.push_back(packed(record.words));
        else if (record.section == AtpSection::Arguments)
            thread.arguments.emplace_back(text);
        else if (record.section == AtpSection::Sites)
            thread.sites.push_back(packed(record.words));
        else if (!record.words.empty())
            takeMarker(thread, record.words);
    }

    void takeMarker(ThreadRecords& thread, Words words)
    {
        const bool begins = words[0] == "clBeginPerfMarker";
        const size_t timeAt = begins ? 2 : 1;
        const size_t nameAt = begins ? 1 : 2;
        const std::optional<int64_t> ns = words.size() > timeAt ? parseAtpTime(words[timeAt]) : std::nullopt;
        if (!ns || (!begins && (thread.openPhases.empty() || *ns < thread.phases[thread.openPhases.back()].startNs))) {
            ++m_tables.damagedCount;
            return;
        }
        if (begins) {
            thread.openPhases.push_back(thread.phases.size());
            thread.phases.push_back({.startNs = *ns});
        }
        PhaseRow& phase = thread.phases[thread.openPhases.back()];
        if (words.size() > nameAt) {
            const std::string group = unescaped(textOf(words.subspan(3)));
            phase.name =
                m_writer.name((group.empty() || group == "Default" ? "" : group + ": ") + unescaped(words[nameAt]));
        }
        if (!begins) {
            phase.durationNs = *ns - phase.startNs;
            thread.openPhases.pop_back();
        }
    }

    /// The record at this position, if it is of the same function. After one that is not, no position can be trusted.
    template <class FunctionOf>
    const std::string* partner(const std::deque<std::string>& records, size_t position, std::string_view function,
                               size_t& trustedCount, FunctionOf functionOf)
    {
        if (position >= std::min(records.size(), trustedCount) || records[position].empty())
            return nullptr;
        if (functionOf(records[position]) == function)
            return &records[position];
        trustedCount = position;
        return nullptr;
    }

    std::vector<Entry> sortedEntries()
    {
        std::vector<Entry> entries;
        std::vector<int64_t> samplesNs;
        for (const auto& [tid, records] : m_threads) {
            size_t trustedArguments = SIZE_MAX;
            size_t trustedSites = SIZE_MAX;
            for (size_t i = 0; i < records.timestamps.size(); ++i) {
                const std::optional<AtpTimestamp> call = parseTimestamp(unpacked(records.timestamps[i]));
                m_tables.damagedCount += call ? call->hasDamagedCommand : !records.timestamps[i].empty();
                if (!call)
                    continue;
                if (call->command && !call->command->mayEndInBytes)
                    m_deviceNames.emplace(call->command->device);
                samplesNs.push_back(call->startNs);
                entries.push_back({call->startNs, call->endNs, m_tables.thread(m_process, tid), &records.timestamps[i],
                                   partner(records.arguments, i, call->function, trustedArguments,
                                           [](std::string_view text) { return AtpCall(text).function; }),
                                   partner(records.sites, i, call->function, trustedSites,
                                           [](std::string_view text) { return before(text, " "); })});
                m_unpairedCount += !entries.back().arguments;
            }
        }
        m_plausible = PlausibleTimes(std::move(samplesNs));
        m_tables.damagedCount += static_cast<int64_t>(std::erase_if(entries, [&](const Entry& entry) {
            return !m_plausible.hold(entry.startNs) || !m_plausible.hold(entry.endNs);
        }));
        std::stable_sort(entries.begin(), entries.end(),
                         [](const Entry& a, const Entry& b) { return a.startNs < b.startNs; });
        return entries;
    }

    /// FUNCTION, FUNCTION ADDRESS+OFFSET, or FUNCTION SYMBOL LINE [FILE].
    StackId stackFor(std::string_view record)
    {
        const std::vector<std::string_view> words = unpacked(after(record, " "));
        if (words.empty())
            return StackId::None;
        const auto [entry, isNew] = m_stacks.try_emplace(packed(words), StackId{std::ssize(m_stacks) + 1});
        if (!isNew)
            return entry->second;
        FrameRow frame{FrameId{static_cast<int64_t>(entry->second)}};
        const std::string symbol = words[0] == "NA" ? "" : unescaped(words[0]);
        if (words.size() == 1) {
            frame.module = m_writer.name(before(symbol, "+"));
            const std::string_view offset = after(symbol, "+");
            frame.offset =
                static_cast<int64_t>(parseHandle(offset).value_or(parseInteger<uint32_t>(offset).value_or(0)));
        } else {
            frame.function = m_writer.name(symbol);
            frame.line = parseInteger(words[1]);
            frame.file = m_writer.name(unescaped(textOf(Words(words).subspan(2))));
        }
        const bool isPlace = frame.file != NameId::None || frame.module != NameId::None;
        m_writer.add(frame);
        m_writer.add(StackRow{entry->second, isPlace ? frame.id : FrameId::None});
        m_writer.add(StackFrameRow{entry->second, 0, frame.id});
        return entry->second;
    }

    /// Splits a name that ran into its byte count, if another record shows where it ends.
    void unglue(AtpCommand& command) const
    {
        const std::string_view glued = command.device;
        const size_t digitsAt = glued.find_last_not_of("0123456789") + 1;
        command.device = glued.substr(0, digitsAt);
        for (size_t end = digitsAt; end <= std::min(glued.size(), digitsAt + 20); ++end) {
            if (m_deviceNames.contains(glued.substr(0, end))) {
                command.device = glued.substr(0, end);
                command.bytes = parseInteger(glued.substr(end));
            }
        }
    }

    QueueId queueFor(const AtpCommand& command)
    {
        QueueRow& queue = m_tables.queues[m_tables.queue(m_process, std::to_string(command.queueNumber))];
        if (queue.device == DeviceId::None && !command.device.empty()) {
            queue.object = m_objects.objectFor(command.queueHandle, "queue");
            const AtpObjects::QueueFacts facts = m_objects.factsOf(queue.object);
            queue.outOfOrder = facts.outOfOrder;
            queue.device = m_tables.device(facts.deviceHandle, withSpaces(command.device, "_"));
        }
        queue.number = command.queueNumber + 1;
        return queue.id;
    }

    CommandRow rowFor(AtpCommand& command, CallId call)
    {
        if (command.mayEndInBytes)
            unglue(command);
        CommandRow row{.id = CommandId{++m_tables.commandCount}, .call = call, .queue = queueFor(command)};
        row.type = m_writer.name(command.type);
        row.name = command.kernel.empty() ? row.type : m_writer.name(command.kernel);
        row.bytes = command.bytes;
        row.source = m_objects.objectFor(command.kernelHandle, "kernel");
        row.geometry = m_tables.geometry(command.size, command.groupSize);

        Stamps& ns = command.ns;
        std::replace_if(
            ns.begin(), ns.end(), [&](int64_t time) { return !m_plausible.hold(time); }, kNoTime);
        // A time that never came is zero, or a copy of the queued time.
        const bool neverEnded = ns[End] == kNoTime || ns[End] < ns[Start] || ns[End] == ns[Queued];
        if (neverEnded && traitsOf(commandTypeOfName(command.type)).kind != CommandKind::Marker) {
            row.state = CommandState::Unfinished;
            ns = {ns[Queued], ns[Submit] > ns[Queued] ? ns[Submit] : kNoTime, kNoTime, kNoTime};
            ++m_unfinishedCount;
        }
        m_tables.setStamps(row, ns);
        return row;
    }

    void write(const Entry& entry)
    {
        AtpTimestamp timestamp = *parseTimestamp(unpacked(*entry.timestamp));
        m_functions.insert(timestamp.function);
        m_tables.checkFunctionCount(m_functions.size());
        CallRow row{CallId{++m_tables.callCount}, m_tables.threads[entry.thread].id, m_writer.name(timestamp.function),
                    entry.startNs, entry.endNs - entry.startNs};
        std::optional<CommandRow> command;
        if (timestamp.command) {
            command = rowFor(*timestamp.command, row.id);
            command->blocking = canBlock(timestamp.function) ? std::nullopt : std::optional(false);
        }
        if (entry.arguments)
            m_objects.take(AtpCall(*entry.arguments), row, command ? &*command : nullptr);
        if (entry.site)
            row.stack = stackFor(*entry.site);
        m_writer.add(row);
        if (command)
            m_writer.add(*command);
    }

    void writePhases()
    {
        IdCounter<PhaseId> ids;
        for (auto& [tid, records] : m_threads) {
            for (PhaseRow& phase : records.phases) {
                if (!m_plausible.hold(phase.startNs) ||
                    !m_plausible.hold(phase.startNs + phase.durationNs.value_or(0))) {
                    ++m_tables.damagedCount;
                    continue;
                }
                phase.id = ids.next();
                phase.thread = m_tables.threads[m_tables.thread(m_process, tid)].id;
                m_writer.add(phase);
            }
        }
    }

    void applyHeader()
    {
        ProcessRow& process = m_tables.processes[m_process];
        const std::string& program = m_header["Application"];
        process.name = baseName(program);
        process.commandLine = trimmed(program + ' ' + m_header["ApplicationArgs"]);
        m_writer.add(MetaRow{"command_line", process.commandLine});
        for (DeviceRow& device : m_tables.devices) {
            const auto property = [&](const char* name) {
                return m_header[fmt::format("Device {} {}", device.name, name)];
            };
            device.vendor = property("Platform Vendor");
            device.platform = property("Platform Name");
            device.platformVersion = property("Platform Version");
            device.driverVersion = property("CLDriver Version");
        }

        const std::string& excluded = m_header["CLExcludedAPIs"];
        const bool isPaired = m_unpairedCount == 0 && m_tables.damagedCount == 0;
        m_writer.add(
            MetaRow{"lacks", fmt::format("{} {} {}", excluded.empty() ? "" : "calls",
                                         isPaired && excluded.empty() ? "" : "objects", isPaired ? "" : "wait_lists")});
        m_tables.warn("excluded", "These functions were left out when it was recorded: " + excluded + '.',
                      !excluded.empty());
        m_tables.warn("unpaired", formatCount(m_unpairedCount, "call") + " had no record of arguments to pair with.",
                      m_sectionsSeen.contains(AtpSection::Arguments) ? m_unpairedCount : 0);
        m_tables.warn("unfinished", formatCount(m_unfinishedCount, "command") + " had not been seen to finish.",
                      m_unfinishedCount);
    }

    ImportTables& m_tables;
    TraceWriter& m_writer;
    Index m_process;
    AtpObjects m_objects;
    std::map<std::string, std::string> m_header;
    std::map<std::optional<int64_t>, ThreadRecords> m_threads;
    std::set<AtpSection> m_sectionsSeen;
    std::set<std::string, std::less<>> m_deviceNames;
    std::set<std::string_view> m_functions;
    StringMap<StackId> m_stacks;
    PlausibleTimes m_plausible{{}};
    int64_t m_unpairedCount = 0;
    int64_t m_unfinishedCount = 0;
};

} // namespace

bool looksLikeAtp(std::string_view head)
{
    return trimmed(head).starts_with("TraceFileVersion") || hasAtpRecords(head);
}

void importAtp(TextSource& source, ImportTables& tables, const Job& job)
{
    AtpImport(tables).run(source, job);
}

} // namespace gapline
