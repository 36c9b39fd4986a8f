#pragma once

#include <ebb/entity.hpp>

#include <bit>
#include <optional>

namespace ebb::detail {

class Instance;
class InstancePool;
class ShowOrder;
struct OrderBlock;
struct Row;
struct World;

struct EntityAccess {
    static NodeState& node(Entity& entity) noexcept { return entity.ebb_node_; }
    static std::uint32_t& place(Entity& entity) noexcept { return entity.ebb_place_; }
    static bool in_family(const Entity& entity, TypeId root) noexcept { return entity.ebb_in_family(root); }
};

template <class Root, class Base>
void takes_family(const Family<Root, Base>& root);

template <class T>
concept FamilyRoot = requires(const T& entity) { takes_family<T>(entity); };

#if defined(__cpp_rtti)
inline constexpr bool has_rtti = true;
#else
inline constexpr bool has_rtti = false;
#endif

/// Whether a query can tell every subclass of T. Without RTTI, make T final or derive it from `ebb::Family<T>`.
template <class T>
concept Queryable =
    std::is_base_of_v<Entity, T> &&
    (has_rtti || std::is_final_v<T> || FamilyRoot<std::remove_cv_t<T>> || std::is_same_v<std::remove_cv_t<T>, Entity>);

/// Asks for a type, with its subclasses.
struct Query {
    TypeId type;
    /// Asked of an entity of another type. Null if there can be no subclass.
    bool (*includes)(const Entity& entity);
    /// The type's `type_index`, under which pools remember the answer.
    std::uint32_t (*key)();
};

template <class T>
struct EBB_PER_BINARY QueryOf {
    static bool includes([[maybe_unused]] const Entity& entity) {
#if defined(__cpp_rtti)
        if constexpr (!FamilyRoot<T>) return dynamic_cast<const T*>(&entity) != nullptr;
#endif
        return EntityAccess::in_family(entity, TypeId::of<T>());
    }
    static constexpr Query value{TypeId::of<T>(), std::is_final_v<T> ? nullptr : &includes, &type_index<T>};
};

/// Null asks for all.
template <class T>
const Query* query_for() noexcept {
    if constexpr (std::is_same_v<std::remove_cv_t<T>, Entity>) {
        return nullptr;
    } else {
        return &QueryOf<std::remove_cv_t<T>>::value;
    }
}

/// One walk over shown entities, in runs of up to 64. It leaves out those that are hidden or shown meanwhile.
class Pass {
public:
    /// The pass of `for_each`. If that is refused, it is empty.
    Pass(World& world, std::optional<Name> group, const Query* query);
    /// The pass of a tick, over the types that have `on_update`.
    explicit Pass(World& world) noexcept;
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass() { leave(); }

    /// Goes to the next run. False at the end.
    bool next();
    /// Calls `visit(Entity&)` for the run's entities.
    template <class Visit>
    EBB_INLINE void visit_run(Visit visit) {
        const std::uintptr_t base = base_;
        const std::uintptr_t* const offsets = offsets_;
        for (std::uint64_t left = mask_; left != 0;) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr): one loop serves both orders, with no branch
            auto* const entity = reinterpret_cast<Entity*>(base + offsets[std::countr_zero(left)]);
            left &= left - 1;
            current_ = entity;
            visit(*entity);
            // The compiler drops this test from a visit that makes no call.
            if (current_ != entity) [[unlikely]]
                left &= settle();
        }
    }
    /// Updates the entities of every run.
    void update_all(const Tick& tick);
    /// Passes on what a hook threw meanwhile.
    void end();

private:
    friend class Passes;

    /// Lets go of the current entity if it was hidden in its visit, and returns which of the run are still due.
    std::uint64_t settle();
    bool next_pool();
    void update_in_order(const Tick& tick);
    [[nodiscard]] std::uint64_t due_in(Row& row) const noexcept;
    [[nodiscard]] std::uint64_t due_in(const OrderBlock& block) const;
    void leave() noexcept;

    std::uint64_t mask_ = 0;
    /// The run's entities are at these offsets from the base.
    std::uintptr_t base_ = 0;
    const std::uintptr_t* offsets_ = nullptr;
    /// The entity that is being visited. Any hide moves it to `disturbed_`.
    Entity* current_ = nullptr;
    Entity* disturbed_ = nullptr;
    bool updating_ = false;

    /// Null once it has left, or if it was refused.
    World* world_ = nullptr;
    Pass* outer_ = nullptr;
    const Query* query_ = nullptr;
    /// The last serial before it began.
    std::uint64_t mark_ = 0;
    /// The pools that are yet to come, as a range of turns.
    std::uint64_t turn_ = 0;
    std::uint64_t end_turn_ = ~std::uint64_t{0};
    Row* row_ = nullptr;
    ShowOrder* order_ = nullptr;
    OrderBlock* block_ = nullptr;
    /// The current entity's instance, once that is hidden.
    Instance* held_ = nullptr;
    std::optional<Guard> guard_;
};

}  // namespace ebb::detail
