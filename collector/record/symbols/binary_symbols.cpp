#include "collector/record/symbols/binary_symbols.h"

#include "collector/record/symbols/user_code.h"

#include <algorithm>
#include <cstring>
#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <filesystem>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <map>
#include <optional>
#include <unistd.h>

namespace fs = std::filesystem;

namespace gapline {
namespace {

constexpr int kMaxNesting = 64;

bool hasBuildIdOf(Dwfl_Module* module, int fd)
{
    const unsigned char* wanted = nullptr;
    GElf_Addr unused = 0;
    const int size = dwfl_module_build_id(module, &wanted, &unused);
    Elf* elf = elf_begin(fd, ELF_C_READ_MMAP, nullptr);
    const void* found = nullptr;
    const bool same = size <= 0 || (dwelf_elf_gnu_build_id(elf, &found) == size &&
                                    memcmp(found, wanted, static_cast<size_t>(size)) == 0);
    elf_end(elf);
    return same;
}

/// The standard search would also go to a debuginfod server, and stall the recording.
int findLocalDebugFile(Dwfl_Module* module, void** data, const char* name, Dwarf_Addr base, const char* path,
                       const char* link, GElf_Word crc, char** foundPath)
{
    const int byBuildId = dwfl_build_id_find_debuginfo(module, data, name, base, path, link, crc, foundPath);
    if (byBuildId >= 0 || !path || !link)
        return byBuildId;
    const fs::path folder = fs::path(path).parent_path();
    for (const fs::path& candidate :
         {folder / link, folder / ".debug" / link, "/usr/lib/debug" / folder.relative_path() / link}) {
        const int fd = candidate != path ? open(candidate.c_str(), O_RDONLY | O_CLOEXEC) : -1;
        if (fd >= 0 && hasBuildIdOf(module, fd)) {
            *foundPath = strdup(candidate.c_str());
            return fd;
        }
        if (fd >= 0)
            close(fd);
    }
    return -1;
}

int findNoDebugFile(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word, char**)
{
    return -1;
}

std::string demangled(const char* symbol)
{
    const std::string name(symbol, strcspn(symbol, "@"));
    char* text = name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr) : nullptr;
    std::string result = text ? text : name;
    free(text);
    return result;
}

const char* stringAttribute(Dwarf_Die& die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
}

Dwarf_Word numberAttribute(Dwarf_Die& die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(&die, name, &attribute), &value);
    return value;
}

std::string fullPath(Dwarf_Die& unit, const char* file)
{
    const char* folder = stringAttribute(unit, DW_AT_comp_dir);
    if (!file)
        return {};
    return (folder && !std::string_view(file).starts_with(folder) ? fs::path(folder) / file : file).lexically_normal();
}

template <class Visit>
void forEachChild(Dwarf_Die& parent, Visit visit)
{
    Dwarf_Die child;
    for (bool more = dwarf_child(&parent, &child) == 0; more; more = dwarf_siblingof(&child, &child) == 0)
        visit(child);
}

/// The entry that declares a function, which is the one that lies in its scopes.
Dwarf_Die declarationOf(Dwarf_Die die)
{
    for (int step = 0; step < kMaxNesting; ++step) {
        Dwarf_Attribute attribute;
        const bool refers =
            dwarf_attr(&die, DW_AT_abstract_origin, &attribute) || dwarf_attr(&die, DW_AT_specification, &attribute);
        if (!refers || !dwarf_formref_die(&attribute, &die))
            break;
    }
    return die;
}

/// The entries around one, the outermost first. Each holds all from its own offset to that of its next sibling.
std::vector<Dwarf_Die> entriesAround(Dwarf_Die& die)
{
    std::vector<Dwarf_Die> around;
    Dwarf_Die parent;
    Dwarf_Die child;
    if (!dwarf_diecu(&die, &parent, nullptr, nullptr))
        return around;
    while (around.size() < kMaxNesting && dwarf_child(&parent, &child) == 0) {
        for (Dwarf_Die next; dwarf_siblingof(&child, &next) == 0 && dwarf_dieoffset(&next) <= dwarf_dieoffset(&die);)
            child = next;
        if (dwarf_dieoffset(&child) == dwarf_dieoffset(&die))
            break;
        around.push_back(parent = child);
    }
    return around;
}

