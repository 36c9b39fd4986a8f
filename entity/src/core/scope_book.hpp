#pragma once

#include "core/instance_pool.hpp"

namespace ebb::detail {

struct MadeFor;
struct UsedIn;

/// An instance's entry in the lists of scopes.
struct ScopeTie : Hook<MadeFor>, Hook<UsedIn> {
    /// The last scope that it was shown in, while that is open. It stays listed there, so another show there is free.
    ScopeId used_in;
    /// The instance's.
    std::uint32_t index = 0;
};

/// What each scope has in each pool, so that closing one costs only that.
class ScopeBook {
public:
    /// One scope's part of one pool.
    struct Stake final : IReference, IdMapHook<Stake>, Hook<Stake> {
        InstancePool* pool = nullptr;
        /// How many instances it has warmed or is warming; and the same for the warm-ups that have ended.
        std::size_t claim = 0;
        std::size_t warmed = 0;
        List<ScopeTie, MadeFor> made;
        List<ScopeTie, UsedIn> used;

        void clear() override { claim = warmed = 0; }
    };
    using Stakes = List<Stake>;

    ScopeBook(HostCore& host, const ObjectPoolManager& objects, const HandleTable& handles) noexcept
        : host_(host), objects_(objects), handles_(handles) {}

    // The scope is open in the next four.

    [[nodiscard]] EBB_INLINE static bool is_listed(const Seat& seat, ScopeId scope) noexcept {
        return seat.row.scope == scope && (seat.row.listed_in_scope & seat.bit()) != 0;
    }
    /// Lists an instance that is to be shown in the scope.
    void list(Instance& instance, ScopeId scope);
    /// The instance goes with this scope.
    void set_home(Instance& instance, ScopeId scope);
    /// The pool keeps this many until the scope closes.
    void claim(InstancePool& pool, ScopeId scope, std::size_t count);
    /// For a warm-up that has ended at this count. After the pool's last, the claim falls to what they came to.
    void settle_claim(InstancePool& pool, ScopeId scope, std::size_t count);
    /// For an instance that is being destroyed.
    static void forget(Instance& instance) noexcept;

    /// The first step of a close: takes out the scope's stakes.
    void begin_close(ScopeId scope, Stakes& stakes) noexcept;
    /// Their live entities, oldest first.
    [[nodiscard]] std::vector<EntityHandle> entities(const Stakes& stakes) const;
    /// Takes instances off a stake's list up to the next whose entity is live in the scope. Null at the end.
    Instance* take_entity(Stake& stake) const noexcept;
    /// The last step, once that has come to the end for each: adds what the scope alone kept to `unused`.
    void end_close(ScopeId scope, Stakes& stakes, std::vector<ObjectId>& unused);
    /// For a shutdown, once all instances are gone.
    void clear();

private:
    struct Entry final : IReference, IdMapHook<Entry> {
        Stakes stakes;

        void clear() override {}
    };

    static std::uint64_t key_of(ScopeId scope, const InstancePool& pool) noexcept {
        return std::uint64_t{pool.record.number} << 32U | scope.value;
    }
    Stake& stake(InstancePool& pool, ScopeId scope);
    void take_stakes(Entry& entry, Stakes& stakes) noexcept;
    void leave_pool(ScopeId scope, Stake& stake, std::vector<ObjectId>& unused);

    HostCore& host_;
    const ObjectPoolManager& objects_;
    const HandleTable& handles_;
    IdMap<Entry> scopes_;
    IdMap<Stake> stakes_;
};

}  // namespace ebb::detail
