#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>
#include <ebb/reference_pool.hpp>

#include <cstdlib>

#include "host/short_message.hpp"
#include "reference/shelf_registry.hpp"
#include "reference/thread_caches.hpp"

namespace ebb {
namespace {

using detail::Shelf;

/// A type has a shelf in each binary that acquires it, since its objects point into that binary's code.
template <class Visit>
void for_each_of_type(Shelf& shelf, Visit visit) {
    if (shelf.retired()) return visit(shelf);
    for (Shelf* each = &shelf.first_of_type(); each != nullptr; each = each->next_of_type()) {
        if (!each->retired()) visit(*each);
    }
}

constinit std::atomic<bool> process_exiting{false};

}  // namespace

namespace detail {

ShelfLink::ShelfLink(const ReferenceType& type) : shelf_(&shelf_registry().add(type)) {}

// At an unload no thread may be using the binary's types, so every cache can be emptied. At exit others may still run.
ShelfLink::~ShelfLink() { shelf_->retire(find_thread_cache(*shelf_), !process_exiting.load()); }

Shelf* ShelfLink::watch_exit() const {
    // Registered after the link's destructor, so at exit it runs first. It is not the plug-in's, so an unload skips it.
    std::atexit([] { process_exiting.store(true); });
    return shelf_;
}

void bind_cache(Shelf& shelf, ReferenceCache** cache) noexcept {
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
            refuse(ErrorCode::double_release,
                   ShortMessage({"released a ", shelf.name(), " that was released already"}));
            return false;
        }
        if (state == owned_state) {
            refuse(ErrorCode::in_use, ShortMessage({"released a ", shelf.name(), " that an object pool owns"}));
            return false;
        }
        ReferenceAccess::set_state(object, idle_state);
        Finally on_throw([&] { shelf.discard(object); });
        object.clear();
        on_throw.dismiss();
        if (shelf.renews()) return shelf.renew(open_thread_cache(shelf), object), true;
    }
    shelf.take_back(open_thread_cache(shelf), object);
    return true;
}

void release_owned(IReference& object) {
    ReferenceAccess::set_state(object, Shelf::of(object).tag());
    release_slowly(object, false);
}

WholeObject whole_of(const IReference& object) noexcept {
    auto& pooled = const_cast<IReference&>(object);
    return Shelf::of(pooled).whole_of(pooled);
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
    for_each_of_type(shelf, [&](Shelf& each) {
        destroyed += each.trim(detail::find_thread_cache(each), &each == &shelf ? keep : 0);
    });
    return destroyed;
}

std::size_t ReferencePool::trim_all() {
    std::size_t destroyed = 0;
    for (std::uint32_t index = 0; Shelf* const shelf = detail::shelf_registry().at(index); ++index) {
        if (!shelf->retired()) destroyed += shelf->trim(detail::find_thread_cache(*shelf), 0);
    }
    return destroyed;
}

ReferenceStats ReferencePool::stats(Shelf& shelf) {
    ReferenceStats result;
    for_each_of_type(shelf, [&](Shelf& each) { each.add_stats(result); });
    return result;
}

std::vector<ReferenceStats> ReferencePool::all_stats() {
    std::vector<ReferenceStats> result;
    for (std::uint32_t index = 0; Shelf* const shelf = detail::shelf_registry().at(index); ++index) {
        Shelf* first = &shelf->first_of_type();
        while (first != shelf && first->retired()) first = first->next_of_type();
        if (first == shelf && !shelf->retired()) result.push_back(stats(*shelf));
    }
    return result;
}

}  // namespace ebb
