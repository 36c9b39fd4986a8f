#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "lifecycle.hpp"

namespace ebb::detail {

InstancePool::InstancePool(World& owner, Group& parent_group, Name asset_name, const EntityType& entity_type)
    : world(&owner), type(entity_type), group_name(parent_group.name), asset(asset_name), group(&parent_group) {
    const std::string wanted =
        fmt::format("{}/{}{}{}", group_name.view(), asset.view(), asset.empty() ? "" : ":", type.id.name());
    // Types in different unnamed namespaces may share a name.
    const auto taken = [&](Name name) {
        const auto found = owner.object_pools.find<Instance>(name);
        return found || found.error().code() == ErrorCode::wrong_type;
    };
    Name name = wanted;
    for (int number = 2; taken(name); ++number) name = fmt::format("{} ({})", wanted, number);
    objects = owner.object_pools.create<Instance>(name).value_or({});
    core = &objects.core();
    core->labels = {.noun = "instance", .group = group_name.string(), .asset = asset.string(), .reserved = true};
    node = owner.engine->create_pool_node(name);
}

Result<> InstancePool::check(std::string_view call) const {
    if (broken) return *broken;
    if (!core->fast()) {
        if (Result<> usable = core->check(call); !usable) return usable;
    }
    return world->closed ? world->check(call) : Result<>();
}

std::string InstancePool::label() const {
    return fmt::format("{} in \"{}\"", asset.empty() ? type.id.name() : asset.view(), group_name.view());
}

AnyAsset InstancePool::loaded_asset() {
    if (asset.empty()) return {};
    PoolEntry* const known = ObjectAccess::ref(asset_object).alive();
    return known != nullptr ? AnyAsset(known->pool().spawn(*known)->ref()) : world->resources.find_any(asset, mount);
}

void InstancePool::adopt_asset(const AnyAsset& loaded) {
    if (loaded.id() == asset_object) return;
    asset_object = loaded.id();
    locked_asset = delayed_asset = false;
    apply_asset_policy();
}

Result<Instance*> InstancePool::create(ScopeId scope, bool one_shot) {
    if (world->handles.full()) {
        return refuse(ErrorCode::limit_exceeded, fmt::format("{}: a host's instances fill at most 4 GiB", label()));
    }
    Ref<Instance> acquired = type.acquire();
    if (!acquired) return Error::literal(ErrorCode::out_of_memory, "the allocator has no memory for an instance");
    if (Result<> admitted = core->admit(acquired.get(), {}, false); !admitted) return admitted.error();
    Instance& instance = *acquired.detach();
    if (free_members.empty()) {
        free_members.push_back(static_cast<std::uint32_t>(members.entities.size()));
        members.entities.push_back(nullptr);
        members.words.resize((members.entities.size() + 63) / 64);
    }
    instance.member = free_members.back();
    free_members.pop_back();
    instance.pool = this;
    instance.home_scope = scope;
    instance.use = Use::none;
    // Without a node there is nothing to recycle.
    instance.fate = HideMode::discard;
    instance.engine_active = instance.asleep = instance.has_snapshot = instance.destroying = false;
    instance.one_shot = one_shot;
    ++(one_shot ? one_shots : group->instances);
    if (one_shot) apply_limits();
    if (scope) note_scope(scope);
    world->handles.add(instance);
    core->settle(entry_of(instance), true);
    return &instance;
}

Result<> InstancePool::initialize(Instance& instance, AnyAsset loaded) {
    if (Result<> usable = check("creating an instance"); !usable) return usable;
    instance.asset = std::move(loaded);
    adopt_asset(instance.asset);
    Engine& engine = *world->engine;
    const Result<NodeId> made = engine.instantiate({group_name, instance.asset, type.id.name()});
    if (!made) return made.error().within(fmt::format("instantiating {}", label()));
    if (!*made || world->by_node.find(made->value) != nullptr) {
        return refuse(ErrorCode::failed,
                      fmt::format("instantiating {}: the engine gave a null node, or one in use", label()));
    }
    instance.node = *made;
    world->by_node.insert(made->value, instance);
    Entity& entity = instance.construct_entity();
    members.entities[instance.member] = instance.entity = &entity;
    EntityAccess::instance(entity) = &instance;
    engine.share_state(instance.node, EntityAccess::node(entity));
    entity.on_create();
    if (!instance.node) return Error(ErrorCode::failed, fmt::format("the engine destroyed a new {}", label()));
    if (profile.reset == Reset::full) {
        engine.snapshot(instance.node);
        instance.has_snapshot = true;
    }
    if (!instance.one_shot && instance.fate == HideMode::discard) instance.fate = HideMode::recycle;
    return {};
}

Result<> InstancePool::warm(const AnyAsset& loaded, ScopeId scope) {
    const PoolCounters before = core->counters;
    const Result<Instance*> created = create(scope, false);
    if (!created) return created.error();
    // The instance is spawned only to keep others off it meanwhile, which is not a use.
    core->counters.peak_active = before.peak_active;
    --core->counters.added_spawned;
    --core->counters.expansions;
    const Finally uncount([this] {
        --core->counters.releases;
        --core->counters.ended_uses;
    });
    Instance& instance = **created;
    const HookGuard guard(instance);
    instance.use = Use::ended;
    Result<> made = initialize(instance, loaded);
    if (made) put_away(instance);
    return made;
}

void InstancePool::destroy(Instance& instance) {
    instance.destroying = true;
    --(instance.one_shot ? one_shots : group->instances);
    if (instance.one_shot) apply_limits();
    world->handles.remove(instance);
    members.entities[instance.member] = nullptr;
    free_members.push_back(instance.member);
    const Finally rest([&] {
        if (EntityLinks* const links = std::exchange(instance.links, nullptr)) world->spare_links.give_back(*links);
        if (const NodeId dying = std::exchange(instance.node, {})) {
            world->by_node.erase(dying.value);
            world->engine->destroy(dying);
        }
    });
    if (instance.entity != nullptr) instance.entity->on_destroy();
}

void EntityInstanceObject::on_release(ReleaseCause /*cause*/) { pool->destroy(*this); }

void InstancePool::leave_scope(ScopeId scope, std::vector<ObjectId>& unused) {
    if (scope_claims.erase(scope.value) == 0) return;
    if (last_scope == scope) last_scope = {};
    apply_limits();
    // Another scope may have counted this one's instances towards its own warm-up.
    const auto heir = std::ranges::max_element(scope_claims, {}, [](const auto& claim) { return claim.second; });
    std::vector<Instance*> idle;
    for (const SlotRef& object : core->objects()) {
        Instance& instance = *object_as<Instance>(object.alive());
        if (instance.home_scope != scope) continue;
        instance.home_scope = instance.live() ? instance.use_scope : ScopeId();
        if (instance.use == Use::none) {
            idle.push_back(&instance);
        } else if (!instance.live() && !instance.locked() && instance.dependents() == 0) {
            // One of its hooks is still running.
            instance.fate = HideMode::discard_with_asset;
        }
    }
    std::size_t others = pooled() - std::min(pooled(), idle.size());
    for (Instance* const instance : idle) {
        if (heir != scope_claims.end() && others++ < heir->second) {
            instance->home_scope = {heir->first};
        } else {
            unused.push_back(instance->id());
        }
    }
    unused.push_back(asset_object);
}

}  // namespace ebb::detail
