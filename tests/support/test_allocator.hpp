#pragma once

#include <ebb/allocator.hpp>
#include <ebb/reference_pool.hpp>

namespace ebb::test {

/// The pools' allocator while it lives. It counts slabs, and fails on request.
class TestAllocator {
public:
    TestAllocator() : previous_(set_allocator(state())) {
        ReferencePool::trim_all();
        state().failing = false;
    }
    ~TestAllocator() { set_allocator(previous_); }

    static void fail(bool failing) { state().failing = failing; }
    static int slabs() { return state().slabs; }

private:
    struct State final : Allocator {
        bool failing = false;
        int slabs = 0;

        std::byte* allocate(std::size_t size, std::size_t alignment) noexcept override {
            if (failing) return nullptr;
            ++slabs;
            return default_allocator().allocate(size, alignment);
        }
        void deallocate(std::byte* memory, std::size_t size, std::size_t alignment) noexcept override {
            --slabs;
            default_allocator().deallocate(memory, size, alignment);
        }
    };

    /// Never destroyed, since its slabs may outlive a test.
    static State& state() {
        static auto* const instance = new State();
        return *instance;
    }

    Allocator& previous_;
};

}  // namespace ebb::test
