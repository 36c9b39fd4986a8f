#include <fmt/core.h>

#include <atomic>
#include <thread>

#include "bench.hpp"
#include "reference_sources.hpp"

namespace bench {
namespace {

constexpr std::size_t batch_size = 1000;

template <class Source>
void pair(benchmark::State& state) {
    static_assert(sizeof(typename Source::Item) == 64);
    Source source;
    std::uint64_t value = 0;
    for ([[maybe_unused]] auto step : state) {
        auto* item = source.get();
        item->write(++value);
        benchmark::DoNotOptimize(item);
        source.put(item);
    }
    count_items(state, 1);
}

template <class Source>
void run_batches(benchmark::State& state, Source& source) {
    const std::vector<std::uint32_t> order = shuffled(batch_size);
    std::vector<typename Source::Item*> items(batch_size);
    for ([[maybe_unused]] auto step : state) {
        std::uint64_t value = 0;
        for (auto*& item : items) (item = source.get())->write(++value);
        benchmark::ClobberMemory();
        for (const std::uint32_t index : order) source.put(items[index]);
    }
    count_items(state, batch_size);
}

template <class Source>
void batch(benchmark::State& state) {
    Source source;
    run_batches(state, source);
}

template <class Source>
void threads(benchmark::State& state) {
    static Source shared;
    run_batches(state, shared);
}

/// Batches travel to a second thread through a ring of mailboxes.
template <class Source>
void handoff(benchmark::State& state) {
    struct alignas(64) Mailbox {
        std::atomic<bool> full{false};
        std::array<typename Source::Item*, 256> items;
    };
    Source source;
    std::array<Mailbox, 4> ring;
    alignas(64) std::atomic<bool> finished{false};
    std::thread receiver([&] {
        for (std::size_t at = 0;; ++at) {
            Mailbox& box = ring[at % ring.size()];
            while (!box.full.load(std::memory_order_acquire)) {
                if (finished.load() && !box.full.load()) return;
            }
            for (auto* const item : box.items) source.put(item);
            box.full.store(false, std::memory_order_release);
        }
    });
    std::size_t at = 0;
    for ([[maybe_unused]] auto step : state) {
        Mailbox& box = ring[at++ % ring.size()];
        while (box.full.load(std::memory_order_acquire)) {
        }
        for (auto*& item : box.items) (item = source.get())->write(at);
        box.full.store(true, std::memory_order_release);
    }
    finished.store(true);
    receiver.join();
    count_items(state, ring[0].items.size());
}

/// `words` is what fills 64 bytes beside the source's own header.
template <template <class> class Source, std::size_t words, bool thread_safe>
void add_source(const std::string& name) {
    using Plain = Source<Words<words>>;
    add("ref_pair/" + name, pair<Plain>);
    add("ref_batch/" + name, batch<Plain>);
    add("ref_owning/" + name, batch<Source<Owning>>);
    if constexpr (thread_safe) {
        add("ref_threads/" + name, threads<Plain>)->Threads(2)->UseRealTime();
        add("ref_handoff/" + name, handoff<Plain>)->UseRealTime();
    }
}

}  // namespace

void add_reference_cases() {
    add_source<EbbSource, 6, true>("ebb");
    add_source<FreeListSource, 7, false>("free_list");
    add_source<NewDeleteSource, 8, true>("new_delete");
    add_source<BoostPoolSource, 8, false>("boost_pool");
    add_source<PmrSource, 8, true>("pmr");
    if (Mimalloc::get().allocate != nullptr) {
        add_source<MimallocSource, 8, true>("mimalloc");
    } else {
        fmt::print(stderr, "ebb_bench: libmimalloc.so was not found, so that peer is skipped\n");
    }
}

}  // namespace bench
