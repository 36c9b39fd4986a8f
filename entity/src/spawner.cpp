#include <ebb/diagnostics.hpp>

#include "lifecycle.hpp"

namespace ebb {

AnySpawner::operator bool() const noexcept { return pool_ && !pool_->broken && !pool_->core->closed(); }

Result<EntityHandle> AnySpawner::show(const ShowOptions& options, std::byte* data, bool block, bool linked) const {
    if (!pool_) [[unlikely]] {
        return detail::refuse(ErrorCode::invalid_argument,
                              "show on an empty Spawner; get one from EntityManager::spawner");
    }
    return detail::show_entity(*pool_, options, data, block, linked);
}

WarmupTicket AnySpawner::warm_up(std::size_t count, ScopeId scope) const {
    if (!pool_ || !pool_->check("warm_up")) return {};
    const detail::Warmer::Goal goal{pool_.get(), count};
    return pool_->world->warmer.start({&goal, 1}, WarmupPhase::on_demand, scope);
}

WarmupTicket AnySpawner::warm_up(ScopeId scope) const {
    return warm_up(pool_ ? detail::Warmer::usual_count(*pool_) : 0, scope);
}

PoolStats AnySpawner::stats() const noexcept { return pool_ ? pool_->objects.stats() : PoolStats(); }

Profile AnySpawner::profile() const { return pool_ ? pool_->profile : Profile(); }

AnyPool AnySpawner::pool() const { return pool_ ? pool_->objects : AnyPool(); }

}  // namespace ebb
