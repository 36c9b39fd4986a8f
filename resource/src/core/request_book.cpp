#include "core/request_book.hpp"

#include <ebb/diagnostics.hpp>

#include <algorithm>

#include "core/load_planner.hpp"

namespace ebb::detail {
namespace {

/// The error with the name before it, if there is memory for that.
Error named(Name name, ErrorCode code, std::string_view literal) noexcept {
    Error error = Error::literal(code, literal);
    if_memory_allows([&] { error = error.within(name.view()); });
    return error;
}

Error closed_for(const Request& request) noexcept {
    return named(request.name, ErrorCode::closed, closed_error().message());
}

/// A success never carries an empty handle, not even if the pools were shut down meanwhile.
Result<AnyAsset>& outcome_of(Request& request) noexcept {
    if (!request.outcome || (*request.outcome && !**request.outcome)) request.outcome = closed_for(request);
    return *request.outcome;
}

StoredAsset& asset_of(const AnyAsset& handle) noexcept {
    return static_cast<StoredAsset&>(*AssetAccess::object(handle));
}

}  // namespace

Result<AnyAsset> RequestBook::load(Name name, TypeId type, const LoadOptions& options,
                                   std::shared_ptr<ScopeState> scope) {
    AssetStore& store = loading_.store;
    std::vector<Sighting> files;
    Request request;
    request.name = name;
    request.type = type;
    request.scope = std::move(scope);
    request.blocking = true;
    request.culprits = store.finishing() ? &files : nullptr;
    const Finally withdraw([&] { loading_.graph.withdraw(request); });
    start_load(loading_, request, options);
    BudgetMeter no_limit({});
    driver_.complete(request, no_limit);
    // A handle would be empty by the time that the caller has it.
    if (host_.closing_outside_tick()) return closed_for(request);
    Result<AnyAsset>& outcome = outcome_of(request);
    if (store.finishing()) {
        if (outcome) store.note_read(asset_of(*outcome));
        for (const Sighting& file : files) store.note_read(file);
    }
    if (request.scope) request.scope->end_request(request, outcome);
    return std::move(outcome);
}

std::uint64_t RequestBook::request(Name name, TypeId type, const LoadOptions& options, ScopeOrError scope,
                                   ResourceManager::Callback callback, const Budget& budget) {
    auto& request = take_record<Request>();
    Finally unused([&] { give_back_record(request); });
    const std::uint64_t id = request.id = ++ids_;
    requests_.insert(id, request);
    unused.dismiss();
    in_order_.push_back(request);
    ++pending_;
    request.name = name;
    request.type = type;
    request.callback = std::move(callback);
    if (scope) request.scope = std::move(*scope);
    if (request.scope) request.scope->add_request(request);

    // If a mount or the executor throws, the caller gets no ticket and so has made no request.
    Finally undo([&] {
        Request* const unmade = requests_.find(id);
        if (unmade == nullptr) return;
        if (unmade->scope) unmade->scope->end_request(*unmade, Error::literal(ErrorCode::cancelled, "cancelled"));
        retire(*unmade);
    });
    if (!scope) {
        loading_.graph.end(request, scope.error());
    } else {
        const bool opened = start_load(loading_, request, options);
        if (request.task != nullptr) {
            if (request.scope && request.scope->meter) LoadGraph::count(*request.task, request.scope->meter);
            if (request.scope) unplanned_.push_back(request);
        }
        if (opened) driver_.plan_ahead(request, budget);
        loading_.jobs.wake();
    }
    undo.dismiss();
    return id;
}

bool RequestBook::planned_up_to(std::uint64_t id) noexcept {
    const auto planned = [](const Request& request) { return request.task == nullptr || request.task->planned(); };
    while (!unplanned_.empty() && planned(unplanned_.front())) unplanned_.pop_front();
    return unplanned_.empty() || unplanned_.front().id > id;
}

float RequestBook::progress(Request& request) {
    if (request.task == nullptr) return 1;
    LoadTask& task = *request.task;
    if (!task.planned()) return request.progress;
    if (!task.own_meter) {
        auto meter = std::make_shared<LoadMeter>();
        LoadGraph::count(task, meter);
        task.own_meter = std::move(meter);
    }
    const LoadMeter& meter = *task.own_meter;
    const Progress now{.done = meter.done, .total = meter.done + meter.waiting.size()};
    return request.progress = std::max(request.progress, now.fraction());
}

ResourceManager::Callback RequestBook::retire(Request& request) noexcept {
    requests_.erase(request);
    leave<InBook>(request);
    leave<Unplanned>(request);
    leave<Abandoned>(request);
    --pending_;
    ResourceManager::Callback callback = std::move(request.callback);
    loading_.graph.withdraw(request);
    give_back_record(request);
    return callback;
}

void RequestBook::deliver(Request& request, bool cancelled) {
    ScopeState* const scope = request.scope.get();
    // A tick from inside `close` finds requests that are yet to be cancelled.
    cancelled = cancelled || (scope != nullptr && !scope->open);
    if (cancelled && scope != nullptr && request.outcome && *request.outcome)
        scope->add_leftover((*request.outcome)->id());
    if (!cancelled && scope != nullptr) scope->end_request(request, outcome_of(request));
    Result<AnyAsset> outcome =
        cancelled ? named(request.name, ErrorCode::cancelled, "cancelled") : std::move(outcome_of(request));
    if (cancelled && scope != nullptr) scope->end_request(request, outcome);

    if (outcome && scope == nullptr && !request.callback) {
        asset_of(*outcome).preloaded_until = after(pools_.now(), loading_.store.pool().options().expire_after);
    }
    if (const ResourceManager::Callback callback = retire(request)) {
        callback(std::move(outcome));
    } else if (!outcome && !cancelled) {
        report(Severity::error, outcome.error().code(), outcome.error().message());
    }
}

bool RequestBook::cancel(std::uint64_t id) {
    Request* const request = requests_.find(id);
    if (request != nullptr) deliver(*request, true);
    return request != nullptr;
}

void RequestBook::abandon(std::uint64_t id) {
    Request* const request = requests_.find(id);
    if (request == nullptr) return;
    request->callback = [](const Result<AnyAsset>& /*outcome*/) {};
    leave<Abandoned>(*request);
    loading_.sealed() ? abandoned_.push_back(*request) : deliver(*request, true);
}

bool RequestBook::cancel_all() {
    const bool any = pending_ != 0;
    // What the callbacks ask for is left to the next round.
    for (const std::uint64_t last = ids_; !in_order_.empty() && in_order_.front().id <= last;) {
        host_.call([this] { deliver(in_order_.front(), true); });
    }
    return any;
}

void RequestBook::advance(BudgetMeter& budget) {
    while (!abandoned_.empty()) deliver(abandoned_.front(), true);
    LoadGraph& graph = loading_.graph;
    loading_.jobs.wake();
    // What callbacks ask for waits for the next tick, so that one that always asks again cannot hold up this one.
    const std::uint64_t newest = ids_;
    Chain<Request, Request> later;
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
    for (; !budget.exhausted(); budget.spend()) {
        if (std::exchange(callbacks_turn_, true) && call_back()) continue;
        if (!driver_.step() && !call_back()) break;
    }
    loading_.jobs.wake();
}

}  // namespace ebb::detail
