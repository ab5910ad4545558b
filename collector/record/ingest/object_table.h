#pragma once

#include "collector/record/ingest/built_programs.h"
#include "collector/record/ingest/program_code.h"
#include "collector/record/ingest/shared_tables.h"

#include <set>
#include <span>
#include <unordered_set>

namespace gapline {

/// One process's live objects, as far as its commands need them.
class ObjectTable {
public:
    struct Limits {
        wire::KernelLimitsRecord record{};
        bool isInFile = false;
    };

    struct Kernel {
        std::string name;
        std::map<wire::ObjectId, Limits> limits; ///< By device. The tracer tells them only once.
        std::vector<ObjectId> arguments;
        std::map<uint32_t, std::vector<ObjectId>> namedByExecInfo; ///< By the setting.
        std::set<int64_t> unnamed; ///< The arguments, and negated the settings, that lead to memory with no object.
        std::set<uint32_t> indirectSettings; ///< Those that let it use any SVM or USM allocation.
        KernelInBinaries inBinaries;
        bool mayPrint = true;

        std::vector<ObjectId> memory() const;
    };

    explicit ObjectTable(ProcessId process) : m_process(process) {}

    ObjectId idOf(wire::ObjectId local) const { return objectIdOf(m_process, local); }

    void add(const wire::ObjectRecord& record, wire::ObjectKind kind, std::string_view name);
    void free(wire::ObjectId local);
    /// For a new file.
    void forgetRows();
    void setArgument(wire::ObjectId kernel, int32_t position, const wire::KernelArgumentRecord& record);

    void setExecInfo(wire::ObjectId kernel, const wire::ExecInfoRecord& record, std::span<const uint64_t> pointers);

    void noteBuild(wire::ObjectId program, std::string_view binaries) { m_builds[program] = kernelsOfBuild(binaries); }

    ProgramCode& programs() { return m_programs; }

    /// Whether a launch now could use memory that is not in its `memory()`.
    bool reachesUnnamed(const Kernel& kernel) const;

    /// Null if unknown.
    Kernel* kernel(wire::ObjectId local);

    /// The SVM or USM allocation that holds an address, and the offset into it. None for plain host memory.
    std::pair<ObjectId, int64_t> allocationAt(uint64_t address) const;

private:
    struct Allocation {
        wire::ObjectId id{};
        uint64_t bytes = 0;
    };

    ProcessId m_process;
    std::unordered_map<wire::ObjectId, Kernel> m_kernels;
    std::unordered_map<wire::ObjectId, KernelsOfBuild> m_builds; ///< By program. The binaries are not kept.
    ProgramCode m_programs;
    std::unordered_set<wire::ObjectId> m_memory;
    std::map<uint64_t, Allocation> m_allocations;
    std::unordered_map<wire::ObjectId, uint64_t> m_addresses;
};

} // namespace gapline
