#pragma once

// This process's link to the recorder. It holds no descriptor, so a program may close all of its own.

#include "collector/wire/segment.h"

namespace gapline::inject::tracer {

enum class Link : uint8_t { New, Joining, Recording, Off };

inline constinit std::atomic<Link> g_link{Link::New};

/// Valid once the link has left Joining.
inline constinit wire::Settings g_settings;

inline constexpr std::atomic<uint32_t> kNeverPaused{0};
inline constinit std::atomic<const std::atomic<uint32_t>*> g_pauseFlag{&kNeverPaused};

inline bool isPaused()
{
    return g_pauseFlag.load(std::memory_order_acquire)->load(std::memory_order_relaxed) != 0;
}

/// Joins the recorder if no thread has yet. Afterwards the link is Recording or Off.
void join();

/// Null if the program was not started by a recorder.
const char* sessionFolder();

/// A free chunk, or null once the link is Off. With none free it waits for as long as the recorder lives.
wire::Chunk* claimChunk(int64_t& waitedSinceNs);

/// Adds to what the recorder knows of the cost of recording a call.
void tallyCost(wire::CallClass callClass, int64_t ns);

/// Tells the recorder of an event that needs no segment. Safe after vfork.
void notifyRecorder(wire::Greeting::Kind kind, const char* path);

/// In a new child: drops the parent's segment, so that the next call joins afresh.
void leaveAfterFork();

inline bool isRecording()
{
    return g_link.load(std::memory_order_acquire) == Link::Recording;
}

} // namespace gapline::inject::tracer
