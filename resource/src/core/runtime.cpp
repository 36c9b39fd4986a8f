#include "core/runtime.hpp"

#include <ebb/detail/budget_meter.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace ebb::detail {
namespace {

/// Shared by all hosts, so that another host's scope is never taken for one's own.
constinit std::atomic<std::uint32_t> scope_ids{0};

ResourceOptions checked(ResourceOptions options) {
    const ResourceOptions defaults;
    const auto reject = [](std::string_view why) {
        refuse(ErrorCode::invalid_argument, fmt::format("ResourceOptions: {}; using the default", why));
    };
    if (options.tick_budget.count == 0) {
        reject("a tick budget of 0 would finish nothing");
        options.tick_budget = defaults.tick_budget;
    }
    if (options.asset_expiry < Duration::zero()) {
        reject("asset_expiry is negative");
        options.asset_expiry = defaults.asset_expiry;
    }
    if (options.bundle_expiry < Duration::zero()) {
        reject("bundle_expiry is negative");
        options.bundle_expiry = defaults.bundle_expiry;
    }
    return options;
}

/// A success never carries an empty handle, not even if the pools were shut down meanwhile.
Result<AnyAsset> take_outcome(Request& request) {
    if (request.outcome && (!*request.outcome || **request.outcome)) return std::move(*request.outcome);
    return closed_error().within(request.name.view());
}

}  // namespace

Runtime::Runtime(Host& owner, std::vector<AssetObject*>& loaded, ResourceOptions options)
    : host(HostCore::of(owner)),
      events(owner.add<EventBus>()),
      pools(owner.add<ObjectPoolManager>()),
      options(checked(std::move(options))),
      // The pool may outlive this, but is empty by then, so nothing asks.
      store(pools, loaded, this->options, [this](Name key) { return scopes_holding(key); }),
      graph(catalog, store, this->options) {}

std::vector<Name> Runtime::scopes_holding(Name key) const {
    std::vector<Name> names;
    for (const auto& [id, scope] : scopes_) {
        if (scope->holds(key)) names.push_back(scope->name);
    }
    return names;
}

Result<> Runtime::check_caller(std::string_view call) const {
    if (Result<> own = check_thread(call); !own || !graph.sealed()) return own;
    return refuse(ErrorCode::invalid_state,
                  fmt::format("{} was called from a mount, a bundle or a loader's decode; call it from finish", call));
}

Result<> Runtime::check(std::string_view call) const {
    if (Result<> allowed = check_caller(call); !allowed || !closed_) return allowed;
    return refuse(ErrorCode::closed, fmt::format("{} was called after shutdown", call));
}

Result<std::shared_ptr<ScopeState>> Runtime::find_scope(Name name, ScopeId id) const {
    if (!id) return nullptr;
    if (const auto found = scopes_.find(id.value); found != scopes_.end()) return found->second;
    return refuse(ErrorCode::closed, fmt::format("{}: its scope is closed, or is another host's", name.view()));
}

Result<AnyAsset> Runtime::load(Name name, TypeId type, const LoadOptions& load_options) {
    Result<std::shared_ptr<ScopeState>> scope = find_scope(name, load_options.scope);
    if (!scope) return scope.error();
    Request request;
    request.name = name;
    request.scope = std::move(*scope);
    request.blocking = true;
    const Finally leave([&] { graph.withdraw(request); });
    graph.start(request, type, load_options);
    graph.complete(request);
    // A handle would be empty by the time that the caller has it.
    if (host->closing_outside_tick()) return closed_error().within(name.view());
    Result<AnyAsset> outcome = take_outcome(request);
    if (request.scope) request.scope->end_request(request.id, outcome);
    return outcome;
}

std::uint64_t Runtime::request(Name name, TypeId type, const LoadOptions& load_options,
                               ResourceManager::Callback callback) {
    auto& request = take_record<Request>();
    Finally unused([&] {
        graph.withdraw(request);
        give_back_record(request);
    });
    request.name = name;
    request.callback = std::move(callback);
    if (Result<std::shared_ptr<ScopeState>> scope = find_scope(name, load_options.scope)) {
        request.scope = std::move(*scope);
        graph.start(request, type, load_options);
    } else {
        request.outcome = scope.error();
        graph.ended.push_back(request);
    }
    const std::uint64_t id = request.id = ++request_ids_;
    requests_.insert(id, request);
    unused.dismiss();
    ++pending_;
    if (request.scope) request.scope->add_request(id, request.assets_to_load);

    // If the executor throws, the caller gets no ticket and so has made no request.
    Finally undo([&] {
        Request* const unmade = requests_.find(id);
        if (unmade == nullptr) return;
        if (unmade->scope) unmade->scope->end_request(id, Error::literal(ErrorCode::cancelled, "cancelled"));
        retire(*unmade);
    });
    graph.wake();
    undo.dismiss();
    return id;
}

