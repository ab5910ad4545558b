#pragma once

// What vendors' drivers say of programs and kernels. These are more words for GAPLINE_FAKE:
//   amd             ROCm: 24 registers by clGetKernelInfoAMD, 168 private bytes, and 1,344 bytes of global variables
//   intel-gpu       Intel's GPU driver: 128 registers, and 8,192 private and 2,048 spilled bytes for 32 work-items
//   of-2022         with intel-gpu: no query for registers, and the private bytes as the answer about spills
//   mesa            rusticl on an Intel GPU: 256 private bytes, which it gives as the spills too
//   first-is-taken  the first of the two devices makes no context, as one in exclusive mode
//   stuck           making a context creates the file GAPLINE_FAKE_FILE, and never ends
// With the first three, every program's binary is the file GAPLINE_FAKE_FILE.

#include "collector/inject/core/opencl.h"

namespace fake {

/// Puts these answers in front of the table's own.
void playVendor(cl_icd_dispatch& table);

/// Null if the vendor has no extension function of that name.
void* vendorsFunction(const char* name);

} // namespace fake
