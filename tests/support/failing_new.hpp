// Replaces operator new, so only one source of a test program includes it.
#pragma once

#include <ebb/diagnostics.hpp>

#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>

#include "support/references_in_use.hpp"

#if __cpp_exceptions
namespace ebb::test {

/// The allocation that fails, counted from now, and whether all later ones do too.
inline constinit std::atomic<long> countdown{0};
inline constinit std::atomic<bool> keeps_failing{false};

inline void* allocate_unless_due(std::size_t size) noexcept {
    if (countdown == 1 && keeps_failing) return nullptr;
    return countdown != 0 && --countdown == 0 ? nullptr : std::malloc(std::max<std::size_t>(size, 1));
}

}  // namespace ebb::test

// NOLINTBEGIN(misc-new-delete-overloads,misc-definitions-in-headers)
[[gnu::noinline]] void* operator new(std::size_t size) {
    if (void* const memory = ebb::test::allocate_unless_due(size)) return memory;
    throw std::bad_alloc();
}
void* operator new(std::size_t size, const std::nothrow_t&) noexcept { return ebb::test::allocate_unless_due(size); }
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
// NOLINTEND(misc-new-delete-overloads,misc-definitions-in-headers)

namespace ebb::test {

/// Runs `scenario` with each of its allocations failing in turn.
inline void fail_each_allocation(const std::function<void()>& scenario, const std::function<void()>& afterwards) {
    const DiagnosticsHandler previous = set_diagnostics_handler([](const Diagnostic&) {});
    for (const bool lasting : {false, true}) {
        bool reached = true;
        long position = 0;
        while (reached && !testing::Test::HasFailure()) {
            ReferencePool::trim_all();
            const std::uint64_t in_use = references_in_use();
            keeps_failing = lasting;
            countdown = ++position;
            try {
                scenario();
            } catch (const std::bad_alloc&) {
                EXPECT_LE(countdown, 1);
            }
            reached = countdown.exchange(0) <= 1;
            afterwards();
            EXPECT_EQ(references_in_use(), in_use) << "at allocation " << position;
        }
        EXPECT_GT(position, 50);
    }
    set_diagnostics_handler(previous);
}

}  // namespace ebb::test
#endif
