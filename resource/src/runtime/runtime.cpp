#include "runtime/runtime.hpp"

#include <ebb/detail/budget_meter.hpp>
#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace ebb::detail {
namespace {

/// Shared by all hosts, so that another host's scope is never taken for one's own.
constinit std::atomic<std::uint32_t> scope_ids{0};

ResourceOptions checked(ResourceOptions options) {
    const ResourceOptions defaults;
    if (options.tick_budget.count == 0) {
        refuse(ErrorCode::invalid_argument,
               "ResourceOptions: a tick budget of 0 would finish nothing; using the default");
        options.tick_budget = defaults.tick_budget;
    }
    return options;
}

}  // namespace

Runtime::Runtime(Host& host, std::vector<AssetObject*>& loaded, ResourceOptions options)
    : events(host.add<EventBus>()),
      pools(host.add<ObjectPoolManager>()),
      options(checked(std::move(options))),
      store(pools, loaded, this->options),
      graph(catalog, store, this->options) {}

Result<> Runtime::check(std::string_view call) const {
    if (!on_own_thread()) return refuse_thread(call);
    if (closed_) return refuse(ErrorCode::closed, fmt::format("{} was called after shutdown", call));
    return {};
}

Result<> Runtime::check_scope(Name name, ScopeId id) const {
    if (!id || is_open(id)) return {};
    return refuse(ErrorCode::closed, fmt::format("{}: its scope is closed, or is another host's", name.view()));
}

void Runtime::note_in_scope(ScopeId id, const Result<AnyAsset>& outcome) {
    const auto found = scopes_.find(id.value);
    if (found == scopes_.end()) return;
    ScopeState& scope = found->second;
    ++scope.ended;
    if (outcome && *outcome) {
        scope.held.try_emplace(outcome->object()->name().id(), *outcome);
    } else if (!outcome && outcome.error().code() != ErrorCode::cancelled) {
        ++scope.failed;
    }
}

Result<AnyAsset> Runtime::load(Name name, TypeId type, const LoadOptions& load_options) {
    if (Result<> usable = check("ResourceManager::load"); !usable) return usable.error();
    if (Result<> open = check_scope(name, load_options.scope); !open) return open.error();
    Request request;
    request.name = name;
    request.blocking = true;
    const Finally leave([&] { graph.withdraw(request); });
    graph.start(request, type, load_options);
    graph.complete(request);
    if (!request.outcome) return Error(ErrorCode::cancelled, fmt::format("{}: a loader ended the load", name.view()));
    note_in_scope(load_options.scope, *request.outcome);
    return std::move(*request.outcome);
}

std::uint64_t Runtime::request(Name name, TypeId type, const LoadOptions& load_options,
                               ResourceManager::Callback callback) {
    if (!check("ResourceManager::load_async")) return 0;
    // Without pool memory the request is a plain object: it must still end through its callback.
    Ref<Request> pooled = ReferencePool::acquire<Request>();
    std::unique_ptr<Request> plain = pooled ? nullptr : std::make_unique<Request>();
    Request& request = pooled ? *pooled : *plain;
    request.name = name;
    request.scope = load_options.scope;
    request.callback = std::move(callback);
    if (Result<> open = check_scope(name, request.scope); open) {
        graph.start(request, type, load_options);
    } else {
        request.outcome = open.error();
        graph.ended.push_back(request);
    }
    const std::uint64_t id = request.id = ++request_ids_;
    requests_.insert(id, pooled ? *pooled.detach() : *plain.release());
    ++pending_;
    if (const auto scope = scopes_.find(request.scope.value); scope != scopes_.end()) {
        scope->second.requests.insert(id);
        scope->second.assets_started += request.assets_to_load;
    }
    graph.wake();
    return id;
}

void Runtime::deliver(Request& request, bool cancelled) {
    requests_.erase(request.id);
    --pending_;
    if (const auto scope = scopes_.find(request.scope.value); scope != scopes_.end()) {
        scope->second.requests.erase(request.id);
    }
    graph.withdraw(request);
    Result<AnyAsset> outcome = cancelled
                                   ? Error(ErrorCode::cancelled, fmt::format("{}: cancelled", request.name.view()))
                                   : std::move(*request.outcome);
    const ResourceManager::Callback callback = std::move(request.callback);
    note_in_scope(request.scope, outcome);
    if (ReferenceAccess::state(request) == unpooled_state) {
        delete &request;
    } else {
        const Ref<Request> released(&request);
    }
    if (callback) {
        callback(std::move(outcome));
    } else if (!outcome && !cancelled) {
        report(Severity::error, outcome.error().code(), outcome.error().message());
    }
}

