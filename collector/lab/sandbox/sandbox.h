#pragma once

#include "collector/lab/sandbox/layer.h"
#include "collector/launch/temporary_folder.h"
#include "collector/wire/sandbox_messages.h"

namespace gapline {

/// Starts a program so that it sees the user's files as they are, and cannot change them. Its writes go to layers in a
/// scratch folder, which are emptied before each start. Only caches last from one run to the next, and they too stay in
/// the layers. Devices, processes and the network are the real ones.
class Sandbox : public Launcher {
public:
    /// `shared` is a folder that the program can really write, as it can that of its session. Throws Error, with the
    /// cause, if this system gives no sandbox.
    Sandbox(const TargetOptions& options, const std::filesystem::path& shared);

    /// Later runs see these versions. Throws Error if one lies where no layer does.
    void showEarlier(const EarlierFiles& files);

    int start(pid_t& pid, const SpawnOptions& options) override;
    int64_t startNs() const override { return m_startNs; }
    std::filesystem::path locate(const std::filesystem::path& path) const override;

    /// After a run. They can be read until the next start.
    WrittenFiles writtenFiles();

    /// Whether a run has used up the room for its writes.
    bool isFull() const;
    const std::filesystem::path& scratch() const { return m_scratch->path(); }

private:
    void setUp(const std::filesystem::path& shared, const std::filesystem::path& parent, bool needsUserNamespace);

    Places m_places;
    std::optional<TemporaryFolder> m_scratch;
    std::vector<Layer> m_layers;
    SandboxRequest m_view;
    /// Keeps the last run's mounts. Taking them down writes to the disk, which must not count as the program's time.
    FileDescriptor m_mounts;
    int64_t m_startNs = 0;
};

} // namespace gapline
