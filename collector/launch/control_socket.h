#pragma once

// The socket through which `gapline pause` and `gapline resume` reach a recorder. Its name is abstract, so that it
// leaves no file, and outlasts the cleaning of /tmp under a service that runs for months.

#include "collector/launch/process_table.h"
#include "collector/wire/file_descriptor.h"

namespace gapline {

/// For this process. It does not block. Throws Error.
FileDescriptor listenForOrders();

/// Closed unless the peer is this user or root.
FileDescriptor acceptOwner(const FileDescriptor& listener);

/// Gives a recorder that has only just started a moment to listen. Throws Error.
FileDescriptor connectToRecorder(const ProcessInfo& recorder);

} // namespace gapline
