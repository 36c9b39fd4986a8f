#pragma once

#include <ebb/object_pool_manager.hpp>

#include <optional>

namespace ebb {

namespace detail {
class EmptiedKeys;
}

/// First-in, first-out pools of plain movable values, under a name or under their type. It needs no host.
/// Every call belongs to the thread that created it. `get` and `push` are O(1) and allocate nothing once warm.
/// A key that is empty and has no `max` is forgotten once some hundreds of others have emptied.
class KeyedPools {
public:
    KeyedPools();
    ~KeyedPools();

    /// The oldest idle value. Empty on a miss; a key that holds another type is reported too.
    template <class T>
    [[nodiscard]] std::optional<T> get(Name key = key_of<T>()) {
        detail::PoolEntry* const entry = take(key, detail::type_index<Value<T>>());
        if (entry == nullptr) return std::nullopt;
        const Discard discard{*this, *entry};
        return std::move(detail::object_as<Value<T>>(entry)->target());
    }

    /// Gives a value to the key's pool, which is created if need be. Returns false if the value was not kept: the
    /// pool has `max` idle values, and destroys the newcomer, or it holds another type, which is reported.
    template <class T>
    bool push(Name key, T value) {
        const auto pool = open<T>(key);
        if (!pool) return false;
        if (pool->size() < pool->options().capacity) return pool->add(Value<T>::wrap(std::move(value))).has_value();
        ++detail::PoolAccess::core(*pool)->counters().exhaustions;
        return false;
    }
    template <class T>
    bool push(T value) {
        return push(key_of<T>(), std::move(value));
    }

    /// Sets how many idle values the key keeps, dropping the oldest beyond that.
    template <class T>
    Result<> init(Name key, std::size_t max) {
        const auto pool = open<T>(key);
        return pool ? pool->set_capacity(max) : pool.error();
    }
    /// The same, and fills it to `prefill` values from `make`.
    template <class T, class Make = T (*)()>
    Result<> init(
        Name key, std::size_t max, std::size_t prefill, Make make = [] { return T(); }) {
        if (Result<> valid = check_sizes(key, max, prefill); !valid) return valid;
        const auto pool = open<T>(key);
        if (!pool) return pool.error();
        if (Result<> resized = pool->set_capacity(max); !resized) return resized;
        for (std::size_t size = pool->size(); size < prefill; ++size) {
            if (const auto added = pool->add(Value<T>::wrap(make())); !added) return added.error();
        }
        return {};
    }
    template <class T>
    Result<> init(std::size_t max) {
        return init<T>(key_of<T>(), max);
    }
    template <class T>
    Result<> init(std::size_t max, std::size_t prefill) {
        return init<T>(key_of<T>(), max, prefill);
    }

    /// Destroys a key's values and forgets the key, with its `max` and its type.
    void clear(Name key);
    template <class T>
    void clear() {
        clear(key_of<T>());
    }
    void clear_all();

    /// Idle values under a key.
    [[nodiscard]] std::size_t size(Name key) const;
    template <class T>
    [[nodiscard]] std::size_t size() const {
        return size(key_of<T>());
    }

    /// The pools behind the keys, for statistics and snapshots.
    [[nodiscard]] const ObjectPoolManager& pools() const noexcept { return manager_; }

private:
    /// The key under which values go by type.
    template <class T>
    EBB_PER_BINARY static Name key_of() {
        static const Name key = type_key(detail::type_name<T>(), detail::type_index<T>());
        return key;
    }

    template <class T>
    struct Value final : Object<T> {};

    struct Discard {
        KeyedPools& pools;
        detail::PoolEntry& entry;
        ~Discard() { pools.discard(entry); }
    };

    template <class T>
    Result<ObjectPool<Value<T>>> open(Name key) {
        if (detail::PoolCore* const core = find(key)) {
            if (Result<> usable = check_type(*core, detail::type_index<Value<T>>()); !usable) return usable.error();
            return detail::PoolAccess::pool<Value<T>>(core->shared_from_this());
        }
        note_new(key);
        return manager_.create<Value<T>>(key, {.order = SpawnOrder::oldest_first});
    }

    /// Null if there is none, and on another thread.
    [[nodiscard]] detail::PoolCore* find(Name key) const noexcept;
    void note_new(Name key) noexcept;
    void discard(detail::PoolEntry& taken) noexcept;
    detail::PoolEntry* take(Name key, std::uint32_t type);
    static Result<> check_type(const detail::PoolCore& pool, std::uint32_t type);
    static Result<> check_sizes(Name key, std::size_t max, std::size_t prefill);
    static Name type_key(std::string_view type, std::uint32_t index);

    std::unique_ptr<detail::EmptiedKeys> emptied_;
    ObjectPoolManager manager_;
};

}  // namespace ebb
