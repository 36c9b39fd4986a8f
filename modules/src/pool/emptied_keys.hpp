#pragma once

#include <ebb/detail/id_map.hpp>
#include <ebb/detail/list.hpp>
#include <ebb/name.hpp>

#include <optional>

namespace ebb::detail {

/// The keys whose pools have run empty, oldest first. It has room for as many as the game keeps coming back to, so that
/// dead keys go and yet no pool is made again in every frame.
class EmptiedKeys {
public:
    EmptiedKeys() = default;
    EmptiedKeys(const EmptiedKeys&) = delete;
    EmptiedKeys& operator=(const EmptiedKeys&) = delete;
    ~EmptiedKeys();

    /// Returns a key that had to make room, and whose pool may go if it is still empty.
    std::optional<Name> add(Name key);
    /// For a key that gets a new pool.
    void note_new(Name key) noexcept;

private:
    struct Key final : IReference, IdMapHook<Key>, Hook<Key> {
        Name name;
        void clear() override {}
    };

    IdMap<Key> by_name_;
    List<Key> in_order_;
    std::size_t size_ = 0;
    std::size_t room_ = 256;
    /// One key that has left stands for all. It is watched for twice as long as the one before, and if it comes back,
    /// the keys that left meanwhile tell how much room was missing.
    std::optional<Name> watched_;
    std::size_t left_since_ = 0;
    std::size_t patience_ = 1;
};

}  // namespace ebb::detail
