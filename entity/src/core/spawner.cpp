#include <ebb/diagnostics.hpp>

#include "core/world.hpp"

namespace ebb {

AnySpawner::operator bool() const noexcept { return pool_ && !pool_->objects.closed(); }

Result<> AnySpawner::check(std::string_view call) const {
    if (pool_) return pool_->objects.check(call);
    if (failure_) return *failure_;
    return detail::refuse(ErrorCode::invalid_argument,
                          std::string(call) + " on an empty Spawner; get one from EntityManager::spawner");
}

WarmupTicket AnySpawner::warm_up(std::size_t count, ScopeId scope) const {
    if (!pool_ || !check("warm_up") || !pool_->world.check("warm_up")) return {};
    detail::World& world = pool_->world;
    return detail::guarded(world.core, [&] {
        return world.warmer.start({{pool_, count}}, WarmupPhase::on_demand, scope);
    });
}

WarmupTicket AnySpawner::warm_up(ScopeId scope) const {
    return warm_up(pool_ ? pool_->policy().usual_count() : 0, scope);
}

PoolStats AnySpawner::stats() const noexcept { return pool_ ? pool_->objects.view().stats() : PoolStats(); }

Profile AnySpawner::profile() const { return pool_ ? pool_->profile() : Profile(); }

AnyPool AnySpawner::pool() const { return pool_ ? pool_->objects.view() : AnyPool(); }

}  // namespace ebb
