#include "model/store/own_code.h"

#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/store/stack_entry.h"
#include "model/store/trace_file.h"

#include <fmt/ranges.h>
#include <set>
#include <unordered_map>

namespace gapline {
namespace {

constexpr size_t kMostListedNames = 40;

std::vector<std::string> storedOwnCode(const Database& database)
{
    const std::string stored = database.firstValue("SELECT value FROM meta WHERE key = 'own_code'");
    std::vector<std::string> names;
    for (std::string_view rest = stored; !rest.empty(); rest = after(rest, "\n"))
        names.emplace_back(before(rest, "\n"));
    return names;
}

std::string listOfNames(const std::set<std::string>& names)
{
    if (names.empty())
        return "none";
    std::vector<std::string> shown(names.begin(), names.end());
    if (shown.size() > kMostListedNames) {
        shown.resize(kMostListedNames);
        shown.push_back(fmt::format("and {} more", names.size() - kMostListedNames));
    }
    return printable(fmt::to_string(fmt::join(shown, ", ")));
}

/// Without the binaries, an extension's function has only its package for a name.
std::string entryBelow(const SitedStack& stack)
{
    return entryBelowSite(stack, [&](size_t position) {
        const CodePlace& place = stack.frames[position].place;
        const std::string module = usualModuleOf(place.module);
        if (place.kind == FrameKind::Python && !module.empty())
            return dottedName(module, place.function);
        return std::string(before(module, "."));
    });
}

/// A trace's frames and stacks in memory.
class StoredStacks {
public:
    StoredStacks(Database& database, const std::vector<std::string>& names) : m_database(database)
    {
        forEachRow<NameRow>(database, "", [&](const NameRow& row) { m_names[row.id] = row.text; });
        std::set<FrameId> unmarked;
        forEachRow<FrameRow>(database, "", [&](const FrameRow& row) {
            const CodePlace place{row.kind, m_names[row.module], m_names[row.function], m_names[row.file]};
            const bool isNamed = isInNamedCode(place, names);
            const bool wasUsers = row.isUsers.value_or(false);
            m_frames[row.id] = {place, row.line.value_or(0), static_cast<uint64_t>(row.offset), wasUsers || isNamed,
                                isNamed};
            if (!row.isUsers)
                unmarked.insert(row.id);
            if (isNamed && !wasUsers)
                m_newlyOwn.insert(row.id);
        });
        forEachRow<StackRow>(database, "", [&](const StackRow& row) {
            m_stacks[row.id].site = row.site;
            // The first format does not say whose a frame is, but a site is the user's.
            if (unmarked.contains(row.site))
                m_frames[row.site].isUsers = true;
        });
        forEachRow<StackFrameRow>(database, "ORDER BY stack_id, depth",
                                  [&](const StackFrameRow& row) { m_stacks[row.stack].frames.push_back(row.frame); });
        for (Statement row = database.prepare("SELECT DISTINCT stack_id FROM samples"); row.step();)
            m_stacks[row.id<StackId>(0)].isSampled = true;
    }

    void markFrames()
    {
        Statement mark = m_database.prepare("UPDATE frames SET users = 1 WHERE id = ?");
        for (const FrameId frame : m_newlyOwn)
            mark.bind(frame).step();
        // A sample in a library was stored as the start of its function, which is not the line that ran.
        Statement dropLine = m_database.prepare("UPDATE frames SET file_id = NULL, line = NULL WHERE id = ?");
        for (const FrameId frame : sampledFunctions())
            dropLine.bind(frame).step();
    }

    void moveSites(const std::function<NameId(std::string_view)>& nameOf)
    {
        std::vector<SitedStack> ofCalls;
        std::vector<StackId> ids;
        for (const auto& [id, stack] : m_stacks) {
            SitedStack sited = withFirstOwnFrame(stack);
            if (!stack.isSampled) {
                ofCalls.push_back(std::move(sited));
                ids.push_back(id);
            } else if (beginsInNamedCode(sited)) {
                writeSite(id, sited, nameOf);
            }
        }
        moveSitesPastThinWrappers(ofCalls);
        for (size_t i = 0; i < ids.size(); ++i) {
            if (beginsInNamedCode(ofCalls[i]))
                writeSite(ids[i], ofCalls[i], nameOf);
        }
    }