/// A scope as a demangled name has it. Empty for one that such a name leaves out.
std::string scopeName(Dwarf_Die& scope)
{
    const int tag = dwarf_tag(&scope);
    const char* name = stringAttribute(scope, DW_AT_name);
    const bool isClass = tag == DW_TAG_class_type || tag == DW_TAG_structure_type;
    // Its line tells a lambda from the others of its function.
    if (int line = 0; isClass && (!name || name[0] == '<'))
        return dwarf_decl_line(&scope, &line) == 0 ? fmt::format("{{lambda:{}}}", line) : "{lambda}";
    return name ? name : "";
}

/// For a function without a linkage name that can be read. GCC gives none to a lambda or to another function that is
/// local to its file, and "operator()" alone would say nothing.
std::string scopedName(Dwarf_Die& function, const char* plain)
{
    Dwarf_Die declaration = declarationOf(function);
    std::string scoped;
    for (Dwarf_Die& scope : entriesAround(declaration)) {
        const char* linkage = stringAttribute(scope, DW_AT_linkage_name);
        if (linkage && dwarf_tag(&scope) == DW_TAG_subprogram)
            scoped = demangled(linkage) + "::";
        else if (const std::string name = scopeName(scope); !name.empty())
            scoped += name + "::";
    }
    return scoped + plain;
}

/// The linkage name has the scope and the parameters, which the plain name lacks. So has a symbol, if there is one.
std::string functionName(Dwarf_Die& die, const std::string& symbol)
{
    const char* linkage = stringAttribute(die, DW_AT_linkage_name);
    const char* plain = stringAttribute(die, DW_AT_name);
    // The C++ runtime cannot demangle Rust's newer names.
    const bool isRusts = linkage && plain && std::string_view(linkage).starts_with("_R");
    if (linkage && !isRusts)
        return demangled(linkage);
    if (symbol.find('(') != std::string::npos || !plain)
        return symbol;
    // The body of an OpenMP region has its function's symbol in its name.
    if (std::string_view(plain).find("._omp_fn.") != std::string_view::npos)
        return demangled(plain);
    return scopedName(die, plain);
}

/// Debug entries by the addresses that they cover.
class RangeIndex {
public:
    void add(Dwarf_Die& die)
    {
        Dwarf_Addr base = 0;
        Dwarf_Addr begin = 0;
        Dwarf_Addr end = 0;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &begin, &end)) > 0;) {
            // The linker leaves the code that it discarded at address zero.
            if (begin != 0 && begin < end)
                m_ranges.try_emplace(begin, end, die);
        }
    }

    void addFunctionsIn(Dwarf_Die& parent, int depth = 0)
    {
        forEachChild(parent, [&](Dwarf_Die& child) {
            if (dwarf_tag(&child) == DW_TAG_subprogram)
                add(child);
            if (depth < kMaxNesting)
                addFunctionsIn(child, depth + 1);
        });
    }

    std::optional<Dwarf_Die> at(Dwarf_Addr address) const
    {
        const auto after = m_ranges.upper_bound(address);
        if (after == m_ranges.begin() || address >= std::prev(after)->second.first)
            return std::nullopt;
        return std::prev(after)->second.second;
    }

private:
    std::map<Dwarf_Addr, std::pair<Dwarf_Addr, Dwarf_Die>> m_ranges;
};

/// The unit that describes the functions. With -gsplit-dwarf the binary has only a skeleton with the line table, and
/// the rest is in a .dwo file. Nothing if that file cannot be found.
std::optional<Dwarf_Die> fullUnitOf(const Dwarf_Die& unit)
{
    uint8_t type = 0;
    Dwarf_Die split{};
    if (dwarf_cu_info(unit.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr) != 0 ||
        type != DW_UT_skeleton)
        return unit;
    return split.addr ? std::optional(split) : std::nullopt;
}

/// Outermost first.
void collectInlined(Dwarf_Die& parent, Dwarf_Addr address, std::vector<Dwarf_Die>& chain)
{
    forEachChild(parent, [&](Dwarf_Die& child) {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram || dwarf_haspc(&child, address) != 1)
            return;
        if (tag == DW_TAG_inlined_subroutine)
            chain.push_back(child);
        collectInlined(child, address, chain);
    });
}

} // namespace

struct BinarySymbols::State {
    Dwfl_Callbacks callbacks{};
    Dwfl* session = nullptr;
    Dwfl_Module* module = nullptr;
    Dwarf_Addr bias = 0;
    RangeIndex units; ///< Not from .debug_aranges, which Clang does not write.
    std::map<Dwarf_Off, RangeIndex> functionsByUnit;
    std::map<std::pair<const void*, std::string>, std::string> names;

