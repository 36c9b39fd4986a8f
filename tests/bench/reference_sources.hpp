#pragma once

#include <dlfcn.h>
#include <ebb/reference_pool.hpp>

#include <array>
#include <boost/pool/pool.hpp>
#include <memory>
#include <memory_resource>

// The ways to get and give back an object that the ref_ cases compare. Each hands out an object in its initial state.
namespace bench {

template <std::size_t words>
struct Words {
    std::array<std::uint64_t, words> data{};

    void write(std::uint64_t value) { data[0] = value; }
    void reset() { data = {}; }
};

struct Owning {
    std::string text;
    std::vector<int> numbers;

    void write(std::uint64_t value) {
        text.assign(40, 'x');
        numbers.assign(16, static_cast<int>(value));
    }
    void reset() {
        text.clear();
        numbers.clear();
    }
};

template <class Body>
struct EbbSource {
    struct Item final : ebb::IReference, Body {
        void clear() override { Body::reset(); }
    };

    static Item* get() { return ebb::ReferencePool::acquire<Item>().detach(); }
    static void put(Item* item) { const ebb::Ref<Item> dropped(item); }
};

template <class Body>
class FreeListSource {
public:
    struct Item : Body {
        Item* next = nullptr;
    };

    Item* get() {
        if (head_ == nullptr) return owned_.emplace_back(std::make_unique<Item>()).get();
        return std::exchange(head_, head_->next);
    }
    void put(Item* item) {
        item->reset();
        item->next = std::exchange(head_, item);
    }

private:
    Item* head_ = nullptr;
    std::vector<std::unique_ptr<Item>> owned_;
};

template <class Body>
struct NewDeleteSource {
    using Item = Body;

    static Item* get() { return new Item(); }
    static void put(Item* item) { delete item; }
};

/// Opened at run time, so that it does not also replace `new` for the other implementations.
struct Mimalloc {
    void* (*allocate)(std::size_t) = nullptr;
    void (*free)(void*) = nullptr;

    /// The functions are null if the library is not installed.
    static const Mimalloc& get() {
        static const Mimalloc functions = [] {
#ifdef EBB_MIMALLOC
            void* const library = dlopen(EBB_MIMALLOC, RTLD_NOW | RTLD_LOCAL);
#else
            void* const library = nullptr;
#endif
            if (library == nullptr) return Mimalloc();
            return Mimalloc{reinterpret_cast<decltype(allocate)>(dlsym(library, "mi_malloc_small")),
                            reinterpret_cast<decltype(free)>(dlsym(library, "mi_free"))};
        }();
        return functions;
    }
};

template <class Body>
struct MimallocSource {
    using Item = Body;
    Mimalloc functions = Mimalloc::get();

    [[nodiscard]] Item* get() const { return new (functions.allocate(sizeof(Item))) Item(); }
    void put(Item* item) const {
        item->~Item();
        functions.free(item);
    }
};

template <class Body>
struct BoostPoolSource {
    using Item = Body;
    boost::pool<> pool{sizeof(Item)};

    Item* get() { return new (pool.malloc()) Item(); }
    void put(Item* item) {
        item->~Item();
        pool.free(item);
    }
};

template <class Body>
struct PmrSource {
    using Item = Body;
    std::pmr::synchronized_pool_resource pool;

    Item* get() { return new (pool.allocate(sizeof(Item), alignof(Item))) Item(); }
    void put(Item* item) {
        item->~Item();
        pool.deallocate(item, sizeof(Item), alignof(Item));
    }
};

}  // namespace bench
