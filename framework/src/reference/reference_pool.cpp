#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>
#include <ebb/reference_pool.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <deque>

#include "immortal.hpp"
#include "reference/thread_caches.hpp"

namespace ebb {
namespace {

using detail::Shelf;

class ShelfRegistry {
public:
    Shelf& add(const detail::ReferenceType& type) {
        const std::lock_guard lock(mutex_);
        return shelves_.emplace_back(type, static_cast<std::uint32_t>(shelves_.size()));
    }

    std::vector<Shelf*> live() {
        const std::lock_guard lock(mutex_);
        std::vector<Shelf*> result;
        for (Shelf& shelf : shelves_) {
            if (!shelf.retired()) result.push_back(&shelf);
        }
        return result;
    }

    /// A type has a shelf in each binary that acquires it, since its objects point into that binary's code.
    std::vector<Shelf*> with_type_of(Shelf& shelf) {
        if (shelf.retired()) return {&shelf};
        std::vector<Shelf*> result = live();
        std::erase_if(result, [&](const Shelf* other) { return !other->same_type(shelf); });
        return result;
    }

private:
    std::mutex mutex_;
    std::deque<Shelf> shelves_;
};

ShelfRegistry& registry() { return detail::immortal<ShelfRegistry>(); }

constinit std::atomic<bool> process_exiting{false};

}  // namespace

namespace detail {

ShelfLink::ShelfLink(const ReferenceType& type) : shelf_(&registry().add(type)) {}

// At an unload no thread may be using the binary's types, so every cache can be emptied. At exit others may still run.
ShelfLink::~ShelfLink() { shelf_->retire(find_thread_cache(*shelf_), !process_exiting.load()); }

Shelf* ShelfLink::watch_exit() const {
    // Registered after the link's destructor, so at exit it runs first. It is not the plug-in's, so an unload skips it.
    std::atexit([] { process_exiting.store(true); });
    return shelf_;
}

void bind_cache(Shelf& shelf, ReferenceCache** cache) {
    if (ThreadCache* const mine = open_thread_cache(shelf)) shelf.bind(*mine, cache);
}

IReference* acquire_slowly(Shelf& shelf, ReferenceCache** cache) {
    bind_cache(shelf, cache);
    return shelf.acquire(open_thread_cache(shelf));
}

bool release_slowly(IReference& object, bool cleared) {
    const std::uint32_t state = ReferenceAccess::state(object);
    if (state == unpooled_state) {
        refuse(ErrorCode::foreign_object, "released an object that did not come from ReferencePool::acquire");
        return false;
    }
    Shelf& shelf = Shelf::of(object);
    if (!cleared) {
        if (state == idle_state || (state & stored_bit) != 0) {
            refuse(ErrorCode::double_release, fmt::format("released a {} that was released already", shelf.name()));
            return false;
        }
        if (state == owned_state) {
            refuse(ErrorCode::in_use, fmt::format("released a {} that an object pool owns", shelf.name()));
            return false;
        }
        ReferenceAccess::set_state(object, idle_state);
        Finally on_throw([&] { shelf.discard(object); });
        object.clear();
        on_throw.dismiss();
    }
    shelf.take_back(open_thread_cache(shelf), object);
    return true;
}

void release_owned(IReference& object) {
    ReferenceAccess::set_state(object, Shelf::of(object).tag());
    release_slowly(object, false);
}

}  // namespace detail

bool ReferencePool::release(IReference* object) {
    if (object != nullptr) return detail::release_slowly(*object, false);
    detail::refuse(ErrorCode::invalid_argument, "released a null reference");
    return false;
}

bool ReferencePool::reserve(Shelf& shelf, std::size_t count) { return shelf.reserve(count); }

std::size_t ReferencePool::trim(Shelf& shelf, std::size_t keep) {
    std::size_t destroyed = 0;
    for (Shelf* const each : registry().with_type_of(shelf)) {
        destroyed += each->trim(detail::find_thread_cache(*each), each == &shelf ? keep : 0);
    }
    return destroyed;
}

std::size_t ReferencePool::trim_all() {
    std::size_t destroyed = 0;
    for (Shelf* const shelf : registry().live()) destroyed += shelf->trim(detail::find_thread_cache(*shelf), 0);
    return destroyed;
}

ReferenceStats ReferencePool::stats(Shelf& shelf) {
    ReferenceStats result;
    for (Shelf* const each : registry().with_type_of(shelf)) each->add_stats(result);
    return result;
}

std::vector<ReferenceStats> ReferencePool::all_stats() {
    std::vector<ReferenceStats> result;
    std::vector<Shelf*> firsts;
    for (Shelf* const shelf : registry().live()) {
        const auto first = std::ranges::find_if(firsts, [&](const Shelf* seen) { return seen->same_type(*shelf); });
        const auto row = static_cast<std::size_t>(first - firsts.begin());
        if (first == firsts.end()) {
            firsts.push_back(shelf);
            result.emplace_back();
        }
        shelf->add_stats(result[row]);
    }
    return result;
}

}  // namespace ebb
