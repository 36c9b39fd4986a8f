// Always compiled with exceptions, which are std::thread's only way to say that it could not start.
#include "core/workers.hpp"

#include <algorithm>
#include <thread>
#include <vector>

namespace ebb::detail {

struct Workers::Threads : std::vector<std::thread> {};

Workers::Workers() : threads_(std::make_unique<Threads>()) {}

Workers::~Workers() = default;

unsigned Workers::usual_count() noexcept { return std::clamp(std::thread::hardware_concurrency(), 2U, 5U) - 1; }

void Workers::start([[maybe_unused]] unsigned count, [[maybe_unused]] const std::function<void()>& work) noexcept {
#if EBB_THREADS
    try {
        while (threads_->size() < count) threads_->emplace_back(work);
    } catch (const std::exception&) {
        // Those that did start do the work, or else the tick.
    }
#endif
}

unsigned Workers::count() const noexcept { return static_cast<unsigned>(threads_->size()); }

void Workers::join() noexcept {
#if EBB_THREADS
    for (std::thread& thread : *threads_) thread.join();
#endif
    threads_->clear();
}

}  // namespace ebb::detail
