#pragma once

#include <ebb/detail/id_map.hpp>

#include "core/chunk_store.hpp"

namespace ebb::detail {

/// A show that waits for its asset.
struct PendingShow final : IReference {
    ShowOptions options;
    Ref<HeldData> data;
    LoadTicket ticket;
    /// Where the asset was asked from. The rules may change meanwhile.
    Name mount;
    /// A `hide_after` that came meanwhile. It counts from the show.
    std::optional<Duration> delay;

    [[nodiscard]] Transform local() const noexcept { return {options.position, options.rotation, options.scale}; }
    void place(const Transform& local) noexcept {
        options.position = local.position;
        options.rotation = local.rotation;
        options.scale = local.scale;
    }
    void clear() override {
        data.reset();
        ticket = {};
        delay.reset();
    }
};

/// How far an entity may go.
struct Range {
    /// Negative for no limit.
    float distance = -1;
    /// Unset until it is known where the entity is.
    std::optional<Vec3> origin;
};

/// A predicate or a range that hides an entity.
struct Condition final : IReference, Hook<Condition> {
    Range range;
    std::function<bool(Entity&)> predicate;

    void clear() override { range = {}; }
};

/// A scale that a detach took from the parent's, and the child's own that it stands for.
struct BorrowedScale {
    Vec3 now;
    Vec3 own;
};

struct Drift;
struct Sibling;
struct ByAge;
struct Watched;

/// What only some uses need. It goes when the instance is recycled, so it stays in place while that is held. Its key in
/// an IdMap is the caller's id, or zero.
struct Links final : IReference, IdMapHook<Links>, Hook<Sibling>, Hook<ByAge>, Hook<Watched> {
    Instance* instance = nullptr;
    Ref<PendingShow> pending;

    Instance* parent = nullptr;
    List<Links, Sibling> children;
    /// Set while it is shown and its parent is not.
    Drift* drift = nullptr;
    Name socket;
    /// Whether the engine and the hooks know of the parent, which they do once both are shown.
    bool joined = false;
    bool listed_by_age = false;

    bool watched = false;
    std::uint8_t signals = 0;
    /// The first. Most entities have no other.
    Range range;
    List<Condition> conditions;

    std::optional<BorrowedScale> borrowed_scale;

    /// These two are the instance's. With either, the record outlasts the use.
    std::int32_t priority = 0;
    /// The scale that `on_create` left, for shows that give none.
    std::optional<Vec3> usual_scale;

    /// A hide has reset the rest.
    void clear() override {
        priority = 0;
        usual_scale.reset();
        pending.reset();
    }
};

/// Makes them if need be.
EBB_INLINE Links& links_of(Instance& instance) {
    Links*& links = cell(Seat(instance), &Row::links);
    if (!instance.has(Instance::linked)) {
        links = &take_record<Links>();
        links->instance = &instance;
        instance.set(Instance::linked);
    }
    return *links;
}

inline void drop_links(Instance& instance) noexcept {
    if (Links* const links = instance.links()) give_back_record(*links);
    instance.set(Instance::linked, false);
}

inline std::uint64_t caller_id(const Instance& instance) noexcept {
    return instance.links() != nullptr ? instance.links()->map_key : 0;
}

EBB_INLINE Instance* parent_of(const Instance& instance) noexcept {
    return instance.links() != nullptr ? instance.links()->parent : nullptr;
}

EBB_INLINE PendingShow* pending_show(const Instance& instance) noexcept {
    return instance.links() != nullptr ? instance.links()->pending.get() : nullptr;
}

inline Vec3 usual_scale(const Instance& instance) noexcept {
    const Vec3 unscaled = Transform().scale;
    return instance.links() != nullptr ? instance.links()->usual_scale.value_or(unscaled) : unscaled;
}

/// These two change only Ebb's own tree. The child has no parent, and no cycle results.
inline void set_parent(Instance& child, Instance& parent, Name socket) {
    Links& links = links_of(child);
    links_of(parent).children.push_back(links);
    links.parent = &parent;
    links.socket = socket;
}

inline void leave_parent(Links& child) noexcept {
    if (std::exchange(child.parent, nullptr) != nullptr) unlink<Sibling>(child);
    if (Row& row = child.instance->row(); row.above != nullptr) row.above[child.instance->place] = nullptr;
    child.joined = false;
    child.socket = {};
}

}  // namespace ebb::detail