bool Runtime::cancel(std::uint64_t id) {
    Request* const request = requests_.find(id);
    if (request != nullptr) deliver(*request, true);
    return request != nullptr;
}

void Runtime::cancel_each(std::span<const std::uint64_t> ids) {
    Finally rest([&] { cancel_each(ids); });
    while (!ids.empty()) {
        const std::uint64_t id = ids.front();
        ids = ids.subspan(1);
        cancel(id);
    }
    rest.dismiss();
}

void Runtime::update() {
    if (pending_ == 0 && graph.idle()) return;
    BudgetMeter budget(options.tick_budget);
    // What callbacks ask for waits for the next tick, so that one that always asks again cannot hold up this one.
    const std::uint64_t newest = request_ids_;
    for (; !budget.exhausted(); budget.spend()) {
        if (!graph.ended.empty() && graph.ended.front().id <= newest) {
            deliver(graph.ended.front(), false);
        } else if (!graph.step()) {
            break;
        }
    }
}

ScopeId Runtime::open_scope(Name name) {
    const ScopeId id{++scope_ids};
    if (check("ResourceManager::open_scope")) scopes_[id.value].name = name;
    return id;
}

void Runtime::close_scope(ScopeId id, bool gradually) {
    auto node = scopes_.extract(id.value);
    if (node.empty()) return;
    ScopeState& scope = node.mapped();
    std::vector<ObjectId> unused;
    const std::vector<std::uint64_t> requests(scope.requests.begin(), scope.requests.end());
    // What its unfinished requests have loaded so far is the scope's too.
    std::vector<LoadTask*> roots;
    std::vector<ObjectId> assets;
    for (const std::uint64_t request_id : requests) {
        const Request& request = *requests_.find(request_id);
        if (request.task != nullptr) roots.push_back(request.task);
        if (request.outcome && *request.outcome) assets.push_back((*request.outcome)->id());
    }
    for (const LoadTask* const task : graph.closure(roots)) {
        assets.push_back(task->bundle_lease.id());
        for (const Name dependency : task->dependencies) {
            if (const AssetObject* const loaded = store.find(dependency)) assets.push_back(loaded->id());
        }
    }
    for (const auto& [key, asset] : scope.held) assets.push_back(asset.id());

    const Finally free([&] {
        scope.held.clear();
        unused.insert(unused.end(), assets.begin(), assets.end());
        if (gradually) {
            pools.collect_gradually(unused);
        } else {
            pools.collect(unused);
        }
    });
    const Finally cancel_all([&] { cancel_each(requests); });
    if (scope_hooks.on_close) scope_hooks.on_close(id, unused);
}

Progress Runtime::progress(ScopeId id) {
    const auto found = scopes_.find(id.value);
    if (found == scopes_.end()) return {};
    const ScopeState& scope = found->second;
    std::vector<LoadTask*> roots;
    for (const std::uint64_t request : scope.requests) {
        if (LoadTask* const task = requests_.find(request)->task) roots.push_back(task);
    }
    const std::size_t waiting = std::min(graph.closure(roots).size(), scope.assets_started);
    Progress progress{.done = scope.ended + scope.assets_started - waiting,
                      .total = scope.ended + scope.requests.size() + scope.assets_started,
                      .failed = scope.failed};
    if (scope_hooks.add_progress) scope_hooks.add_progress(id, progress);
    return progress;
}

void Runtime::shutdown() {
    if (std::exchange(closed_, true)) return;
    const Finally unload([this] {
        while (!scopes_.empty()) close_scope({scopes_.begin()->first}, true);
        graph.stop();
        const std::array<AnyPool, 2> own{store.bundles(), store.assets()};
        pools.shut_down(own);
    });
    std::vector<std::uint64_t> ids;
    requests_.for_each([&](const Request& request) { ids.push_back(request.id); });
    std::ranges::sort(ids);
    cancel_each(ids);
}

}  // namespace ebb::detail
