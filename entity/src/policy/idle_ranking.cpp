#include "policy/idle_ranking.hpp"

#include "core/instance_pool.hpp"

namespace ebb::detail {

IdleRanking::Key IdleRanking::key_of(InstancePool& pool) const {
    if (const std::optional<UseStamp> oldest = pool.objects.longest_idle())
        return {pool.pooled() > pool.reserved() ? Tier::spare : Tier::reserved, *oldest};
    pool.await_idle();
    return pool.objects.view().stats().idle != 0 ? Key(Tier::locked, {Duration(searches_)}) : Key(Tier::none_idle, {});
}

bool IdleRanking::evict(bool even_reserved) {
    ++searches_;
    // Pools with only locked instances take turns, so that a search costs the same however many there are.
    for (std::size_t second_looks = 16; !heap_.empty() && second_looks != 0;) {
        Rank& top = heap_.top();
        const Key key = key_of(*top.pool);
        if (key == heap_.top_key()) {
            const bool may_go = key.first == Tier::spare || (even_reserved && key.first == Tier::reserved);
            return may_go && top.pool->objects.evict_longest_idle();
        }
        if (key.first == Tier::locked && heap_.top_key().first == Tier::locked) --second_looks;
        heap_.set(top, key);
    }
    return false;
}

}  // namespace ebb::detail