    void remarkOn(const std::string& name, OwnCodeRemarks& remarks) const
    {
        bool isMatched = false;
        bool hasLines = false;
        for (const auto& [id, frame] : m_frames) {
            const bool matches = isInNamedCode(frame.place, name);
            isMatched |= matches || isInNamedBinary(frame.place.module, name);
            hasLines |= matches && frame.line > 0;
        }
        const std::set<FrameId> sampled = sampledFunctions();
        const auto matches = [&](FrameId id) { return isInNamedCode(m_frames.at(id).place, name); };
        if (!isMatched)
            remarks.unmatched[name] = fmt::format("--own-code {} matches nothing in the trace. {}", name, listOthers());
        else if (!hasLines)
            remarks.warnings.push_back(fmt::format("The trace has no lines of {0}. Build it with -g or install its "
                                                   "debug symbols, and record with --own-code {0}.",
                                                   name));
        else if (std::ranges::any_of(sampled, matches))
            remarks.warnings.push_back(
                fmt::format("Samples in {0} show only the function that was called and the last "
                            "one. For all of its functions and lines, record with --own-code {0}.",
                            name));
    }

private:
    struct Stack {
        std::vector<FrameId> frames;
        FrameId site{};
        bool isSampled = false;
    };

    static bool beginsInNamedCode(const SitedStack& stack)
    {
        const auto own = std::ranges::find_if(stack.frames, &SiteFrame::isUsers);
        return own != stack.frames.end() && own->isNamed;
    }

    SitedStack withFirstOwnFrame(const Stack& stack)
    {
        SitedStack sited;
        for (const FrameId frame : stack.frames)
            sited.frames.push_back(m_frames[frame]);
        sited.site =
            static_cast<size_t>(std::ranges::find_if(sited.frames, &SiteFrame::isUsers) - sited.frames.begin());
        return sited;
    }

    /// The native frames of samples that become the user's only now.
    std::set<FrameId> sampledFunctions() const
    {
        std::set<FrameId> found;
        for (const auto& [id, stack] : m_stacks) {
            for (const FrameId frame : stack.isSampled ? std::span(stack.frames) : std::span<const FrameId>()) {
                if (m_newlyOwn.contains(frame) && m_frames.at(frame).place.kind == FrameKind::Native)
                    found.insert(frame);
            }
        }
        return found;
    }

    void writeSite(StackId id, const SitedStack& sited, const std::function<NameId(std::string_view)>& nameOf)
    {
        const Stack& stack = m_stacks.at(id);
        // The recorder's entry is the better one, since it could read the binaries.
        if (const FrameId site = stack.frames[sited.site]; site != stack.site)
            m_database.prepare("UPDATE stacks SET site_id = ?, entry_id = ? WHERE id = ?")
                .bind(site, nameOf(entryBelow(sited)), id)
                .step();
    }

    std::string listOthers() const
    {
        if (m_frames.empty())
            return "It has no call stacks.";
        std::set<std::string> packages;
        std::set<std::string> libraries;
        for (const auto& [id, frame] : m_frames) {
            const std::string_view path = frame.place.module;
            const std::string package(before(usualModuleOf(path), "."));
            const std::string file = baseName(std::string(path));
            const bool isPrograms = frame.isUsers && !frame.isNamed;
            if (isPrograms || file.starts_with("libgapline"))
                continue;
            const bool isPython = frame.place.kind == FrameKind::Python;
            if (!isPython && !isPythonExtension(path) && contains(file, ".so"))
                libraries.emplace(before(file, ".so"));
            else if (!package.empty())
                packages.insert(package);
            else if (isPython && path.starts_with('/'))
                packages.insert(baseName(std::string(path.substr(0, path.rfind('/')))));
        }
        return fmt::format("Its Python packages: {}. Its libraries: {}.", listOfNames(packages),
                           listOfNames(libraries));
    }

    Database& m_database;
    std::unordered_map<NameId, std::string> m_names;
    std::unordered_map<FrameId, SiteFrame> m_frames;
    std::set<FrameId> m_newlyOwn;
    std::map<StackId, Stack> m_stacks;
};

} // namespace

OwnCodeRemarks takeAsOwnCode(Database& database, const std::vector<std::string>& names,
                             const std::function<NameId(std::string_view)>& nameOf)
{
    if (names.empty())
        return {};
    std::vector<std::string> all = storedOwnCode(database);
    for (const std::string& name : names) {
        if (std::ranges::count(all, name) == 0)
            all.push_back(name);
    }
    const std::string joined = validUtf8(fmt::to_string(fmt::join(all, "\n")));
    database.prepare("INSERT OR REPLACE INTO meta VALUES ('own_code', ?)").bind(joined).step();

    StoredStacks stacks(database, all);
    stacks.markFrames();
    stacks.moveSites(nameOf);
    OwnCodeRemarks remarks;
    for (const std::string& name : names)
        stacks.remarkOn(name, remarks);
    return remarks;
}

std::vector<std::string> ownCodeOf(const TraceSource& source)
{
    return readingTrace(source.name(), [&] { return storedOwnCode(openTrace(source.databasePath())); });
}

} // namespace gapline
