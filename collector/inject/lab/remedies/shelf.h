#pragma once

// The objects that the program has released and that are kept for it. Each has one reference, as a new one would.

#include "collector/inject/lab/remedies/state.h"

#include <functional>

namespace gapline::remedies {

struct Shelved {
    enum Kind : uint8_t { Buffer, Kernel, Unbuilt, Build, OwnQueue };

    // What a later call must ask for.
    Kind kind = Buffer;
    const void* owner = nullptr; ///< A kernel's program, and else the context.
    std::string key;

    cl_context context = nullptr;
    void* handle = nullptr;
    std::shared_ptr<Built> built; ///< In place of the handle, for a build. That is shared, and stays on the shelf.
    std::vector<Place> busy;      ///< The commands that may still use it.
    size_t bytes = 0;
};

/// Keeps the object, or releases it if its context is at an end. The oldest ones make room.
void shelve(const Call& call, Shelved item);

/// The newest such object whose commands are over. Otherwise `doubt` says why there is none.
std::optional<Shelved> unshelve(Shelved::Kind kind, const void* owner, std::string_view key, GuardReason& doubt);

/// Releases those that match, and returns whether there were any.
bool clearShelf(const Call& call, const std::function<bool(const Shelved&)>& matches);

/// With the last one, the context's objects are released, so that it ends when it would have.
void dropContextReference(const Call& call, cl_context context);

/// Appends a value's bytes to a key.
template <class T>
std::string& operator<<(std::string& key, const T& value)
{
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T can be a handle.
    return key.append(reinterpret_cast<const char*>(&value), sizeof value);
}

} // namespace gapline::remedies
