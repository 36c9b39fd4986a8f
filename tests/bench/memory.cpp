#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>
#include <ebb/allocator.hpp>
#include <ebb/entity_manager.hpp>
#include <ebb/memory_mount.hpp>

#include <fstream>

#include "bench.hpp"

namespace bench {
namespace {

constexpr std::size_t count = 1'000'000;

/// Everything taken from the C heap or, as slabs, from the system, unused capacity included.
double allocated() {
    const struct mallinfo2 heap = mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd);
}

/// Sends slabs through the C heap too, so that one count covers everything.
class HeapAllocator final : public ebb::Allocator {
public:
    std::byte* allocate(std::size_t size, std::size_t alignment) noexcept override {
        return static_cast<std::byte*>(::operator new(size, std::align_val_t{alignment}, std::nothrow));
    }
    void deallocate(std::byte* memory, std::size_t /*size*/, std::size_t alignment) noexcept override {
        ::operator delete(memory, std::align_val_t{alignment});
    }
};

double resident_megabytes() {
    double pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e6;
}

struct Message final : ebb::IReference {
    std::array<std::uint64_t, 6> data{};
    void clear() override { data = {}; }
};

struct Thing final : ebb::Object<std::uint64_t> {};

struct Empty final : ebb::Entity {};

void print_row(std::string_view what, double before, std::size_t payload) {
    fmt::print("| {} | {:.1f} |\n", what, (allocated() - before) / count - static_cast<double>(payload));
}

void print_burst() {
    const double before = resident_megabytes();
    std::vector<ebb::Ref<Message>> messages(count);
    for (auto& message : messages) message = ebb::ReferencePool::acquire<Message>();
    const double peak = resident_megabytes();
    std::vector<ebb::Ref<Message>>().swap(messages);
    ebb::ReferencePool::trim_all();
    fmt::print(
        "Resident memory around a burst of a million references: {:.1f} MB before, {:.1f} MB at the peak, {:.1f} MB "
        "after the trim.\n\n",
        before, peak, resident_megabytes());
}

void print_references() {
    std::vector<ebb::Ref<Message>> messages(count);
    const double before = allocated();
    constexpr std::size_t own = sizeof(Message::data) + sizeof(std::byte*);
    for (auto& message : messages) message = ebb::ReferencePool::acquire<Message>();
    print_row("a reference in use, beyond its members and vtable pointer", before, own);
    messages.clear();
    print_row("an idle reference", before, own);
}

void print_objects() {
    ebb::ObjectPoolManager pools;
    const auto pool = pools.create<Thing>("things").value();
    const double before = allocated();
    for (std::size_t i = 0; i < count; ++i) pool.add(Thing::wrap(i)).value();
    print_row("a pooled object, beyond its target", before, sizeof(std::uint64_t));
}

void print_entities() {
    ebb::Host host;
    auto& entities = host.add<ebb::EntityManager>();
    ebb::MemoryMount files;
    files.add("shot.png", {}).value();
    host.add<ebb::ResourceManager>().mount(std::make_unique<ebb::MemoryMount>(files)).value();
    entities.add_group("shots").value();
    const auto shots = entities.spawner<Empty>("shots", "shot.png");
    // The slots that the objects above left behind are reused here, so they are added back.
    const double before = allocated() - static_cast<double>(count * sizeof(ebb::detail::Slot));
    for (std::size_t i = 0; i < count; ++i) shots.show_now().value();
    print_row("a shown entity with its node", before, 0);
}

}  // namespace

void print_memory() {
    print_burst();
    static HeapAllocator heap;
    ebb::set_allocator(heap);
    fmt::print("| Overhead, as the mean of a million | Bytes |\n|---|--:|\n");
    print_references();
    print_objects();
    print_entities();
    ebb::ReferencePool::trim_all();
}

}  // namespace bench