    /// Empty unless a symbol really covers the address. The nearest one of a stripped library would be a wrong answer.
    std::string symbolAt(uint64_t address) const
    {
        GElf_Off offset = 0;
        GElf_Sym symbol{};
        const char* name = dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
        return name && offset < symbol.st_size ? demangled(name) : std::string();
    }

    /// A function can be inlined at many addresses, and finding its scopes takes a search.
    const std::string& nameOf(Dwarf_Die& function, const std::string& symbol)
    {
        const auto [entry, isNew] = names.try_emplace({declarationOf(function).addr, symbol});
        if (isNew)
            entry->second = functionName(function, symbol);
        return entry->second;
    }

    std::vector<Dwarf_Die> functionsAt(Dwarf_Die& unit, Dwarf_Addr address)
    {
        const auto [index, isNew] = functionsByUnit.try_emplace(dwarf_dieoffset(&unit));
        if (std::optional<Dwarf_Die> full = fullUnitOf(unit); isNew && full)
            index->second.addFunctionsIn(*full);
        std::vector<Dwarf_Die> chain;
        if (std::optional<Dwarf_Die> function = index->second.at(address)) {
            chain.push_back(*function);
            collectInlined(*function, address, chain);
        }
        return chain;
    }
};

BinarySymbols::BinarySymbols(const std::string& path, bool withSeparateDebugFile) : m_state(std::make_unique<State>())
{
    State& state = *m_state;
    state.callbacks.find_debuginfo = withSeparateDebugFile ? findLocalDebugFile : findNoDebugFile;
    state.session = dwfl_begin(&state.callbacks);
    std::error_code ignored;
    if (!state.session || !fs::is_regular_file(path, ignored))
        return;
    state.module = dwfl_report_elf(state.session, path.c_str(), path.c_str(), -1, 0, true);
    dwfl_report_end(state.session, nullptr, nullptr);
    Dwarf* dwarf = state.module ? dwfl_module_getdwarf(state.module, &state.bias) : nullptr;
    Dwarf_Die unit;
    for (Dwarf_CU* cursor = nullptr;
         dwarf && dwarf_get_units(dwarf, cursor, &cursor, nullptr, nullptr, &unit, nullptr) == 0;)
        state.units.add(unit);
}

BinarySymbols::~BinarySymbols()
{
    dwfl_end(m_state->session);
}

std::string BinarySymbols::buildId() const
{
    const unsigned char* bytes = nullptr;
    GElf_Addr unused = 0;
    const int size = m_state->module ? dwfl_module_build_id(m_state->module, &bytes, &unused) : 0;
    return size > 0 ? fmt::format("{:02x}", fmt::join(bytes, bytes + size, "")) : "";
}

std::vector<SourcePlace> BinarySymbols::placesAt(uint64_t address)
{
    State& state = *m_state;
    const std::string symbol = state.module ? state.symbolAt(address) : std::string();
    const Dwarf_Addr debugAddress = address - state.bias;
    std::optional<Dwarf_Die> unit = state.units.at(debugAddress);
    if (!unit)
        return {{symbol}};

    SourcePlace place{symbol};
    if (Dwarf_Line* line = dwarf_getsrc_die(&*unit, debugAddress); line && dwarf_lineno(line, &place.line) == 0)
        place.file = fullPath(*unit, dwarf_linesrc(line, nullptr, nullptr));
    // Without the .dwo file, a line of a library's header may be inlined here, at a line that is not known.
    if (!fullUnitOf(*unit) && !isUserSource(place))
        return {{{}, place.file, place.line}, {symbol}};
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(&*unit, &files, nullptr);

    std::vector<SourcePlace> places;
    std::vector<Dwarf_Die> chain = state.functionsAt(*unit, debugAddress);
    for (; chain.size() > 1; chain.pop_back()) {
        Dwarf_Die& inlined = chain.back();
        places.push_back({state.nameOf(inlined, {}), place.file, place.line});
        place.file = fullPath(*unit, dwarf_filesrc(files, numberAttribute(inlined, DW_AT_call_file), nullptr, nullptr));
        place.line = static_cast<int>(numberAttribute(inlined, DW_AT_call_line));
    }
    if (!chain.empty())
        place.function = state.nameOf(chain.front(), symbol);
    places.push_back(place);
    return places;
}

} // namespace gapline