ResourceManager::Callback Runtime::retire(Request& request) {
    requests_.erase(request);
    --pending_;
    ResourceManager::Callback callback = std::move(request.callback);
    graph.withdraw(request);
    give_back_record(request);
    return callback;
}

void Runtime::deliver(Request& request, bool cancelled) {
    if (ScopeState* const scope = request.scope.get()) {
        // A tick from inside `close` finds requests that are yet to be cancelled.
        cancelled = cancelled || !scope->open;
        if (cancelled && request.outcome && *request.outcome) scope->add_leftover((*request.outcome)->id());
    }
    Result<AnyAsset> outcome = cancelled
                                   ? Error(ErrorCode::cancelled, fmt::format("{}: cancelled", request.name.view()))
                                   : take_outcome(request);
    if (request.scope) request.scope->end_request(request.id, outcome);
    if (const ResourceManager::Callback callback = retire(request)) {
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

void Runtime::abandon(std::uint64_t id) {
    Request* const request = requests_.find(id);
    if (request == nullptr) return;
    request->callback = [](const Result<AnyAsset>& /*outcome*/) {};
    graph.sealed() ? abandoned_.push_back(id) : deliver(*request, true);
}

bool Runtime::cancel_all() {
    std::vector<std::uint64_t> ids;
    requests_.for_each([&](const Request& request) { ids.push_back(request.id); });
    std::ranges::sort(ids);
    for (const std::uint64_t id : ids) host->call([&] { cancel(id); });
    return !ids.empty();
}

void Runtime::update() {
    if ((pending_ == 0 && graph.idle() && !reloader.on()) || closed_ || graph.sealed()) return;
    for (const std::uint64_t id : std::exchange(abandoned_, {})) cancel(id);
    advance_loads();
    reloader.update();
}

void Runtime::advance_loads() {
    graph.wake();
    // What callbacks ask for waits for the next tick, so that one that always asks again cannot hold up this one.
    const std::uint64_t newest = request_ids_;
    List<Request, Request> later;
    const Finally put_back([&] { graph.ended.splice(graph.ended.begin(), later); });
    const auto call_back = [&] {
        while (!graph.ended.empty() && graph.ended.front().id > newest) {
            later.splice(later.end(), graph.ended, graph.ended.begin());
        }
        if (graph.ended.empty()) return false;
        callbacks_turn_ = false;
        deliver(graph.ended.front(), false);
        return true;
    };
    for (BudgetMeter budget(options.tick_budget); !budget.exhausted(); budget.spend()) {
        if (std::exchange(callbacks_turn_, true) && call_back()) continue;
        if (!graph.step() && !call_back()) break;
    }
}

ScopeId Runtime::open_scope(Name name) {
    const ScopeId id{++scope_ids};
    if (check("ResourceManager::open_scope")) scopes_.emplace(id.value, std::make_shared<ScopeState>(name));
    return id;
}

void Runtime::close_scope(ScopeId id, bool gradually) {
    const auto node = scopes_.extract(id.value);
    if (node.empty()) return;
    ScopeState& scope = *node.mapped();
    scope.open = false;
    // Before any hook, so that one which asks why_alive meets no hold without an owner.
    std::vector<ObjectId> assets;
    scope.let_go(assets);
    std::vector<ObjectId> unused;
    // By index, since a hook may add a module.
    for (std::size_t i = 0; i < listeners.size(); ++i) listeners[i]->on_close(id, unused);  // NOLINT(*-loop-convert)
    while (!scope.requests().empty()) host->call([&] { cancel(*scope.requests().begin()); });
    scope.let_go(unused);
    unused.insert(unused.end(), assets.begin(), assets.end());
    if (gradually) {
        pools.collect_gradually(unused);
    } else {
        host->call([&] { pools.collect(unused); });
    }
}

Progress Runtime::progress(ScopeId id) {
    const auto found = scopes_.find(id.value);
    if (found == scopes_.end()) return {};
    std::vector<LoadTask*> roots;
    for (const std::uint64_t request : found->second->requests()) {
        if (LoadTask* const task = requests_.find(request)->task) roots.push_back(task);
    }
    Progress progress = found->second->progress(graph.closure(roots).size());
    for (const ScopeListener* const listener : listeners) listener->add_progress(id, progress);
    return progress;
}

void Runtime::shutdown() {
    if (std::exchange(closed_, true)) return;
    cancel_all();
    while (!scopes_.empty()) close_scope({scopes_.begin()->first}, true);
    graph.stop();
    LayerPool::shut_down(pools, std::array{store.bundle_seam(), store.asset_seam()});
}

}  // namespace ebb::detail
